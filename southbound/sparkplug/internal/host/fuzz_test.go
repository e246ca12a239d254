package host

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/sparkplug/internal/prototest"
	"github.com/taglift/taglift/tag"
)

// sent is a message of a simulated node. Each value names its own metric and
// message, as 10 × message + metric, and each birth deals the aliases anew.
type sent struct {
	topic, text string
	index       int
}

// simulate returns a node's messages. Their numbers run on through the births,
// which the specification allows, so that no loss can hide by coincidence.
func simulate(random *rand.Rand, count int, rebirths bool) (messages []sent) {
	aliases := map[string][]int{}
	add := func(verb, device string) {
		i := len(messages)
		if verb == "BIRTH" {
			aliases[device] = random.Perm(3)
		}
		text := fmt.Sprint("seq:", i%256)
		for metric, alias := range aliases[device] {
			declaration := ""
			if verb == "BIRTH" {
				declaration = fmt.Sprintf(`name:"%d" datatype:Int32`, metric)
			}
			text += fmt.Sprintf(" metrics{%s alias:%d int_value:%d}", declaration, alias, 10*i+metric)
		}
		messages = append(messages, sent{"g/" + map[string]string{"": "N", "/d": "D"}[device] + verb + "/n" + device, text, i})
	}
	for len(messages) < count {
		switch dice := random.IntN(30); {
		case len(messages) == 0 || rebirths && dice == 0:
			add("BIRTH", "")
			add("BIRTH", "/d")
		case dice == 1:
			add("BIRTH", "/d")
		default:
			add("DATA", []string{"", "/d"}[dice%2])
		}
	}
	return messages
}

// jumble swaps neighbours, and sends some messages twice, from the third on.
func jumble(random *rand.Rand, messages []sent) []sent {
	jumbled := slices.Clone(messages[:2])
	for chunk := range slices.Chunk(slices.Clone(messages[2:]), 5) {
		chunk = append(chunk, chunk[random.IntN(len(chunk))])
		random.Shuffle(len(chunk), func(i, j int) { chunk[i], chunk[j] = chunk[j], chunk[i] })
		jumbled = append(jumbled, chunk...)
	}
	return jumbled
}

func (r *rig) play(messages []sent) {
	for _, m := range messages {
		r.wait(100 * time.Millisecond)
		r.send(m.topic, m.text)
	}
	r.finish()
}

// finish disconnects, and checks what must hold after any messages.
func (r *rig) finish() {
	r.t.Helper()
	h := r.host
	if h.weight > h.config.MaxMetrics || h.units > h.config.MaxUnits {
		r.t.Fatalf("%d units weigh %d", h.units, h.weight)
	}
	h.Disconnect(r.now)
	if h.weight != 0 || h.heldBytes != 0 {
		r.t.Fatalf("a weight of %d and %d held bytes are left", h.weight, h.heldBytes)
	}
	for _, g := range r.gaps {
		if g.From.Before(r.start) || g.To.Before(g.From) || g.Scope == "" {
			r.t.Fatalf("the gap %+v", g)
		}
	}
	for _, e := range r.events {
		for _, reading := range e.Readings {
			if err := CheckAddress(reading.Address); err != nil || !utf8.ValidString(reading.Member) {
				r.t.Fatalf("the reading %+v: %v", reading, err)
			}
		}
	}
}

func eachSeed(t *testing.T, f func(t *testing.T, random *rand.Rand)) {
	for seed := range uint64(20) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { f(t, rand.New(rand.NewPCG(seed, 0))) })
	}
}

func TestReorderingAndCopiesChangeNothing(t *testing.T) {
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		messages := simulate(random, 300, false)
		straight, jumbled := newRig(t, defaults()), newRig(t, defaults())
		straight.play(messages)
		jumbled.play(jumble(random, messages))
		jumbled.expect(straight.log...)
		if len(straight.events) != len(messages) {
			t.Errorf("%d messages gave %d events", len(messages), len(straight.events))
		}
	})
}

func TestNoGoodValueIsEverCreditedToAnotherTag(t *testing.T) {
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		r := newRig(t, defaults())
		r.play(slices.DeleteFunc(jumble(random, simulate(random, 300, true)), func(sent) bool { return random.IntN(10) == 0 }))
		good := 0
		for _, e := range r.events {
			for _, reading := range e.Readings {
				if reading.Quality != tag.Good {
					continue
				}
				good++
				if metric := reading.Address[len(reading.Address)-1] - '0'; reading.Value.Int()%10 != int64(metric) {
					t.Fatalf("%s has the value %v", reading.Address, reading.Value)
				}
			}
		}
		if good == 0 {
			t.Error("no value was Good")
		}
	})
}

