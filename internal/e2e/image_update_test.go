package e2e

import (
	"time"

	"github.com/taglift/taglift/internal/box"
)

func (l *life) refuseBundles() string {
	for _, bundle := range []string{l.unsignedBundle(l.t), l.tinyBundle(l.t, "foreign.img", "foreign", "stranger")} {
		err := l.call("POST", "/appliance/update", l.open(bundle), nil)
		if err == nil {
			l.t.Fatalf("%s was installed", bundle)
		}
		contains(l.t, err.Error(), "422", "not an update signed with a key that this box trusts", "ignature")
	}
	l.until(`"state":"none"`)
	l.says("cmp -n 65536 /dev/zero /run/taglift-disk/root-b")
	return "refused an unsigned bundle, and one signed by a stranger"
}

func (l *life) install(bundle string) {
	var status box.Status
	check(l.t, l.call("POST", "/appliance/update", l.open(bundle), &status))
	if status.Update.State != box.Installed {
		l.t.Fatalf("after installing: %+v", status.Update)
	}
	_ = l.call("POST", "/appliance/restart", nil, nil) // The box may go down before it has answered.
}

func (l *life) updateByAPI() string {
	l.install(l.path("2.raucb"))
	return l.confirmed() + ", through the API"
}

func (l *life) updateByCommand() string {
	out, _ := l.ssh("gateway update -", l.open(l.path("2.raucb"))) // The restart may cut SSH off.
	contains(l.t, out, "Running 1 from slot a.", "2 is installed")
	return l.confirmed() + ", by `gateway update`"
}

func (l *life) confirmed() string {
	l.shows("starting slot b taglift.trial")
	start := time.Now()
	l.logIn(imagePassword)
	l.until(`{"version":"2","slot":"b"`, `"state":"confirmed"`)
	l.trialTook = time.Since(start)
	if now := l.says(identityCommand); now != l.identity {
		l.t.Errorf("the box was\n%s\nand is now\n%s", l.identity, now)
	}
	return "installed and confirmed version 2"
}

func (l *life) rollBackCrash() string {
	return l.rollBack(l.tinyBundle(l.t, "kernel.img", "crashes", "builder"), "crashes", "Kernel panic")
}

// rollBackHang leaves the broken root more time than the good one needed.
func (l *life) rollBackHang() string {
	return l.rollBack(l.hangingBundle(l.t, l.trialTook+time.Minute), "hangs", "slot a was not confirmed")
}

func (l *life) rollBack(bundle, version, lastWords string) string {
	l.link.Down()
	l.forgetful()
	l.subscribed()
	publish(l.t, l.plant, "plant/backlog", counter(0, 500))
	l.eventually("acknowledgements", func() error { return atLeast(500, l.acknowledged()) })
	l.forgetful()

	l.install(bundle)
	l.shows("starting slot a taglift.trial")
	l.shows(lastWords)
	if rest := l.shows("Taglift: starting slot"); rest != "b" {
		l.t.Fatalf("after the broken update, GRUB started slot %s", rest)
	}
	l.logIn(imagePassword)
	l.until(`{"version":"2","slot":"b"`, `{"state":"rolled_back","version":"`+version+`"}`)
	l.link.Restore()
	l.delivered("sensors/plant/backlog/n", 500)
	return "rolled back a root that " + version + ", with the backlog of 500 whole"
}
