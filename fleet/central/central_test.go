package central

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/connectors/memory"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/tag"
)

// The site computes the same streams itself, and its last windows show that the
// workers' timers run on the site's time.
func TestWorkersGiveWhatTheGatewayWould(t *testing.T) {
	const streams = `streams:
  checked: {checks: [{max: 40}]}
  tens: {from: [checked], window: {type: tumbling, size: 2s}, lateness: 1s, aggregate: [avg, max, count]}
  peaks: {from: [tens], window: {type: tumbling, size: 4s}, lateness: 1s, aggregate: [max]}
  calc: {calculate: {power: volts * amps}}
  high: {pattern: {type: held, when: volts > 20, for: 1s}}
  ask: {query: ask.rq, per: reading}
`
	names := []string{"checked", "tens", "peaks", "calc", "high", "ask"}
	for _, by := range []string{"partition_by: site", "partition_by: asset, partitions: 3"} {
		t.Run(by, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			testenv.Must(t, os.WriteFile(filepath.Join(r.dir, "ask.rq"), []byte("CONSTRUCT { ?o :over ?v } { ?o sosa:hasSimpleResult ?v FILTER (?v > 55) }"), 0o600))
			r.work(r.tier(by, streams))

			var broker memory.Broker
			loader := loaderOf(t, r.dir, "north", streams+`sources: {plc: {type: memory, topic: in, time: /ts}}
rules: [{match: "in#/{oven}/{signal}", set: {name: "{oven}/{signal}", asset: "{oven}", property: "{signal}"}}]
sinks:
  hq: {type: central, url: "`+r.URL+`", tick: 200ms, batch: {wait: 50ms}}
  own: {type: memory, topic: out, from: [`+strings.Join(names, ", ")+"]}\n")
			loader.Connectors = broker.Connectors()
			loader.Connectors.Sinks = append(loader.Connectors.Sinks, Sink())
			g := must(pipeline.Open(must(loader.Load())(t), loader.Log))(t)
			g.Start()
			defer g.Close()
			for n := range 60 {
				payload := fmt.Sprintf(`{"ts": %d`, newYear.UnixMilli()+int64(n)*200)
				for oven := range 5 {
					payload += fmt.Sprintf(`, "oven%d": {"volts": %d, "amps": %d}`, oven, n, oven)
				}
				broker.Publish("in", []byte(payload+"}"))
			}

			// Statements are compared as sets, as the two cut their messages differently.
			own, theirs := map[string]bool{}, map[string]bool{}
			note := func(into map[string]bool, body []byte) {
				for _, q := range quadsOf(t, body) {
					into[fmt.Sprint(q)] = true
				}
			}
			defer func() {
				for q := range own {
					if !theirs[q] {
						t.Errorf("only the gateway has %s", q)
					}
				}
				for q := range theirs {
					if !own[q] {
						t.Errorf("only the workers have %s", q)
					}
				}
			}()
			last := "<https://plant.example/north/obs/peaks/tens/oven4/volts/count/max/" + fmt.Sprint(newYear.Add(12*time.Second).UnixNano())
			testenv.Eventually(t, "the same results, up to the last window", func() bool {
				expired, cancel := context.WithCancel(t.Context())
				cancel()
				for record, err := broker.Next(expired, "out"); err == nil; record, err = broker.Next(expired, "out") {
					note(own, record.Body)
				}
				if !slices.ContainsFunc(slices.Collect(maps.Keys(own)), func(q string) bool { return strings.Contains(q, last) }) {
					return false
				}
				for _, m := range r.results("taglift.out.north.>") {
					note(theirs, m.Data)
				}
				return maps.Equal(own, theirs)
			})
			for _, name := range names {
				if len(r.results("taglift.out.north.*."+name)) == 0 {
					t.Errorf("the stream %s has no results", name)
				}
			}
		})
	}
}

