package e2e

import (
	byteorder "encoding/binary"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/testenv"
)

var (
	imageBase = flag.String("image-base", "", "the folder that build/arm/bootstrap made, for TestImage")
	imageOut  = flag.String("image-out", "", "a folder with the arm64 package, which also gets the consoles' logs")
)

// Where make-disk puts the two FAT partitions, and their size.
const espOffset, setupOffset, fatSize = 16 << 20, 80 << 20, 64 << 20

// workshop builds disks and bundles with the scripts of a release, under a key of its own.
type workshop struct{ dir, deb string }

func newWorkshop(t *testing.T) *workshop {
	debs, _ := filepath.Glob(filepath.Join(*imageOut, "taglift_*_arm64.deb"))
	if len(debs) != 1 {
		t.Fatalf("want one package in %s, and found %v", *imageOut, debs)
	}
	w := &workshop{t.TempDir(), debs[0]}
	for _, signer := range []string{"builder", "stranger"} {
		w.run(t, "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
			"-subj", "/CN=builder", "-keyout", signer+".key", "-out", signer+".pem")
	}
	w.run(t, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "ssh")
	w.kernel(t, "kernel.img", 2*bootPatience)
	w.root(t, "1", "")
	w.root(t, "2", "")
	w.bundle(t, "kernel.img", "2", "builder")
	return w
}

func (w *workshop) path(name string) string { return filepath.Join(w.dir, name) }

func (w *workshop) run(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "env", append([]string{"IMAGE_FAST=1"}, args...)...)
	cmd.Dir = w.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", args, err, out)
	}
	return string(out)
}

func (w *workshop) write(t *testing.T, name, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	check(t, os.WriteFile(w.path(name), []byte(text), 0o644))
}

func (w *workshop) read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(w.path(name))
	check(t, err)
	return string(data)
}

func imageScript(name string) string { return filepath.Join(testenv.Root(), "build", "arm", name) }

func (w *workshop) kernel(t *testing.T, name string, deadline time.Duration) {
	w.run(t, fmt.Sprint("IMAGE_KERNEL_ARGS=taglift.deadline=", int(deadline.Seconds())), imageScript("make-kernel"), *imageBase, name)
}

// root makes VERSION.img.
func (w *workshop) root(t *testing.T, version, overlay string) {
	w.run(t, "IMAGE_OVERLAY="+overlay, imageScript("make-root"), *imageBase, w.deb, version, "builder.pem", version+".img")
}

// bundle makes VERSION.raucb from VERSION.img, and returns its path.
func (w *workshop) bundle(t *testing.T, kernel, version, signer string) string {
	w.run(t, imageScript("make-bundle"), kernel, version+".img", version, signer+".pem", signer+".key", version+".raucb")
	return w.path(version + ".raucb")
}

// tinyBundle has a root that is no filesystem, so that its kernel panics.
func (w *workshop) tinyBundle(t *testing.T, kernel, version, signer string) string {
	w.run(t, "dd", "if=/dev/urandom", "of="+version+".img", "bs=64k", "count=1")
	return w.bundle(t, kernel, version, signer)
}

// unsignedBundle is one of the builder's, less the signature and its length at the end.
func (w *workshop) unsignedBundle(t *testing.T) string {
	w.tinyBundle(t, "unsigned.img", "unsigned", "builder")
	signed := w.read(t, "unsigned.raucb")
	end := len(signed) - 8
	w.write(t, "unsigned.raucb", signed[:end-int(byteorder.BigEndian.Uint64([]byte(signed[end:])))])
	return w.path("unsigned.raucb")
}

// hangingBundle has a gateway that starts, opens the store and soon freezes.
func (w *workshop) hangingBundle(t *testing.T, deadline time.Duration) string {
	w.write(t, "hang/etc/systemd/system/taglift.service.d/hang.conf",
		"[Service]\nExecStart=\nExecStart=/usr/bin/busybox timeout -s STOP 45 /usr/bin/gateway run --config /etc/taglift/gateway.yaml\n")
	w.root(t, "hangs", "hang")
	w.kernel(t, "hasty.img", deadline)
	return w.bundle(t, "hasty.img", "hangs", "builder")
}

// flash returns a 4 GiB disk with version 1 on it, and some files on its set-up partition.
func (w *workshop) flash(t *testing.T, board string, files map[string]string) string {
	disk := filepath.Join(t.TempDir(), "disk.img")
	w.run(t, imageScript("make-disk"), *imageBase, board, "kernel.img", "1.img", disk)
	check(t, os.Truncate(disk, 4<<30))
	for name, text := range files {
		w.write(t, name, text)
		w.run(t, "mcopy", "-i", fmt.Sprint(disk, "@@", setupOffset), name, "::")
	}
	// Emulation on a busy host needs more time than any board does.
	w.write(t, "board.cfg", `set board_args="systemd.default_device_timeout_sec=1200 systemd.default_timeout_start_sec=1200 systemd.watchdog_sec=600"`+"\n")
	w.run(t, "mcopy", "-i", fmt.Sprint(disk, "@@", espOffset), "board.cfg", "::EFI/debian/")
	return disk
}
