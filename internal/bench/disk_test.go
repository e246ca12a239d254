//go:build linux

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/testenv"
)

// mountDisk returns a folder on a journalled ext4 of its own, and a function for
// the bytes that its device has been given.
func mountDisk(b *testing.B) (dir string, written func() float64) {
	if os.Geteuid() != 0 {
		b.Skip("mounting a loop device needs root")
	}
	run := func(program string, args ...string) string {
		out, err := exec.Command(testenv.Program(b, program), args...).CombinedOutput()
		if err != nil {
			b.Fatalf("%s %v: %v\n%s", program, args, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	image, dir := filepath.Join(b.TempDir(), "disk.img"), b.TempDir()
	run("mkfs.ext4", "-q", "-b", "4096", "-E", "lazy_itable_init=0,lazy_journal_init=0", image, "1G")
	run("mount", "-o", "loop", image, dir)
	b.Cleanup(func() { run("umount", "--lazy", dir) })
	device := filepath.Base(run("losetup", "--noheadings", "--output", "NAME", "--associated", image))
	return dir, func() float64 {
		text, err := os.ReadFile("/sys/block/" + device + "/stat")
		testenv.Must(b, err)
		sectors, err := strconv.ParseFloat(strings.Fields(string(text))[6], 64)
		testenv.Must(b, err)
		return sectors * 512
	}
}

// logSize returns the bytes in the segments of a store.
func logSize(b *testing.B, store string) (size float64) {
	segments, _ := filepath.Glob(store + "/log/*") // The pattern is valid.
	for _, path := range segments {
		info, err := os.Stat(path)
		testenv.Must(b, err)
		size += float64(info.Size())
	}
	return size
}

// BenchmarkDisk leaves out what is written once for a tag: its definition, and
// its name, which the store saves within 5 seconds.
func BenchmarkDisk(b *testing.B) {
	const rate, first, values = 5000, 40_000, 100_000
	for _, c := range []struct {
		tags, size int
		thenIdle   bool
	}{{8, 1, false}, {8, 100, true}, {5000, 1, false}, {5000, 100, false}} {
		once(b, fmt.Sprintf("%d/%d", c.tags, c.size), func(b *testing.B) float64 {
			p := newProgram(b)
			dir, written := mountDisk(b)
			store := dir + "/data"
			source, cloud := startPlant(b, pump(b, c.size, c.tags/8)), startCloud(b)
			p.run("store: {dir: '" + store + "'}\n" + source.source() + "sinks:\n" + cloud.sink("cloud", ""))
			source.send(first, rate)
			cloud.await(&cloud.total, source.sent)
			before, sizeBefore := written(), logSize(b, store)
			source.send(values, rate)
			cloud.await(&cloud.total, source.sent)
			atDevice := (written() - before) / values
			what := fmt.Sprintf("disk, %d tags, %d a message, ", c.tags, c.size)
			atMost(what+"in the file", (logSize(b, store)-sizeBefore)/values, "bytes a reading", 6)
			atMost(what+"at the device", atDevice, "bytes a reading", 40)
			if c.thenIdle {
				time.Sleep(45 * time.Second) // The kernel writes the last metadata back after 30 s.
				before = written()
				time.Sleep(30 * time.Second)
				atMost("disk, idle for 30 s", written()-before, "bytes", 0)
			}
			return atDevice
		})
	}
}
