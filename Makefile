GOLANGCI_LINT_VERSION := 2.12.2
GOLANGCI_LINT := .tools/bin/golangci-lint
GO_BUILD := CGO_ENABLED=0 go build -trimpath

# Narrow a target like this: make test PKG=./store/...
PKG ?= ./...
TEST_TIMEOUT ?= 10m
FUZZ_TIME ?= 10s

.DEFAULT_GOAL := build
.PHONY: ui build demo test test-deps lint linter cross torture bench fuzz help

ui: ## Build the web UI, which the next Go build embeds
	@bash scripts/build-ui

build: ui ## Build the static binary bin/gateway, with the web UI
	$(GO_BUILD) -o bin/gateway ./cmd/gateway

demo: build ## Build, then run a simulated plant and a gateway
	bin/gateway demo

test: test-deps ## Install what the tests need, then run them with the race detector
	go test -race -timeout $(TEST_TIMEOUT) $(PKG)

test-deps: ## Only install what the tests need
	@bash scripts/install-test-deps

# -race changes nothing that is checked, but lets lint and test share one compilation.
lint: linter ## Run gofmt, go vet and golangci-lint
	@bash scripts/check-format $(PKG)
	go vet -race $(PKG)
	GOFLAGS="$$GOFLAGS -race" $(GOLANGCI_LINT) run $(PKG)

linter: ## Only install golangci-lint, into .tools/bin
	@bash scripts/install-linter $(GOLANGCI_LINT_VERSION)

cross: ## Build bin/gateway-linux-arm64 and bin/gateway-linux-armv7
	GOOS=linux GOARCH=arm64 $(GO_BUILD) -o bin/gateway-linux-arm64 ./cmd/gateway
	GOOS=linux GOARCH=arm GOARM=7 $(GO_BUILD) -o bin/gateway-linux-armv7 ./cmd/gateway

torture: build test-deps ## Crash the store and the binary thousands of times; needs root, for a loop device
	go test -count 1 -timeout 30m -v -run '^TestCrashes$$' ./store -crashes 10000
	go test -count 1 -timeout 30m -v -run 'TestKills|TestPowerCuts|TestFullAndReadOnlyDisk' ./internal/e2e \
		-gateway $(CURDIR)/bin/gateway -kills 200 -power-cuts 50

bench: ## Run the Go benchmarks, one package at a time
	go test -p 1 -run '^$$' -bench . -benchmem $(PKG)

fuzz: ## Run each fuzz target for FUZZ_TIME
	@bash scripts/fuzz $(FUZZ_TIME) $(PKG)

include build/dist.mk build/arm/image.mk

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)