func TestABacklogGetsItsWindowsAndHoldsNoOtherSiteUp(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	tier := r.tier("", strings.Replace(minutes, "1m", "5m", 1))
	away, live := r.site("away"), r.site("live")
	stop := r.work(tier)
	away.send(0, 45, 10*time.Second) // It is cut off in the middle of its second window.
	r.waitValues("taglift.out.away.>", sums(1, 30))
	stop()

	// Three days come at once, and are ahead of the other site's readings in the stream.
	const windows = 3 * 24 * 12
	for n := 45; n < windows*30; n += 1000 {
		away.send(n, min(n+1000, windows*30), 10*time.Second)
	}
	testenv.Must(t, away.sink.mark(t.Context(), newYear.Add(73*time.Hour).UnixNano()))
	live.send(0, 65, 10*time.Second)
	r.work(tier)
	r.waitValues("taglift.out.live.>", sums(2, 30))
	r.waitStatus(tier, "the backlog", func(s Status) bool { return s.Partitions[0].Results >= windows })
	r.waitValues("taglift.out.away.>", sums(windows, 30))
	if backlog, other := r.results("taglift.out.away.>"), r.results("taglift.out.live.>"); other[len(other)-1].Sequence > backlog[len(backlog)-1].Sequence {
		t.Error("the other site's results waited for the whole backlog")
	}
}

// spellOf has a worker of its own take a partition, as if no other were alive.
func (r *rig) spellOf(tier *Tier, site string) *partition {
	s := &session{Worker: tier.NewWorker(), hub: must(tier.connect(r.t.Context(), false))(r.t)}
	r.t.Cleanup(s.link.Close)
	s.alive.Store(new([]string))
	return must(s.takeOver(r.t.Context(), r.t.Context(), partitionID{site, 0}))(r.t)
}

// takeNext gives a partition one packet.
func (p *partition) takeNext(t *testing.T) error {
	return p.take(t.Context(), must(p.consumer.Next())(t))
}

func TestAWorkerThatWasPausedCanWriteNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	tier, north := r.tier("", minutes), r.site("north")
	north.send(0, 70, time.Second)
	north.send(70, 130, time.Second)
	paused := r.spellOf(tier, "north")
	testenv.Must(t, paused.takeNext(t))
	halfway := must(paused.readOutput(t.Context(), paused.id))(t) // as one that was paused while it took over

	successor := r.spellOf(tier, "north") // It has written no result yet.
	for what, err := range map[string]error{"a result": paused.takeNext(t), "a checkpoint": paused.save(t.Context()), "a fence": halfway.fence(t.Context())} {
		if !errors.Is(err, errTaken) {
			t.Errorf("%s: got %v", what, err)
		}
	}
	r.waitValues("taglift.out.north.>", sums(1, 60))
	testenv.Must(t, errors.Join(successor.takeNext(t), successor.takeNext(t)))
	r.waitValues("taglift.out.north.>", sums(2, 60))
}

func TestAnEditKeepsOpenWindowsAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	before, north := r.tier("", minutes), r.site("north")
	north.send(0, 90, time.Second)
	testenv.Must(t, r.spellOf(before, "north").takeNext(t)) // It dies without a checkpoint.

	north.send(90, 130, time.Second)
	after := r.spellOf(r.tier("", strings.Replace(minutes, "[sum]", "[count, sum]", 1)), "north")
	testenv.Must(t, errors.Join(after.takeNext(t), after.takeNext(t)))
	r.waitValues("taglift.out.north.>", "1770 60 5370")
}

func TestWindowsBesideLostMessagesAreUncertain(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	tier, north := r.tier("", minutes), r.site("north")
	north.send(0, 90, time.Second)
	north.next.Offset += 60
	north.send(150, 250, time.Second)
	r.work(tier)
	r.waitValues("taglift.out.north.>", "1770 2235 4935 12570")
	if got := r.objects("taglift.out.north.>", "resultQuality"); got != "urn:taglift:Good urn:taglift:Uncertain urn:taglift:Uncertain urn:taglift:Good" {
		t.Errorf("got %s", got)
	}
}

func TestASiteThatTurnsToAnotherStreamRepeatsNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	tier, north := r.tier("", minutes), r.site("north")
	north.send(0, 90, time.Second)
	north.next = message.ID{Site: "north", Stream: "merged", Epoch: 1}
	north.send(0, 150, time.Second)
	north.next = message.ID{Site: "north", Stream: "plant", Epoch: 1}
	north.send(0, 190, time.Second)
	r.work(tier)
	r.waitValues("taglift.out.north.>", sums(3, 60))
	if s := r.waitStatus(tier, "a checkpoint", func(s Status) bool { return s.Partitions[0].Readings >= 190 }); s.Partitions[0].Readings != 190 || s.Problems() != nil {
		t.Errorf("got %+v", s)
	}
}

