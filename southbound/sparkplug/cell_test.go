package sparkplug_test

import (
	"slices"
	"testing"

	"github.com/taglift/taglift/internal/demo/cell"
	"github.com/taglift/taglift/internal/sourcetest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/tag"
)

func TestReadsTheDemoCell(t *testing.T) {
	t.Parallel()
	const robot = "factory/cell1/robot#"
	for _, first := range []string{"cell", "gateway"} {
		t.Run(first+" first", func(t *testing.T) {
			t.Parallel()
			b := startBroker(t)
			var run *sourcetest.Run
			if first == "gateway" {
				run = read(t, b.addr, sourcetest.Config{})
			}
			stop, err := cell.Start(b.addr)
			if err != nil {
				t.Fatal(err)
			}
			defer stop()
			if run == nil {
				run = read(t, b.addr, sourcetest.Config{})
			}

			speed := run.WaitReadings(robot+"Speed", 2)[1]
			if v, _ := speed.Value.Float(); speed.Value.Kind() != tag.KindFloat32 || v <= 0 || speed.Meta.Unit != "mm/s" ||
				speed.Quality != tag.Good || speed.Time.IsZero() {
				t.Errorf("Speed is %+v, with %+v", speed, speed.Meta)
			}
			for metric, kind := range map[string]tag.Kind{"Cycles": tag.KindInt, "Gripper/Closed": tag.KindBool} {
				if r := run.WaitReadings(robot+metric, 1)[0]; r.Value.Kind() != kind {
					t.Errorf("%s is %+v", metric, r)
				}
			}
			if n := len(run.Events()[0].Readings); n != 3 {
				t.Errorf("the births gave %d readings, want the robot's 3", n)
			}

			stop()
			testenv.Eventually(t, "the cell's death", func() bool {
				return slices.ContainsFunc(run.Readings(robot+"Speed"), func(r tag.Reading) bool { return r.Quality == tag.Stale })
			})
			if rejects := run.Rejects(); len(rejects) > 0 {
				t.Errorf("rejected: %v", rejects[0].Reason)
			}
		})
	}
}

func TestDemoCellNeedsItsBrokerToStartAndThenReconnects(t *testing.T) {
	t.Parallel()
	b := startBroker(t)
	run := read(t, b.addr, sourcetest.Config{Options: "rebirth: false"})
	proxy := testenv.StartProxy(t, b.addr)
	proxy.Down()
	if stop, err := cell.Start(proxy.Addr); err == nil {
		stop()
		t.Fatal("the cell started without a broker")
	}
	proxy.Restore()
	stop, err := cell.Start(proxy.Addr)
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	run.WaitReadings("", 3)
	proxy.Cut()
	testenv.Eventually(t, "the gap that a second birth ends", func() bool { return len(run.Gaps()) > 0 })
	if gap := run.Gaps()[0]; gap.Scope != "factory/cell1" {
		t.Errorf("the gap is %+v", gap)
	}
}