func TestEveryMessageIsDeliveredOrWithinAGap(t *testing.T) {
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		r := newRig(t, defaults())
		messages := simulate(random, 300, true)
		for i, m := range messages {
			r.wait(100 * time.Millisecond)
			// The last message before a node's birth can vanish without trace.
			traceless := i == 0 || i == len(messages)-1 || messages[i+1].topic == nbirth
			if traceless || random.IntN(15) > 0 {
				r.send(m.topic, m.text)
			}
		}
		r.finish()
		delivered := map[int64]bool{}
		for _, e := range r.events {
			delivered[e.Readings[0].Value.Int()/10] = true
		}
		for _, m := range messages {
			at := r.start.Add(time.Duration(m.index+1) * 100 * time.Millisecond)
			covers := func(g southbound.Gap) bool { return !at.Before(g.From) && !at.After(g.To) }
			if !delivered[int64(m.index)] && !slices.ContainsFunc(r.gaps, covers) {
				t.Fatalf("message %d, to %s, is in no gap", m.index, m.topic)
			}
		}
	})
}

// FuzzHost plays a script: each byte sends one of three payloads to one of the
// topics, lets time pass, or reconnects.
func FuzzHost(f *testing.F) {
	birth := prototest.Encode(`seq:0 timestamp:1 metrics{name:"bdSeq" long_value:1} metrics{name:"a" alias:1 datatype:Int8Array bytes_value:"ab"}` + definitions + motor)
	data := prototest.Encode(`seq:1 metrics{alias:1 bytes_value:"a"} metrics{alias:5 template_value{metrics{name:"rpm" int_value:1}}}`)
	early := prototest.Encode(`seq:3 metrics{alias:5 is_null:true} metrics{name:"a" dataset_value{columns:"c" types:Int8 rows{elements{}}}}`)
	random := rand.New(rand.NewPCG(3, 3))
	for range 50 {
		script := make([]byte, 100)
		for i := range script {
			script[i] = byte(random.Uint32())
		}
		f.Add(script, birth, data, early)
	}
	topics := []string{nbirth, ndata, "g/NDEATH/n", "g/DBIRTH/n/d", "g/DDATA/n/d", "g/DDEATH/n/d", "g/DBIRTH/n/e", "g/NBIRTH/m"}
	f.Fuzz(func(t *testing.T, script, a, b, c []byte) {
		config := defaults()
		config.MaxUnits, config.MaxMetrics, config.Addresses = 3, 40, []string{"g/n/d#a"}
		r := newRig(t, config)
		for _, step := range script[:min(len(script), 200)] {
			switch which := int(step / 8 % 4); {
			case which < 3:
				r.sendBytes(topics[step%8], slices.Clone([][]byte{a, b, c}[which]))
			case step%8 == 0:
				r.finish()
				r.host.Connect(r.now, r)
			default:
				r.wait(time.Duration(step%8) * time.Second)
			}
		}
		r.finish()
		if allowed := len(r.host.nodes) * int(1+r.now.Sub(r.start)/config.RebirthEvery); r.counts["rebirth_requests"] > allowed {
			t.Errorf("%d rebirth requests in %v", r.counts["rebirth_requests"], r.now.Sub(r.start))
		}
	})
}

// discard takes the effects of plain data.
type discard struct{ *rig }

func (discard) Emit(southbound.Event) {}

// BenchmarkData measures decoding and resolving, with 100 metrics to a message.
func BenchmarkData(b *testing.B) {
	const metrics = 100
	birth, data := "", "timestamp:1767225600000"
	for i := range metrics {
		birth += fmt.Sprintf(`metrics{name:"Line/Tag%d" alias:%[1]d datatype:Double double_value:0}`, i)
		data += fmt.Sprintf(" metrics{alias:%d timestamp:1767225600000 double_value:1.5}", i)
	}
	r := newRig(b, defaults())
	r.host.Connect(r.now, discard{r})
	r.send(nbirth, birth)
	m := Message{Topic: "spBv1.0/" + ndata, Payload: prototest.Encode(data)}
	b.ReportAllocs()
	for b.Loop() {
		r.host.Receive(r.now, m)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/metrics, "ns/reading")
}
