package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/testenv"
)

// TestDistClockSteps steps the clock under an unchanged binary. Go does not ask
// the C library for the time, but QEMU does so for it, and there libfaketime answers.
func TestDistClockSteps(t *testing.T) {
	t.Parallel()
	p := emulated(t, "arm64")
	broker, addr := startMosquitto(t), testenv.FreeAddr(t)
	cloud := startJetStream(t, addr)
	g := newGateway(t, mqttSource(broker)+
		"streams:\n  second: {window: {size: 1s, lateness: 0s}, aggregate: [count]}\nsinks:\n"+natsSink("cloud", addr, "from: [plant, second]"))
	setClock := func(offset time.Duration) {
		g.write("next", fmt.Sprintf("%+d\n", int64(offset/time.Second)))
		check(t, os.Rename(filepath.Join(g.dir, "next"), filepath.Join(g.dir, "clock")))
	}
	library := strings.TrimSpace(output(t, g.dir, "faketime", "-m", "now", "printenv", "LD_PRELOAD"))
	p = append(program{"env", "LD_PRELOAD=" + library, "FAKETIME_TIMESTAMP_FILE=clock", "FAKETIME_NO_CACHE=1", "FAKETIME_DONT_FAKE_MONOTONIC=1"}, p...)

	const n = 20
	offsets := []time.Duration{-400 * 24 * time.Hour, 0, -time.Hour, 0} // booted in the past, set, set wrongly, set again
	for step, offset := range offsets {
		if setClock(offset); step == 0 {
			g.startAs(p)
			g.waitMetric(`taglift_source_up{source="sensors"} 1`)
			if !strings.HasPrefix(g.Output(), fmt.Sprint("time=", time.Now().Add(offset).Year())) {
				t.Skip("needs a qemu-aarch64 that is linked dynamically, as in Debian 12")
			}
		}
		g.waitMetric(fmt.Sprint("taglift_clock_steps_total ", step))
		var payloads []string
		for i := range n {
			payloads = append(payloads, strconv.Itoa(step*n+i))
		}
		publish(t, broker, "plant/n", payloads)
		cloud.wait("sensors/plant/n", (step+1)*n) // The next step comes while the window is open.
	}

	total := n * len(offsets)
	countsUp(t, cloud.wait("sensors/plant/n", total), 0, total)
	var counts []string
	defer func() { t.Log("the windows counted", counts) }()
	testenv.Eventually(t, "each reading to be in one window", func() bool {
		sum := 0
		counts = cloud.statements().values("second/sensors/plant/n/count")
		for _, count := range counts {
			i, _ := strconv.Atoi(count)
			sum += i
		}
		return sum == total
	})
	if gaps := cloud.statements().gaps().where("urn:taglift:reason", "the clock was set forward"); len(gaps) != 2 {
		t.Errorf("got the gaps %v", gaps)
	}
	g.stop()
}
