package fleet_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/taglift/taglift/fleet"
	"github.com/taglift/taglift/internal/testenv"
)

func deadSource(name string) string {
	return "  " + name + ": {type: mqtt, url: \"mqtt://127.0.0.1:1\", topics: a}\n"
}

func TestALocalEditHoldsAReleaseBackUntilSomeoneDecides(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	b := o.newBox("site1", "").start()
	o.roll("running version 1")
	b.edit("gateway.yaml", "listen:", "hosts: [own.example], listen:") // This is the box's own, and no drift.
	o.roll("running version 2")

	b.edit("gateway.yaml", "{type: health}", "{type: health, every: 7s}")
	contains(t, o.awaitState("drifted", 2).Notes, "edited on the box: gateway.yaml")
	b.awaitProblem("has drifted from the fleet's release, in gateway.yaml")
	o.write("shared/gateway.yaml", shared+"max_tags: 50\n")
	o.roll("release 3 held: it would replace what was edited on the box, in gateway.yaml", "turned down by site1")
	b.awaitProblem("release 3 is held back")
	contains(t, b.read("gateway.yaml"), "every: 7s")

	contains(t, o.push(fleet.PushOptions{Overwrite: []string{"site1"}}), "running version 4")
	contains(t, b.read("gateway.yaml"), "{type: health}", "max_tags: 50", "own.example", "dir: own")
	contains(t, b.read(".fleet/previous/gateway.yaml"), "every: 7s")

	// The flag is spent: a later edit stays, until it is given up on the box.
	b.edit("gateway.yaml", "max_tags: 50", "max_tags: 60")
	o.awaitState("drifted", 4)
	names, err := b.AcceptRelease()
	contains(t, fmt.Sprint(names, err), "[gateway.yaml] <nil>")
	o.awaitState("current", 4)
	contains(t, b.read("gateway.yaml"), "max_tags: 50")

	// An edit that has been copied to the fleet's folder is no longer in the way.
	b.edit("gateway.yaml", "max_tags: 50", "max_tags: 70")
	o.write("shared/gateway.yaml", shared+"max_tags: 70\n")
	o.roll("running version 5")
}

func TestOnlyWhatNewlyFailsIsTheReleasesFault(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	b := o.newBox("site1", "")
	b.write("gateway.yaml", strings.Replace(b.read("gateway.yaml"), "sources: {}\n", "sources:\n"+deadSource("old"), 1))
	o.write("shared/gateway.yaml", shared+deadSource("old"))
	b.start()
	o.roll("release 1 held") // What the box had before it joined is a local edit too.
	_, err := b.AcceptRelease()
	testenv.Must(t, err)
	if s := o.awaitState("current", 1); s.Health != "problems" || !strings.Contains(s.Notes[0], "source old: ") {
		t.Errorf("the site is %+v", s)
	}

	before := b.read("gateway.yaml")
	o.write("shared/gateway.yaml", shared+deadSource("old")+deadSource("new")+"tags: t/tags.csv\n")
	o.write("shared/t/tags.csv", "source,address\n")
	o.roll("release 2 rolled back: source new: ")
	o.write("shared/gateway.yaml", shared+"max_tags: \"${NOT_SET_ON_THE_BOX}\"\n")
	o.roll("release 3 rolled back: ", "max_tags: the environment variable NOT_SET_ON_THE_BOX is not set")
	if s := b.Status(); b.read("gateway.yaml") != before || b.read("t/tags.csv") != "" || len(s.Sources) != 2 || s.ReloadError != "" {
		t.Errorf("the box runs %+v on\n%s", s, b.read("gateway.yaml"))
	}

	b.stop()
	b.start().awaitProblem("release 3 was rolled back")
	o.write("shared/gateway.yaml", shared)
	o.roll("running version 4")
	if n := strings.Count(b.log.String(), `trying the fleet's release" version=3`); n != 1 {
		t.Errorf("a release that had failed was tried %d times", n)
	}
	testenv.Must(t, os.RemoveAll(o.at("shared/t")))
	if o.roll("running version 5"); b.read("t/tags.csv") != "" {
		t.Error("a file that the release no longer has is still there")
	}
}

