package sourcetest

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

// Log is a running broker that keeps messages until they are read.
type Log struct {
	Connector southbound.Connector
	Addr      string // its loopback host:port
	// Create makes an empty log of a name. Options describe a source that reaches
	// it at addr, as lines of YAML.
	Create  func(t *testing.T, name string)
	Options func(addr, name string) string
	// Publish appends a payload with no content type.
	Publish func(name, payload string) error
	// Forget empties the broker, as a restart with no disk does.
	Forget func(t *testing.T)
	// Offset returns that of a log's nth message, from 0. It is nil if the logs
	// can only be read from their start.
	Offset func(t *testing.T, name string, n int) string
	// Group is the YAML that makes a source a member of a group, or "".
	Group string
	// Start is YAML for a source that is given no start, if it needs one.
	Start string
	// OwnGoroutines is as in Peer.
	OwnGoroutines string
}

// Suite runs the suite of every source. It cannot run in parallel with other tests.
func (l Log) Suite(t *testing.T) {
	const name = "suite"
	l.Create(t, name)
	var publishing sync.Mutex
	ctx, stop := context.WithCancel(t.Context())
	var publisher sync.WaitGroup
	quiet := func() { stop(); publisher.Wait() }
	defer quiet()
	publisher.Go(func() {
		for n := range time.Tick(100 * time.Millisecond) {
			publishing.Lock()
			_ = l.Publish(name, fmt.Sprintf(`{"n": %d}`, n.UnixMilli())) // The suite notices a lack of data.
			if publishing.Unlock(); ctx.Err() != nil {
				return
			}
		}
	})
	Suite(t, l.Connector, Peer{
		Addr: l.Addr, Address: name + "#/n", OwnGoroutines: l.OwnGoroutines, Quiet: quiet,
		Config: func(addr string) Config { return Config{Options: l.Options(addr, name), Name: name} },
		Restart: func(t *testing.T) {
			publishing.Lock()
			defer publishing.Unlock()
			l.Forget(t)
			l.Create(t, name)
		},
	})
}

// Positions tests where a source starts and what it commits.
func (l Log) Positions(t *testing.T) {
	tests := map[string]func(*logTest){"commits": (*logTest).commits, "rdf": (*logTest).rdf}
	if l.Offset != nil {
		tests["starts"], tests["latest"], tests["live"] = (*logTest).starts, (*logTest).latest, (*logTest).live
	}
	if l.Group != "" {
		tests["group"] = (*logTest).group
	}
	var all sync.WaitGroup // They mostly wait, so all run at once.
	for name, test := range tests {
		all.Go(func() {
			t.Run(name, func(t *testing.T) {
				l.Create(t, name)
				test(&logTest{l, t, name, t.TempDir()})
			})
		})
	}
	all.Wait()
}

type logTest struct {
	Log
	t         *testing.T
	name, dir string
}

func (l *logTest) start(more string) *Run {
	l.t.Helper()
	if !strings.Contains(more, "start:") {
		more += "\n" + l.Start
	}
	run := Start(l.t, l.Connector, Config{Options: l.Options(l.Addr, l.name) + "\n" + more, Dir: l.dir, Name: l.name})
	run.WaitUp(true)
	return run
}

func (l *logTest) send(payload string) {
	l.t.Helper()
	if err := l.Publish(l.name, payload); err != nil {
		l.t.Fatal(err)
	}
}

func (l *logTest) publish(from, to int) {
	l.t.Helper()
	for n := from; n < to; n++ {
		l.send(fmt.Sprintf(`{"n": %d}`, n))
	}
}

func (l *logTest) numbers(run *Run) (numbers []int) {
	for _, r := range run.Readings(l.name + "#/n") {
		if n, _ := strconv.Atoi(r.Value.String()); r.Quality != tag.Stale {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// expect waits for the last of the numbers, and stops the source.
func (l *logTest) expect(run *Run, want ...int) {
	l.t.Helper()
	run.wait(fmt.Sprint(want), func() bool { return slices.Contains(l.numbers(run), want[len(want)-1]) })
	if run.Stop(); !slices.Equal(l.numbers(run), want) {
		l.t.Fatalf("got %v, want %v", l.numbers(run), want)
	}
}

// commits only what is on disk.
func (l *logTest) commits() {
	run := l.start("")
	run.HoldAcks(true)
	l.publish(0, 3)
	l.expect(run, 0, 1, 2)
	l.publish(3, 4)
	l.expect(l.start(""), 0, 1, 2, 3)
	l.publish(4, 6)
	l.expect(l.start(""), 4, 5)
}

func (l *logTest) starts() {
	l.publish(0, 2)
	at := time.Now().Truncate(time.Second).Add(time.Second) // Some brokers count whole seconds.
	testenv.Eventually(l.t, "the next second", func() bool { return time.Since(at) > 10*time.Millisecond })
	l.publish(2, 4)
	l.expect(l.start("mode: live\nstart: earliest"), 0, 1, 2, 3)
	l.expect(l.start("mode: live\nstart: "+l.Offset(l.t, l.name, 1)), 1, 2, 3)
	l.expect(l.start("mode: live\nstart: "+at.Format(time.RFC3339)), 2, 3)
}

// latest is where a source first started, and not where it starts again.
func (l *logTest) latest() {
	l.publish(0, 1)
	run := l.start("start: latest")
	l.publish(1, 2)
	l.expect(run, 1)
	l.publish(2, 3)
	l.expect(l.start("start: latest"), 2)
}

func (l *logTest) live() {
	for n := 0; n < 4; n += 2 {
		l.publish(n, n+1)
		run := l.start("mode: live\nstart: latest")
		l.publish(n+1, n+2)
		l.expect(run, n+1)
	}
}

func (l *logTest) rdf() {
	run := l.start("format: turtle")
	l.send("VERSION \"1.2-messages\"\n_:a <urn:p> 1, 2 .\nMESSAGE\nMESSAGE\n")
	l.send("<urn:s> <urn:p> .")
	l.send("<urn:s> <urn:p> 3 .")
	run.wait("three messages", func() bool { return len(run.Events()) == 3 })
	run.Stop()
	if e := run.Events(); len(e[0].Quads) != 2 || !e[1].Empty || len(e[2].Quads) != 1 {
		l.t.Errorf("got %v", e)
	}
	if r := run.Rejects(); len(r) != 1 || !strings.Contains(r[0].Reason.Error(), "line 1, column 17") {
		l.t.Errorf("the dead letters are %v", r)
	}
	l.publish(0, 1)
	if run = l.start(""); len(run.WaitReadings("", 1)) != 1 || len(run.Rejects()) > 0 {
		l.t.Errorf("the dead letter was not committed: %v", run.Rejects())
	}
}

// group has a member take messages and die before any is on its disk.
func (l *logTest) group() {
	proxy := testenv.StartProxy(l.t, l.Addr)
	doomed := Start(l.t, l.Connector, Config{Options: l.Options(proxy.Addr, l.name) + "\n" + l.Group, Name: "doomed"})
	doomed.HoldAcks(true)
	doomed.WaitUp(true)
	survivor, sent := l.start(l.Group), 0
	survivor.wait("both members to get messages", func() bool {
		l.publish(sent, sent+4)
		sent += 4
		return len(l.numbers(doomed)) > 0 && len(l.numbers(survivor)) > 0
	})
	proxy.Down()
	doomed.Stop()
	l.publish(sent, sent+20)
	survivor.wait("every message", func() bool {
		return len(slices.Compact(slices.Sorted(slices.Values(l.numbers(survivor))))) == sent+20
	})
}
