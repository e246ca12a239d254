package e2e

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/taglift/taglift/internal/testenv"
)

var powerCuts = flag.Int("power-cuts", 0, "how often TestPowerCuts cuts the power; any at all needs root")

// loopDisk is an ext4 filesystem in a file.
type loopDisk struct {
	t            *testing.T
	image, mount string
}

func newLoopDisk(t *testing.T) *loopDisk {
	if *powerCuts == 0 {
		t.Skip("mounts a loop device, so it runs only under `make torture`")
	}
	d := &loopDisk{t, filepath.Join(t.TempDir(), "disk.img"), t.TempDir()}
	d.run("mkfs.ext4", "-q", "-m", "0", d.image, "64M")
	d.run("mount", "-o", "loop", d.image, d.mount)
	t.Cleanup(func() { d.run("umount", "--lazy", d.mount) })
	return d
}

func (d *loopDisk) run(program string, args ...string) string {
	d.t.Helper()
	out, err := exec.Command(testenv.Program(d.t, program), args...).CombinedOutput()
	if err != nil {
		d.t.Fatalf("%s %v: %v\n%s", program, args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// cutPower stops the filesystem without flushing its data or its journal.
func (d *loopDisk) cutPower() {
	const shutdown, noLogFlush = 0x8004587D, 2
	folder, err := os.Open(d.mount)
	check(d.t, err)
	defer folder.Close()
	// The call stops whichever filesystem it is given, so make sure of that.
	var own, given unix.Stat_t
	check(d.t, unix.Stat(d.run("losetup", "--noheadings", "--output", "NAME", "--associated", d.image), &own))
	check(d.t, unix.Fstat(int(folder.Fd()), &given))
	if given.Dev != own.Rdev {
		d.t.Fatalf("%s is not on the test's loop device", d.mount)
	}
	check(d.t, unix.IoctlSetPointerInt(int(folder.Fd()), shutdown, noLogFlush))
}

func (d *loopDisk) remount(options string) {
	d.run("umount", d.mount)
	d.run("mount", "-o", "loop,"+options, d.image, d.mount)
}

func TestPowerCuts(t *testing.T) {
	d := newLoopDisk(t)
	unsynced := filepath.Join(d.mount, "unsynced")
	survived := 0
	torture(t, filepath.Join(d.mount, "data"), *powerCuts, func(g *gateway) {
		check(t, os.WriteFile(unsynced, []byte("control"), 0o600))
		// As in a real cut, the gateway cannot act on what follows: ext4 may report
		// success for an fsync that the shutdown overtakes. One that is under way
		// is still cut, since the signal does not wait for it.
		g.Signal(os.Kill)
		d.cutPower()
		g.Kill()
		d.remount("rw")
		if content, _ := os.ReadFile(unsynced); len(content) > 0 {
			survived++
		}
		_ = os.Remove(unsynced) // It is usually gone.
	})
	if survived > *powerCuts/2 {
		t.Errorf("a write that was never synced survived %d cuts, so they prove little", survived)
	}
}

func TestFullAndReadOnlyDiskClearByThemselves(t *testing.T) {
	d := newLoopDisk(t)
	broker, addr := startMosquitto(t), testenv.FreeAddr(t)
	g := newGateway(t, "store: {max_size: 1GiB, dir: "+d.mount+"/data}\n"+mqttSource(broker)+"sinks:\n"+natsSink("cloud", addr, ""))
	g.start()
	filler := filepath.Join(d.mount, "filler")
	if os.WriteFile(filler, make([]byte, 64<<20), 0o600) == nil {
		t.Fatal("the disk did not fill up")
	}
	publish(t, broker, "plant/oven", bulky(0, 1000))
	g.waitMetric("taglift_store_blocked 1")
	contains(t, g.run("status"), "no space left on device")
	g.Kill()
	g.Process = testenv.Start(t, gatewayCommand(g.dir, "run"))
	g.WaitFor("sources are blocked")
	check(t, os.Remove(filler))
	g.waitMetric("taglift_store_blocked 0")
	testenv.Eventually(t, "the values to be stored", func() bool { return len(parse(t, []byte(g.run("export"))).values(ovenN)) == 1000 })
	g.stop()

	// What is stored is forwarded from a read-only disk, too.
	d.run("mount", "-o", "remount,ro", d.mount)
	cloud := startJetStream(t, addr)
	g.Process = testenv.Start(t, gatewayCommand(g.dir, "run"))
	g.WaitFor("source is up")
	publish(t, broker, "plant/oven", counter(1000, 1100))
	g.WaitFor("read-only file system")
	g.waitMetric("taglift_store_blocked 1")
	countsUp(t, cloud.wait(ovenN, 1000), 0, 1000)
	d.run("mount", "-o", "remount,rw", d.mount)
	countsUp(t, cloud.wait(ovenN, 1100), 0, 1100)
	g.WaitFor("msg=listening for=commands")
	g.stop()
}
