package appliance

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/taglift/taglift/internal/box"
)

// withRAUC makes the calls that RAUC makes to install version 2.0 into slot b.
func (f *fake) withRAUC() *fake {
	f.answer("rauc info", `{"compatible": "taglift-arm64", "version": "2.0"}`, "")
	f.programs["rauc install"] = func([]string) (string, error) {
		equal(f.t, f.read(bundleFile), "bundle")
		if _, err := f.BootState([]string{"set-state", "b", "bad"}); err != nil {
			return "", err
		}
		return f.BootState([]string{"set-primary", "b"})
	}
	return f
}

// restart does what grub.cfg does.
func (f *fake) restart() *updater {
	s := f.readSlots()
	cmdline := "rauc.slot=" + s.good
	if s.trial != "" {
		cmdline = "rauc.slot=" + s.trial + " taglift.trial"
	}
	f.put("/proc/cmdline", cmdline)
	must(f.t, f.writeSlots(slots{good: s.good}))
	must(f.t, f.remove(confirmedMark))
	return newUpdater(f.Machine)
}

func (f *fake) gatewayIs(state string, worked time.Duration) {
	f.answer("systemctl show", fmt.Sprintf("ActiveState=%s\nActiveEnterTimestampMonotonic=5000000\nWatchdogTimestampMonotonic=%d\n",
		state, 5000000+worked.Microseconds()), "")
}

func onTrial(t *testing.T) (*fake, *updater) {
	f := newFake(t).withRAUC()
	u := newUpdater(f.Machine)
	must(t, u.install(t.Context(), strings.NewReader("bundle")))
	equal(t, u.status(), box.Update{State: box.Installed, Version: "2.0"})
	equal(t, f.has(bundleFile), false)
	return f, f.restart()
}

func TestGoodUpdateIsConfirmed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, u := onTrial(t)
		fails(t, u.install(t.Context(), strings.NewReader("bundle")), "still on trial")
		f.gatewayIs("activating", 0)
		go u.watchTrial(t.Context())
		time.Sleep(time.Minute)
		equal(t, f.readSlots(), slots{good: "a"})

		f.gatewayIs("active", provenAfter)
		time.Sleep(2 * trialPoll)
		equal(t, u.status(), box.Update{State: box.Confirmed, Version: "2.0"})
		equal(t, f.has(confirmedMark), true)
		equal(t, f.restart().status().State, box.Confirmed)

		f.put(grubEnv, "\x00\x00torn")
		equal(t, f.readSlots(), slots{good: "b"})
	})
}

func TestBadUpdateIsNotConfirmed(t *testing.T) {
	for want, spoil := range map[string]func(*fake){
		"the gateway is failed":         func(f *fake) { f.gatewayIs("failed", time.Hour) },
		"has not yet worked":            func(f *fake) { f.gatewayIs("active", time.Minute) },
		"the port end0 is gone":         func(f *fake) { f.links = f.links[1:] },
		"data partition is not mounted": func(f *fake) { f.put(volatileMark, "") },
	} {
		f, u := onTrial(t)
		f.gatewayIs("active", time.Hour)
		spoil(f)
		fails(t, u.confirm(t.Context()), want)
		equal(t, f.has(confirmedMark), false)
		equal(t, f.restart().status(), box.Update{State: box.RolledBack, Version: "2.0"})
	}
}

func TestRefusedBundleLeavesWhatWasInstalled(t *testing.T) {
	f, ctx := newFake(t).withRAUC(), t.Context()
	client := f.serve()
	_, err := client.Install(ctx, strings.NewReader("bundle"))
	must(t, err)

	f.answer("rauc info", "", "rauc-Message: reading\nsignature verification failed")
	_, err = client.Install(ctx, strings.NewReader("forged"))
	fails(t, err, "that this box trusts: signature verification failed")
	status, err := client.Status(ctx)
	must(t, err)
	equal(t, status.Update, box.Update{State: box.Installed, Version: "2.0"})
	equal(t, f.times("rauc install"), 1)
}

func TestOneInstallAtATime(t *testing.T) {
	f := newFake(t).withRAUC()
	u := newUpdater(f.Machine)
	upload, sender := io.Pipe()
	done := make(chan error)
	go func() { done <- u.install(t.Context(), io.MultiReader(upload, iotest.ErrReader(io.ErrUnexpectedEOF))) }()
	_, err := sender.Write([]byte("half"))
	must(t, err)
	fails(t, u.install(t.Context(), strings.NewReader("bundle")), "another update")
	sender.Close()
	fails(t, <-done, "did not arrive whole")
	equal(t, u.status().State, box.NoUpdate)
	equal(t, f.has(bundleFile), false)
}

func TestBootState(t *testing.T) {
	f := newFake(t)
	for _, step := range [][2]string{
		{"get-primary", "a"}, {"get-state a", "good"}, {"get-state b", "bad"},
		{"set-state a bad", "slot a is the only one that is known to work"},
		{"set-primary b", ""}, {"get-primary", "b"}, {"set-state b bad", ""}, {"get-primary", "a"},
		{"set-state b good", ""}, {"get-primary", "b"}, {"get-state a", "bad"},
		{"set-primary c", `["set-primary" "c"] is not a call about slot a or b`},
	} {
		got, err := f.BootState(strings.Fields(step[0]))
		if err != nil {
			got = err.Error()
		}
		equal(t, step[0]+": "+got, step[0]+": "+step[1])
		equal(t, len(f.read(grubEnv)), grubEnvSize)
	}
}