func TestARenamedSinkGetsItsPlaceBack(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	b := o.newBox("site1", "").start()
	const ticking = "version: 1\nsources: {health: {type: health, every: 1s}}\n"
	o.write("shared/gateway.yaml", ticking+"sinks: {out: {type: file, path: out.nq, format: nquads, start: latest}}\n")
	o.roll("running version 1")
	o.write("shared/gateway.yaml", ticking+"sinks: {cloud: {type: nats, url: \"nats://127.0.0.1:1\", subject: s, renamed_from: out}}\n")
	b.edit("membership.yaml", "trial: 1s", "trial: 3s")
	o.roll("release 2 rolled back: sink cloud")
	trialReading := regexp.MustCompile(`obs/health/sink/cloud/up/\S+ \S+hasSimpleResult`)
	// With a new cursor, `start: latest` would skip what was stored during the trial.
	trialEnd := b.Status().Streams["plant"].End
	testenv.Eventually(t, "a message after the trial", func() bool {
		return b.Status().Sinks["out"].Streams["plant"].Waiting == 0 && b.Status().Streams["plant"].End > trialEnd
	})
	if got := b.read("out.nq"); b.Status().Orphans != nil || !trialReading.MatchString(got) {
		t.Errorf("the sink lacks the trial's readings of the renamed one:\n%s", got)
	}
}

func TestAReleaseCannotReachWhatIsTheBoxs(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	b := o.newBox("site1", "username: u\npassword: ${file:nats.password}\n")
	b.write("nats.password", "right")
	elsewhere := t.TempDir()
	testenv.Must(t, os.Symlink(elsewhere, b.at("link")))
	b.start()
	for name, want := range map[string]string{
		"own/log/a.seg": "own/log/a.seg would be in the store's folder",
		"link/a.csv":    "link/a.csv is, or is behind, a symbolic link",
		"nats.password": "nats.password is what the box reaches the fleet with",
	} {
		o.write("shared/"+name, "wrong")
		if o.roll("refused: " + want); b.read(name) == "wrong" {
			t.Errorf("%s was written", name)
		}
		testenv.Must(t, os.Remove(o.at("shared/"+name)))
	}
	o.write("shared/gateway.yaml", shared+"sinks: {out: {type: file, path: membership.yaml}}\n")
	o.roll("refused: the sink out would write to ")
}

func TestAReloadRereadsTheMembership(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	b := o.newBox("site1", "").start()
	testenv.Must(t, fleet.NewKey(o.at("next.key")))
	next, err := fleet.PublicKey(o.at("next.key"))
	testenv.Must(t, err)
	contains(t, o.push(fleet.PushOptions{Key: o.at("next.key"), First: []string{"site1"}}), "release 1 refused: it is not signed by a key")
	b.edit("membership.yaml", "keys:\n", "keys:\n  - "+next+"\n")
	o.awaitState("current", 1)

	b.edit("membership.yaml", "trial: 1s", "trail: 1s")
	b.awaitProblem(`membership.yaml:3: unknown key "trail"`)
	contains(t, fleet.Box{Config: b.loader.Path, Site: "site1"}.Check(), `membership.yaml:3: unknown key "trail"`)
	o.roll("running version 2") // The one in force stays, with both its keys.

	testenv.Must(t, os.Remove(b.at("membership.yaml")))
	testenv.Must(t, b.Reload(b.loader))
	testenv.Eventually(t, "the box to leave", func() bool { return b.Status().Fleet == nil })
}

func TestALargeTableArrivesAndOnlyItsChangesFollow(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	b := o.newBox("site1", "")
	b.write("membership.yaml", strings.Replace(b.read("membership.yaml"), "heartbeat: 1s", "heartbeat: 1h", 1))
	var table strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&table, "plc,plant/line%d#/value%d,line%[1]d/value%[2]d,degC\n", i%40, i)
	}
	// The configuration does not name it, as loading it is not what is tested.
	o.write("shared/big.csv", table.String())
	o.push(fleet.PushOptions{})
	b.start()
	o.awaitState("current", 1)
	received := func() int64 {
		connections, err := o.server.Connz(&server.ConnzOptions{})
		testenv.Must(t, err)
		for _, c := range connections.Conns {
			if c.Name == "taglift fleet site1" {
				return c.OutBytes
			}
		}
		return 0
	}
	whole := received()
	changed := strings.Replace(table.String(), "plc,plant/line0#/value400,", "plc,new,new,\nplc,plant/line0#/value400,", 1)
	o.write("shared/big.csv", changed)
	o.roll("running version 2")
	part := received() - whole
	if t.Logf("a table of %d bytes took %d, and a new row %d", table.Len(), whole, part); b.read("big.csv") != changed || part <= 0 || part > whole/10 {
		t.Error("the table differs, or too much of it was fetched again")
	}
	status, err := o.bucket("taglift-releases").Status(t.Context())
	if testenv.Must(t, err); int64(status.Bytes()) > whole*11/10 {
		t.Errorf("the bucket has grown to %d bytes", status.Bytes())
	}
}

