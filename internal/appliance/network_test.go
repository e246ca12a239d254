package appliance

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/taglift/taglift/internal/box"
)

func plantAt(address string) box.Settings { return box.Settings{Plant: &box.Port{Address: address}} }

func TestUnconfirmedSettingsAreTakenBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, ctx := newFake(t), t.Context()
		s := f.start(ctx)
		must(t, s.network.try(ctx, plantAt("10.0.0.1/24")))
		must(t, s.network.confirm(ctx))
		must(t, s.network.try(ctx, plantAt("10.0.0.2/24")))
		time.Sleep(confirmWithin - time.Minute)
		equal(t, s.status().ConfirmWithin, 60)

		// A second try has its full time, and still goes back to what was confirmed.
		must(t, s.network.try(ctx, plantAt("10.0.0.3/24")))
		time.Sleep(confirmWithin - time.Second)
		contains(t, f.read(plantFile), "10.0.0.3/24")
		time.Sleep(2 * time.Second)
		contains(t, f.read(plantFile), "10.0.0.1/24")
		contains(t, strings.Join(s.status().Problems, ""), "taken back")
		equal(t, f.times("try-reload-or-restart systemd-networkd"), 4)
		fails(t, s.network.confirm(ctx), "no change is waiting")

		// So does a restart.
		must(t, s.network.try(ctx, plantAt("10.0.0.4/24")))
		f.start(ctx)
		contains(t, f.read(plantFile), "10.0.0.1/24")
	})
}

func TestSettingsOverTheSocket(t *testing.T) {
	f, ctx := newFake(t), t.Context()
	client := f.serve()
	_, err := client.Try(ctx, plantAt("10.0.0.255/24"))
	if refusal, ok := errors.AsType[*box.Refusal](err); !ok || !strings.HasPrefix(refusal.Text, "plant.address: ") {
		t.Fatalf("got %v", err)
	}

	status, err := client.Try(ctx, box.Settings{Proxy: "http://me:secret@proxy.example"})
	must(t, err)
	equal(t, status.Settings.Proxy, "http://me:xxxxx@proxy.example")
	equal(t, f.times("try-restart taglift"), 0)
	status, err = client.Confirm(ctx)
	must(t, err)
	equal(t, status.ConfirmWithin, 0)
	equal(t, f.times("try-restart taglift"), 1)

	// What was shown may be sent back, and keeps the password.
	status.Settings.Hostname = "renamed"
	_, err = client.Try(ctx, status.Settings)
	must(t, err)
	_, err = client.Confirm(ctx)
	must(t, err)
	contains(t, f.read(proxyFile), "me:secret@")
	equal(t, f.times("try-restart taglift"), 1)

	_, err = client.Try(ctx, plantAt("10.0.0.1/24"))
	must(t, err)
	status, err = client.TakeBack(ctx)
	must(t, err)
	equal(t, status.Settings.Hostname, "renamed")
	equal(t, f.has(plantFile), false)
}

func TestPortsAreGivenOut(t *testing.T) {
	links := newFake(t).links
	for _, c := range []struct {
		plant, uplink *box.Port
		links         []box.Link
		want          string
	}{
		{&box.Port{}, &box.Port{}, links, "end0 end1"},
		{nil, &box.Port{}, links, "- end1"},
		{nil, &box.Port{}, links[:1], "- end0"},
		{&box.Port{}, &box.Port{Interface: "02-00-00-00-00-0A"}, links, "end1 end0"},
		{&box.Port{}, &box.Port{}, links[:1], "uplink: no port is left for it; this box has end0"},
		{&box.Port{Interface: "end1"}, &box.Port{Interface: "end1"}, links, "uplink.interface: end1 cannot be both the plant's port and the uplink"},
		{&box.Port{Interface: "*\n[Network]"}, nil, nil, `plant.interface: there is no port "*\n[Network]"; this box has none`},
	} {
		s, mistakes := resolve(box.Settings{Plant: c.plant, Uplink: c.uplink}, c.links)
		switch {
		case mistakes != nil:
			equal(t, mistakes.Error(), c.want)
		case s.Plant == nil:
			equal(t, "- "+s.Uplink.Interface, c.want)
		default:
			equal(t, s.Plant.Interface+" "+s.Uplink.Interface, c.want)
		}
	}
}

func TestUnreadableSettingsLeaveDHCP(t *testing.T) {
	for text, want := range map[string]string{"{": "is damaged", `{"version": 2, "value": {"plant": {}}}`: "has version 2"} {
		f := newFake(t)
		f.put(settingsFile, text)
		contains(t, strings.Join(f.start(t.Context()).status().Problems, ""), want)
		equal(t, f.has(plantFile), false)
	}
}
