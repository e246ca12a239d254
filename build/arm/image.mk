# The flashable image and its updates: see docs/appliance-building.md.

BOARD ?= uefi
IMAGE_CACHE ?= /var/cache/taglift-image
IMAGE := BASE='$(IMAGE_CACHE)/base' GO_BUILD='$(GO_BUILD)' bash build/arm/release

.PHONY: image bundle image-deps test-image

image: ui ## Build the disk image for BOARD (uefi or rpi4) in dist/, trusting IMAGE_CERT; needs root
	@$(IMAGE) image dist $(BOARD)

bundle: ui ## Build an update in dist/, signed with IMAGE_KEY and IMAGE_CERT; needs root
	@$(IMAGE) bundle dist

image-deps: ## Only install what building and testing the image need
	apt-get install --no-install-recommends mmdebstrap debian-archive-keyring qemu-user-static arch-test kmod \
		cpio zstd xz-utils mtools dosfstools e2fsprogs fdisk erofs-utils rauc squashfs-tools openssl \
		qemu-system-arm qemu-efi-aarch64 u-boot-qemu socat openssh-client mosquitto mosquitto-clients

# Narrow it like this: make test-image FIRMWARE=u-boot
test-image: ui ## Boot, provision, kill and update the image in QEMU, under EDK2 and U-Boot; needs root
	@DIST_FAST=1 $(IMAGE) inputs bin/test-image
	CGO_ENABLED=0 go test -trimpath -vet off -count 1 -timeout 6h -v -run '^TestImage$$/$(FIRMWARE)' ./internal/e2e \
		-image-base $(IMAGE_CACHE)/base -image-out $(CURDIR)/bin/test-image