func TestStatusShowsWhatAHeartbeatSays(t *testing.T) {
	t.Parallel()
	o, broker, certs := newOffice(t), testenv.StartMosquitto(t, ""), testenv.MakeCerts(t)
	o.push(fleet.PushOptions{})
	b := o.newBox("site2", "")
	b.write("gateway.yaml", strings.Replace(b.read("gateway.yaml"), "sources: {}\n", fmt.Sprintf(`sources: {plc: {type: mqtt, url: %q, topics: a}}
sinks: {cloud: {type: nats, url: "tls://127.0.0.1:1", subject: s, tls: {ca: %q}}}
`, broker.URL(), certs.CA), 1))
	retain := exec.Command(testenv.Program(t, "mosquitto_pub"), "-L", broker.URL()+"/a", "-q", "1", "-r", "-m", `{"x": 1, "y": 2}`)
	testenv.Must(t, retain.Run())
	b.start()
	o.await("site2", "to have a backlog", func(s fleet.Site) bool { return s.Backlog > 0 })
	broker.Stop()
	s := o.await("site2", "to have stale tags", func(s fleet.Site) bool { return s.StaleTags == 2 && s.Problems >= 2 })
	if s.State != "unlisted" || s.Health != "problems" || s.Build != "test" || !s.CertificateExpiry.Equal(b.Status().Certificates[0].Expires) {
		t.Errorf("the site is %+v", s)
	}

	beats := o.bucket("taglift-status")
	for key, text := range map[string]string{
		"fast":   fmt.Sprintf(`{"format":1,"every":60,"sent":%d}`, time.Now().Add(24*time.Hour).UnixMilli()),
		"rude":   `{"format":1,"every":60,"expires":9000000000000000000,"problems":1,"problem":"\u001b[2J\u202e` + strings.Repeat("é", 2000) + `"}`,
		"broken": `{"format":`,
	} {
		_, err := beats.PutString(t.Context(), key, text)
		testenv.Must(t, err)
	}
	heard := func(id string) fleet.Site {
		return o.await(id, "to be heard", func(s fleet.Site) bool { return s.ID != "" })
	}
	if s := heard("fast"); s.ClockOffset.Round(time.Hour) != 24*time.Hour || s.Health != "ok" || s.Silence > time.Hour {
		t.Errorf("a site whose clock is a day ahead is %+v", s)
	}
	if s := heard("rude"); len(s.Notes[0]) > 200 || strings.ContainsAny(s.Notes[0], "\x1b\u202e") || s.CertificateExpiry.Year() > 9999 {
		t.Errorf("a site that sends anything is %+v", s)
	}
	contains(t, heard("broken").Notes, "its heartbeat is damaged")
}

func TestTwoBoxesUnderOneIDAreNoticed(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	o.push(fleet.PushOptions{})
	a := o.newBox("site1", "").start()
	o.awaitState("current", 1)
	entry, err := o.bucket("taglift-status").Get(t.Context(), "site1")
	if testenv.Must(t, err); len(entry.Value()) > 100 {
		t.Errorf("a healthy site's heartbeat is %s", entry.Value())
	}
	o.newBox("site1", "").start()
	a.awaitProblem("another box in the fleet also says that it is site1")
	o.await("site1", "to have a twin", func(s fleet.Site) bool { return strings.Contains(fmt.Sprint(s.Notes), "two boxes") })
}

func TestAFleetHasANameAndADomain(t *testing.T) {
	t.Parallel()
	s := startServer(t, &server.Options{JetStreamDomain: "hub"})
	o := newFolder(t, s.ClientURL())
	o.server = s
	const where = "fleet: north\ndomain: hub\n"
	o.write("fleet.yaml", o.read("fleet.yaml")+where)
	o.newBox("site1", where).start()
	o.roll("running version 1")
	o.roll("running version 2")
	_, err := o.bucket("north-releases").Get(t.Context(), "site1.release")
	testenv.Must(t, err)
}
