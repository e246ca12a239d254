package host

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/sparkplug/internal/prototest"
	"github.com/taglift/taglift/tag"
)

// rig drives a Host on a clock of its own, and notes the effects as text.
type rig struct {
	t     testing.TB
	host  *Host
	start time.Time
	now   time.Time

	log      []string
	events   []southbound.Event
	gaps     []southbound.Gap
	live     map[string]bool // by address
	staleAt  time.Time
	warnings map[string]string
	counts   map[string]int
	clocks   map[string]time.Time
}

func defaults() Config {
	return Config{Rebirth: true, RebirthEvery: 5 * time.Second, ReorderTimeout: 2 * time.Second}
}

func newRig(t testing.TB, config Config) *rig {
	r := &rig{
		t: t, host: New(config), start: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC),
		live: map[string]bool{}, warnings: map[string]string{}, counts: map[string]int{}, clocks: map[string]time.Time{},
	}
	r.now = r.start
	r.host.Connect(r.now, r)
	return r
}

// bornRig has the node g/n with the metric a, and its device d with x.
func bornRig(t testing.TB, config Config) *rig {
	r := newRig(t, config)
	r.births(1)
	r.expect("g/n#a=0", "g/n/d#x=0")
	return r
}

func (r *rig) births(bdSeq int) {
	r.nodeBirth(bdSeq)
	r.send("g/DBIRTH/n/d", `seq:1 metrics{name:"x" alias:2 datatype:Int32 int_value:0}`)
}

func (r *rig) nodeBirth(bdSeq int) {
	r.send("g/NBIRTH/n", fmt.Sprintf(`seq:0 metrics{name:"bdSeq" datatype:Int64 long_value:%d}
		metrics{name:"a" alias:1 datatype:Int32 int_value:0}`, bdSeq))
}

// data sends a value of a that is its message's number.
func (r *rig) data(seqs ...int) {
	for _, seq := range seqs {
		r.send("g/NDATA/n", fmt.Sprintf("seq:%d metrics{alias:1 int_value:%[1]d}", seq))
	}
}

func (r *rig) send(topic, text string) { r.sendBytes(topic, prototest.Encode(text)) }

func (r *rig) sendBytes(topic string, b []byte) {
	r.host.Receive(r.now, Message{Topic: "spBv1.0/" + topic, Payload: b})
	clear(b) // It was only borrowed.
}

func (r *rig) wait(d time.Duration) {
	for end := r.now.Add(d); r.now.Before(end); {
		r.now = r.now.Add(100 * time.Millisecond)
		r.host.Tick(r.now)
	}
}

// expect checks the effects since it was last called.
func (r *rig) expect(want ...string) {
	r.t.Helper()
	if !slices.Equal(r.log, want) {
		r.t.Fatalf("got\n\t%s\nwant\n\t%s", strings.Join(r.log, "\n\t"), strings.Join(want, "\n\t"))
	}
	r.log = nil
}

func (r *rig) expectWarnings(subjects ...string) {
	r.t.Helper()
	if !slices.Equal(slices.Sorted(maps.Keys(r.warnings)), subjects) {
		r.t.Fatalf("the warnings are %q, want those of %q", r.warnings, subjects)
	}
}

func (r *rig) expectCount(name string, want int) {
	r.t.Helper()
	if r.counts[name] != want {
		r.t.Fatalf("%s is %d, want %d", name, r.counts[name], want)
	}
}

func (r *rig) last() southbound.Event { return r.events[len(r.events)-1] }

func (r *rig) Emit(e southbound.Event) {
	r.events = append(r.events, e)
	var texts []string
	for _, reading := range e.Readings {
		text := reading.Address
		if reading.Member != "" {
			text += "[" + reading.Member + "]"
		}
		if reading.Value.Kind() != tag.KindNone {
			text += "=" + reading.Value.String()
		}
		if reading.Quality != tag.Good {
			text += " " + reading.Quality.String()
		}
		if reading.Historical {
			text += " historical"
		} else {
			r.live[reading.Address] = true
		}
		texts = append(texts, text)
	}
	r.log = append(r.log, strings.Join(texts, ", "))
}

func (r *rig) Reject(reject southbound.Reject) {
	r.log = append(r.log, "reject: "+reject.Reason.Error())
}

func (r *rig) Gap(g southbound.Gap) {
	r.gaps = append(r.gaps, g)
	r.log = append(r.log, fmt.Sprintf("gap %s %v-%v: %s", g.Scope, g.From.Sub(r.start), g.To.Sub(r.start), g.Reason))
}

func (r *rig) Stale(at time.Time, match func(string) bool) {
	text := "stale"
	for _, address := range slices.Sorted(maps.Keys(r.live)) {
		if match(address) {
			text += " " + address
			delete(r.live, address)
		}
	}
	r.log, r.staleAt = append(r.log, text), at
}

func (r *rig) Warn(subject string, err error) {
	delete(r.warnings, subject)
	if err != nil {
		r.warnings[subject] = err.Error()
	}
}

func (r *rig) Count(name string, n int)           { r.counts[name] += n }
func (r *rig) Clock(device string, now time.Time) { r.clocks[device] = now }

func (r *rig) Publish(topic string, _ []byte) {
	r.log = append(r.log, fmt.Sprintf("ask %s at %v", strings.TrimPrefix(topic, "spBv1.0/"), r.now.Sub(r.start)))
}
