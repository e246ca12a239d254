GOLANGCI_LINT_VERSION := 2.12.2
GOLANGCI_LINT := .tools/bin/golangci-lint
GO_BUILD := CGO_ENABLED=0 go build -trimpath
# What tests and linters compile with, so that they share the work.
CHECKED := CGO_ENABLED=1 GOFLAGS="$$GOFLAGS -trimpath -race"

# Narrow a target like this: make test PKG=./store/...
PKG ?= ./...
TEST_TIMEOUT ?= 15m
FUZZ_TIME ?= 10s

.DEFAULT_GOAL := build
.PHONY: ui build demo test test-go test-ui test-pulsar test-fleet test-deps lint lint-go lint-ui linter torture bench soak bench-go bench-ui fuzz help

ui: ## Build the web UI, which the next Go build embeds
	@bash scripts/build-ui

build: ui ## Build the static binary bin/gateway, with the web UI
	$(GO_BUILD) -o bin/gateway ./cmd/gateway

demo: build ## Build, then run a simulated plant and a gateway
	bin/gateway demo

# The pages are left out when PKG narrows a target.
ALL := $(filter ./...,$(PKG))

test: test-go $(if $(ALL),test-ui) ## Install what the tests need, then run them all

# These packages start no goroutine, and their tests take several times as long under
# the race detector. It watches them in the tests of the packages that call them.
SERIAL := ./config ./mapping/... ./message ./rdf/internal/syntax ./southbound/payload \
	./southbound/sparkplug/internal/... ./store/internal/segment ./stream
RACED = $(if $(ALL),$$(go list ./... | grep -vxF "$$(go list $(SERIAL))"),$(PKG))

# Many tests wait for servers, so more packages run at once than there are cores.
test-go: test-deps ## Only run the Go tests, most with the race detector
	$(if $(ALL),CGO_ENABLED=0 go test -trimpath -vet off -timeout $(TEST_TIMEOUT) $(SERIAL))
	$(CHECKED) go test -vet off -p 4 -timeout $(TEST_TIMEOUT) $(RACED)

test-ui: test-deps build ## Only run the tests of the pages, in Chromium
	cd web/ui && npm test --silent

test-pulsar: linter ## Lint and test connectors/pulsar, a module that the other targets leave out
	cd connectors/pulsar && test -z "$$(gofmt -l . | tee /dev/stderr)"
	cd connectors/pulsar && $(CHECKED) go vet ./...
	cd connectors/pulsar && $(CHECKED) $(CURDIR)/$(GOLANGCI_LINT) run ./...
	cd connectors/pulsar && $(CHECKED) go test -vet off -timeout $(TEST_TIMEOUT) ./...

test-fleet: build ## Roll releases out to forty processes of the binary
	go test -count 1 -v -run '^TestFleetRollout$$' ./internal/e2e -gateway $(CURDIR)/bin/gateway -sites 40

test-deps: ## Only install what the tests need
	@bash scripts/install-test-deps

lint: lint-go $(if $(ALL),lint-ui) ## Run gofmt, go vet, golangci-lint, tsc and ESLint

lint-go: linter
	@bash scripts/check-format $(PKG)
	$(CHECKED) go vet $(PKG)
	$(CHECKED) $(GOLANGCI_LINT) run $(PKG)

lint-ui: ui
	cd web/ui && npm run --silent lint

linter: ## Only install golangci-lint, into .tools/bin
	@bash scripts/install-linter $(GOLANGCI_LINT_VERSION)

torture: build test-deps ## Crash the store and the binary thousands of times; needs root, for a loop device
	go test -count 1 -timeout 30m -v -run '^TestCrashes$$' ./store -crashes 10000
	go test -count 1 -timeout 30m -v -run 'TestKills|TestPowerCuts|TestFullAndReadOnlyDisk' ./internal/e2e \
		-gateway $(CURDIR)/bin/gateway -kills 200 -power-cuts 50

BENCH := go test ./internal/bench -run '^$$' -benchtime 1x -timeout 0 -gateway $(CURDIR)/bin/gateway

# Narrow it like this: make bench ONLY=FlatOut/wide
bench: build test-deps ## Measure the binary beside Telegraf, and against its targets
	@bash scripts/install-peers
	$(BENCH) -bench '$(or $(ONLY),.)'

soak: build test-deps ## Run the binary through outages and reloads for 30 minutes
	$(BENCH) -bench Soak -soak 30m

bench-go: ## Run the benchmarks of the packages, one at a time
	go test -p 1 -run '^$$' -bench . -benchmem $(PKG)

bench-ui: test-deps build ## Time the Tags page with 100,000 tags, in Chromium
	cd web/ui && npx playwright test --project bench

fuzz: ## Run each fuzz target for FUZZ_TIME
	@bash scripts/fuzz $(FUZZ_TIME) $(PKG)

include build/dist.mk build/arm/image.mk

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)