func TestStatusShowsTwinsAndABacklog(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	tier, north, twin := r.tier("", minutes), r.site("north"), r.site("north")
	twin.next.Epoch = 2
	north.send(0, 10, time.Second)
	twin.send(0, 10, time.Second)
	north.send(10, 20, time.Second)
	stop := r.work(tier)
	s := r.waitStatus(tier, "a checkpoint", func(s Status) bool { return s.Partitions[0].Readings == 30 })
	if !strings.Contains(fmt.Sprint(s.Problems()), "two gateways send") || s.Partitions[0].Behind != 0 {
		t.Errorf("got %+v", s)
	}
	stop()
	north.send(20, 30, time.Second)
	r.waitStatus(tier, "the backlog", func(s Status) bool { return s.Partitions[0].Behind > 0 })
}

func TestBadInputAndLargeResultsStopNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	tier, north := r.tier("", "streams: {all: {from: [plant]}}\n"), r.site("north")
	for _, subject := range []string{"taglift.in.north.0", "taglift.in.north.7", "taglift.in.north.x"} {
		must(r.JS.Publish(t.Context(), subject, []byte("<a> <b> <c> .")))(t)
	}
	north.next.Site = "spare" // A box may have stored messages before it got the site's ID.
	north.send(0, 1, time.Second)
	north.next.Site = "north"
	north.send(1, 2, time.Second)
	north.next.Offset += 5

	// Three texts that are too large for one message together, and one that is alone.
	m := &message.Message{ID: north.next, Received: newYear.Add(time.Minute).UnixNano()}
	for i, size := range []int{400 << 10, 400 << 10, 2 << 20, 400 << 10} {
		m.Readings = append(m.Readings, message.Reading{Series: north.series, Time: m.Received, Index: uint16(i), Value: tag.String(strings.Repeat("x", size))})
	}
	north.sink.Send(t.Context(), []northbound.Record{{Body: north.encode([]*message.Message{m})}})
	r.work(tier)
	s := r.waitStatus(tier, "all of it", func(s Status) bool { return s.Partitions[0].Readings == 6 })
	if p := s.Partitions[0]; len(s.Partitions) != 1 || p.Faults != 3 || p.Missed != 5 || !strings.Contains(p.LastFault, "max_payload") || len(s.Problems()) != 1 {
		t.Errorf("got %+v", s)
	}
	r.waitValues("taglift.out.north.>", "0 1"+strings.Repeat(" "+strings.Repeat("x", 400<<10), 3))
}

func TestAVersion1CheckpointStillOpens(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	tier, north := r.tier("", minutes), r.site("north")
	// It was saved after the readings 0 to 89.
	must(r.JS.Publish(t.Context(), "taglift.checkpoint.north.0", must(os.ReadFile("testdata/checkpoint-v1.zst"))(t)))(t)
	claims := must(r.JS.KeyValue(t.Context(), "TAGLIFT_PARTITIONS"))(t)
	must(claims.PutString(t.Context(), "north.0", `{"version": 1, "owner": "gone", "chunks": [1], "readings": 90}`))(t)
	north.next.Offset = 80
	north.send(80, 130, time.Second)
	r.work(tier)
	r.waitStatus(tier, "the new readings", func(s Status) bool { return s.Partitions[0].Readings == 130 })
	r.waitValues("taglift.out.north.>", "5370")
}

func TestMistakesInTheFiles(t *testing.T) {
	const url = "url: nats://127.0.0.1:4222"
	for text, wanted := range map[string][]string{
		"central: {lease: 1ms, name: HQ, partitions: 4}\n" + minutes:                {":3: central.url: is required", "central.lease: must be", "central.name: must be", "central.partitions: goes with"},
		"central: {" + url + ", partition_by: assets, replica: 3}\n" + minutes:      {`did you mean "asset"`, `unknown key "replica"`},
		"central: {" + url + "}\n":                                                  {"at least one stream"},
		"central: {" + url + "}\nsinks: {}\nstreams: {a: {from: [b]}, plant: {}}\n": {"sinks: a worker has none", `nothing writes a stream "b"`, "no stream can write it"},
		"central: {" + url + ", partition_by: asset}\nstreams: {a: {window: {type: tumbling, size: 1m}, aggregate: [sum], group_by: property}}\n": {":4: streams.a.group_by: brings several assets"},
		"sources: {}\nsinks: {hq: {type: central, " + url + ", from: [a, b], format: jelly, drain: live_first}}\n":                                {"takes one stream", "format: does not apply", "must be in_order"},
	} {
		_, err := Load(loaderOf(t, t.TempDir(), "hq", text))
		for _, want := range wanted {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%swant %q in:\n%v", text, want, err)
			}
		}
	}
}
