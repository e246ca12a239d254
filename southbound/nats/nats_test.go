package nats_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	client "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/taglift/taglift/internal/sourcetest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/southbound/nats"
	"github.com/taglift/taglift/tag"
)

func start(t *testing.T) (sourcetest.Log, *client.Conn) {
	s, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: -1, JetStream: true, JetStreamDomain: "hub", StoreDir: t.TempDir(), NoSigs: true, NoLog: true})
	testenv.Must(t, err)
	s.Start()
	t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	testenv.Eventually(t, "nats-server", s.Running)
	s.ReadyForConnections(testenv.Patience)
	conn, err := client.Connect(s.ClientURL())
	testenv.Must(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(testenv.Patience))
	testenv.Must(t, err)
	return sourcetest.Log{
		Connector: nats.Connector(), Addr: s.Addr().String(), Group: "group: crew",
		Options: func(addr, name string) string {
			return fmt.Sprintf("url: nats://%s\nsubject: %s\njetstream: %[2]s\ntakeover: 2s", addr, name)
		},
		Create: func(t *testing.T, name string) {
			_, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: name, Storage: jetstream.MemoryStorage})
			testenv.Must(t, err)
		},
		Publish: func(name, payload string) error {
			_, err := js.Publish(context.Background(), name, []byte(payload))
			return err
		},
		Forget: func(t *testing.T) { testenv.Must(t, js.DeleteStream(t.Context(), "suite")) },
		Offset: func(_ *testing.T, _ string, n int) string { return fmt.Sprint(n + 1) },
	}, conn
}

func TestSuite(t *testing.T) {
	log, _ := start(t)
	// The server starts a new stream's goroutines, which the suite would take for the source's.
	log.OwnGoroutines = "github.com/nats-io/nats-server/"
	log.Suite(t)
}

func TestPositions(t *testing.T) {
	t.Parallel()
	log, _ := start(t)
	log.Positions(t)
}

func TestSubjectsWithoutAStream(t *testing.T) {
	t.Parallel()
	log, conn := start(t)
	options := fmt.Sprintf("url: nats://%s\nsubject: plant.>\n", log.Addr)
	run := sourcetest.Start(t, nats.Connector(), sourcetest.Config{Options: options + "mode: live"})
	run.WaitUp(true)
	testenv.Must(t, conn.PublishMsg(&client.Msg{Subject: "plant.oven", Data: []byte("181.5"), Header: client.Header{"Lot-No": {"7"}}}))
	run.WaitReadings("plant.oven", 1)
	if got := fmt.Sprint(run.Events()[0].Properties); got != "[{user_lot_no 7}]" {
		t.Errorf("the properties are %s", got)
	}

	run = sourcetest.Start(t, nats.Connector(), sourcetest.Config{Options: options})
	testenv.Eventually(t, "the remedy", func() bool {
		return strings.Contains(run.Supervisor.Status().Error, "no stream keeps plant.>; create it, or read what passes with mode live")
	})
}

func TestWrongOptions(t *testing.T) {
	for options, want := range map[string]string{
		"mode: resum":            `gateway.yaml:3: mode: "resum" is not one of live, resume, group`,
		"mode: group":            "group: is required with mode group",
		"mode: live\ngroup: a":   "group: has no effect with mode live",
		"group: a.b":             "group: must be 1 to 200 letters",
		"start: yesterday":       `"yesterday" is not earliest, latest, an offset such as 1 or a time`,
		"start: 0":               `"0" is not earliest`,
		"takeover: 10ms":         "takeover: must be from 1s to 30m",
		"jetstream: 'my stream'": "without spaces",
	} {
		_, err := sourcetest.New(t, nats.Connector(), sourcetest.Config{Options: "url: nats://127.0.0.1\nsubject: a\n" + options})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", options, err, want)
		}
	}
}

func TestAStopGivesBackWhatIsStillOnItsWay(t *testing.T) {
	t.Parallel()
	log, _ := start(t)
	log.Create(t, "backlog")
	const count = 300
	for n := range count {
		testenv.Must(t, log.Publish("backlog", fmt.Sprintf(`{"n": %d}%s`, n, strings.Repeat(" ", 32<<10))))
	}
	join := func() *sourcetest.Run {
		return sourcetest.Start(t, nats.Connector(), sourcetest.Config{Options: "url: nats://" + log.Addr + "\njetstream: {name: backlog, domain: hub}\ngroup: crew\ntakeover: 30m"})
	}
	var stored []tag.Reading
	for len(stored) < count {
		member := join()
		member.WaitReadings("backlog#/n", 1)
		member.Stop()
		stored = append(stored, member.Readings("backlog#/n")...)
	}
	for n, reading := range stored {
		if got := reading.Value.String(); got != fmt.Sprint(n) {
			t.Fatalf("message %d has the value %s", n, got)
		}
	}
}
