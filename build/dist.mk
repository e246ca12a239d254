# Packages and tarballs.

# Narrow a release like this: make dist ARCHES=arm64
ARCHES ?= amd64 arm64 armv7
DIST := GO_BUILD='$(GO_BUILD)' bash build/dist/release
PREFIX ?= /usr/local

.PHONY: install dist test-dist

# It builds nothing, so that root needs no Go.
install: ## Copy what `make build` built to PREFIX/bin
	install -D bin/gateway $(DESTDIR)$(PREFIX)/bin/gateway

dist: ui ## Build binaries, tarballs and .deb files for ARCHES, in dist/
	@$(DIST) dist $(ARCHES)

# The tests are compiled as the binaries are, so that the two share the work.
test-dist: ui test-deps ## Build the packages, lightly compressed; then install and run them, for ARM under QEMU
	@bash build/dist/install-test-deps
	@DIST_FAST=1 $(DIST) bin/test-dist amd64 arm64 armv7
	CGO_ENABLED=0 go test -trimpath -vet off -count 1 -parallel 16 -timeout $(TEST_TIMEOUT) -run '^TestDist' ./internal/e2e -dist $(CURDIR)/bin/test-dist
