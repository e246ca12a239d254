package sinktest

import (
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
)

// WrongSecret is for a Destination's WrongLogin. It must not show in the status.
const WrongSecret = "not-the-s3cret"

// Peer is a running broker.
type Peer struct {
	Addr string // its loopback host:port
	// MaxMessage is the largest message that it takes, in bytes.
	MaxMessage int
	// Once says that it never holds a message twice.
	Once bool
	// Destination makes an empty stream or queue for one scenario.
	Destination func(t *testing.T) Destination
	// Restart stops the broker, and returns once it serves again on Addr with
	// what it held.
	Restart func(t *testing.T)
}

// Destination is a place in a broker.
type Destination struct {
	// Options is the YAML for a sink that reaches it at addr. WrongLogin is the
	// same with a login that the broker refuses.
	Options, WrongLogin func(addr string) string
	// Received returns all that has arrived so far, in the broker's order and
	// filled in as Decode needs. It reaches the broker directly.
	Received func() []northbound.Record
}

// Suite puts a sink through each failure of a link or a broker. Each time all
// that was stored must arrive in order, the books must balance, and the sink
// must leave no goroutine behind. It cannot run in parallel with other tests.
func Suite(t *testing.T, connector northbound.Connector, peer Peer) {
	for _, s := range []struct {
		name string
		play func(*scenario)
	}{
		{"down at start", (*scenario).downAtStart},
		{"cut in mid-batch", (*scenario).cut},
		{"swallowed packets", (*scenario).swallow},
		{"broker restart", (*scenario).restart},
		{"refused login", (*scenario).refusedLogin},
		{"poison message", (*scenario).poison},
		{"clean restart", (*scenario).cleanRestart},
	} {
		t.Run(s.name, func(t *testing.T) {
			plant := NewPlant(t)
			sc := &scenario{
				t: t, connector: connector, peer: peer, to: peer.Destination(t), proxy: testenv.StartProxy(t, peer.Addr),
				feed: NewFeed(Site, "plant"), plant: plant, once: peer.Once,
				series: []*message.Series{plant.Series("oven", "temp", ""), plant.Series("oven", "fan", ""), plant.Series("press", "force", "")},
			}
			s.play(sc)
			sc.verify()
		})
	}
	t.Run("no goroutine left", func(t *testing.T) {
		to, proxy := peer.Destination(t), testenv.StartProxy(t, peer.Addr)
		before := goleak.IgnoreCurrent()
		plant, feed := NewPlant(t), NewFeed(Site, "plant")
		feed.Append(plant.Message(plant.Series("oven", "temp", "")))
		run := Start(t, connector, to.Options(proxy.Addr), feed)
		run.WaitDrained()
		run.Stop()
		proxy.Down()
		goleak.VerifyNone(t, before)
	})
}

type scenario struct {
	t         *testing.T
	connector northbound.Connector
	peer      Peer
	to        Destination
	proxy     *testenv.Proxy
	feed      *Feed
	plant     *Plant
	series    []*message.Series
	run       *Run

	want []int64
	dead uint64
	once bool
}

func (s *scenario) start() { s.run = Start(s.t, s.connector, s.to.Options(s.proxy.Addr), s.feed) }

func (s *scenario) store(n int) { s.expect(s.plant.Messages(n, s.series...)...) }

func (s *scenario) expect(messages ...message.Message) {
	s.feed.Append(messages...)
	s.want = append(s.want, Numbers(messages...)...)
}

// flowing starts the sink, and waits until some messages have passed.
func (s *scenario) flowing() {
	s.start()
	s.store(50)
	s.run.WaitDrained()
}

func (s *scenario) verify() {
	status := s.run.WaitDrained()
	if status.Paused || !status.Oldest.IsZero() {
		s.t.Errorf("the status with nothing waiting is %+v", status)
	}
	end, _ := s.feed.End()
	s.run.CheckBooks("plant", northbound.Books{Stored: end, Delivered: end - s.dead, DeadLettered: s.dead})
	s.run.Stop()
	if cursor, _ := s.feed.Cursor(); cursor != end {
		s.t.Errorf("the cursor is at %d, want %d", cursor, end)
	}
	var arrivals []Arrival
	testenv.Eventually(s.t, "every reading", func() bool {
		arrivals = Decode(s.t, s.to.Received())
		seen := map[int64]bool{}
		for _, a := range arrivals {
			seen[a.Number] = true
		}
		return len(seen) >= len(s.want)
	})
	Check(s.t, arrivals, s.want, s.once)
}

func (s *scenario) downAtStart() {
	s.proxy.Down()
	s.start()
	if status := s.run.WaitDown(); status.Paused {
		s.t.Errorf("a broker that is away paused the sink: %s", status.Error)
	}
	s.store(600)
	s.run.CheckBooks("plant", northbound.Books{Stored: 600, Waiting: 600})
	if oldest := s.run.Status().Oldest; oldest.UnixNano() != s.feed.Messages()[0].Received {
		s.t.Errorf("the oldest message is said to be from %v", oldest)
	}
	s.proxy.Restore()
}

func (s *scenario) cut() {
	s.flowing()
	for _, after := range []int64{300, 3000, 7000} {
		s.proxy.CutAfter(after)
		s.store(1000)
		s.run.WaitDrained()
	}
}

func (s *scenario) swallow() {
	s.flowing()
	s.proxy.Swallow()
	s.store(100)
	s.run.WaitDown()
	s.run.CheckBooks("plant", northbound.Books{Stored: 150, Delivered: 50, Waiting: 100})
	s.proxy.Restore()
}

func (s *scenario) restart() {
	s.flowing()
	s.proxy.Down()
	s.run.WaitDown() // although it has nothing to send
	s.store(300)
	s.peer.Restart(s.t)
	s.proxy.Restore()
}

func (s *scenario) refusedLogin() {
	s.store(100)
	s.run = Start(s.t, s.connector, s.to.WrongLogin(s.proxy.Addr), s.feed)
	if status := s.run.WaitPaused(); status.Up || status.Error == "" || strings.Contains(status.Error, WrongSecret) {
		s.t.Errorf("the status after a refused login is %+v", status)
	}
	s.run.CheckBooks("plant", northbound.Books{Stored: 100, Waiting: 100})
	s.run.Stop()
	s.start()
}

// poison stores a message that can never fit, and one that fits when split.
func (s *scenario) poison() {
	s.store(20)
	s.feed.Append(s.plant.Bulky(s.peer.MaxMessage/2*3, s.series[0]))
	s.dead = 1
	s.store(20)
	s.expect(s.plant.Bulky(s.peer.MaxMessage/3, slices.Repeat(s.series[:1], 4)...))
	s.store(20)
	s.start()
	s.run.WaitDrained()
	if letters := s.feed.Letters(); len(letters) != 1 || letters[0].Message.ID.Offset != 20 || letters[0].Reason == nil {
		s.t.Errorf("there are %d dead letters, want message 20 with its reason", len(letters))
	}
}

// cleanRestart stops the sink in the middle of a backlog, which repeats nothing.
func (s *scenario) cleanRestart() {
	s.once = true
	s.store(3000)
	s.start()
	s.run.Wait("a first delivery", func(status northbound.Status) bool { return status.Streams["plant"].Delivered > 0 })
	s.run.Stop()
	s.start()
}
