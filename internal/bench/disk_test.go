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

func BenchmarkDisk(b *testing.B) {
	const rate, values = 5000, 100_000
	for _, size := range []int{1, 100} {
		once(b, fmt.Sprint(size), func(b *testing.B) float64 {
			p := newProgram(b)
			dir, written := mountDisk(b)
			source, c := startPlant(b, pump(b, size)), startCloud(b)
			p.run("store: {dir: '" + dir + "/data'}\n" + source.source() + "sinks:\n" + c.sink("cloud", ""))
			before := written()
			source.send(values, rate)
			c.await(&c.total, values)
			atDevice, inFiles := (written()-before)/values, 0.0
			segments, _ := filepath.Glob(dir + "/data/log/*") // The pattern is valid.
			for _, path := range segments {
				info, err := os.Stat(path)
				testenv.Must(b, err)
				inFiles += float64(info.Size()) / values
			}
			what := fmt.Sprintf("disk, %d a message, ", size)
			atMost(what+"in the file", inFiles, "bytes a reading", 6)
			atMost(what+"at the device", atDevice, "bytes a reading", 40)
			if size == 100 {
				time.Sleep(45 * time.Second) // The kernel writes the last metadata back after 30 s.
				before = written()
				time.Sleep(30 * time.Second)
				atMost("disk, idle for 30 s", written()-before, "bytes", 0)
			}
			return atDevice
		})
	}
}
