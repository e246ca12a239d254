package kinesis

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"

	"github.com/taglift/taglift/internal/sinktest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
)

// watchful makes sinks that soon notice a change while they are idle.
func watchful() northbound.Connector { return connector(200 * time.Millisecond) }

func TestSuite(t *testing.T) {
	for name, options := range map[string]string{
		"plain":            "",
		"batches and keys": "partition_key: '{asset}'\nbatch: {max_messages: 20, compression: zstd}",
	} {
		t.Run(name, func(t *testing.T) {
			k := startKinesalite(t)
			sinktest.Suite(t, watchful(), sinktest.Peer{
				Addr: startFront(t, k.addr).Listener.Addr().String(), MaxMessage: usualLimit, Restart: k.restart,
				Destination: func(t *testing.T) sinktest.Destination {
					stream := k.create(t, 2)
					with := func(key, secret string) func(string) string {
						return func(addr string) string {
							return fmt.Sprintf("stream_name: %s\nregion: eu-west-1\nendpoint: http://%s\n"+
								"access_key_id: %s\nsecret_access_key: %[4]s\nsession_token: %[4]s\n%s", stream, addr, key, secret, options)
						}
					}
					return sinktest.Destination{
						Options: with(dummyKey, dummySecret), WrongLogin: with("OTHERKEY", sinktest.WrongSecret),
						Received: func() []northbound.Record { return k.received(t, stream) },
					}
				},
			})
		})
	}
}

// rig is a new stream behind a front, and a feed for it.
type rig struct {
	*front
	k      *kinesalite
	stream string
	plant  *sinktest.Plant
	feed   *sinktest.Feed
}

func newRig(t testing.TB, k *kinesalite, shards int) *rig {
	return &rig{startFront(t, k.addr), k, k.create(t, shards), sinktest.NewPlant(t), sinktest.NewFeed(sinktest.Site, "plant")}
}

// store appends n messages, from so many assets in turn.
func (r *rig) store(n, assets int) {
	series := make([]*message.Series, assets)
	for i := range series {
		series[i] = r.plant.Series(fmt.Sprint("machine", i), "temp", "")
	}
	for i := range n {
		r.feed.Append(r.plant.Message(series[i%assets]))
	}
}

func (r *rig) start(options ...string) *sinktest.Run {
	return sinktest.Start(r.t, watchful(), r.options(r.stream, options...), r.feed)
}

// verify checks that the stream holds the messages once each, and in order.
func (r *rig) verify(messages []message.Message) {
	r.t.Helper()
	sinktest.Check(r.t, sinktest.Decode(r.t, r.k.received(r.t, r.stream)), sinktest.Numbers(messages...), true)
}

func (r *rig) records() []types.Record { return slices.Concat(r.k.read(r.t, r.stream)...) }

func TestOrderPerKeyThroughPartialFailures(t *testing.T) {
	t.Parallel()
	k := startKinesalite(t)
	for name, options := range map[string]string{
		"packed":   "max_in_flight: 40",
		"unpacked": "pack: false",
		"batches":  "batch: 3\nmax_in_flight: 30",
		"gzip":     "batch: {max_messages: 3, compression: gzip}\nmax_in_flight: 30",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, random := newRig(t, k, 4), rand.New(rand.NewPCG(1, 2))
			codes := append(make([]string, 18), "InternalFailure", "ProvisionedThroughputExceededException")
			r.set(func(f *faults) { f.record = func(wireRecord) string { return codes[random.IntN(len(codes))] } })
			r.store(400, 12)
			r.start("partition_key: '{asset}'", options).WaitDrained()
			r.verify(r.feed.Messages())
			if seen := r.tally(); seen.failed == 0 {
				t.Errorf("no record failed: %+v", seen)
			}
			if slices.ContainsFunc(k.read(t, r.stream), func(shard []types.Record) bool { return len(shard) == 0 }) {
				t.Error("a shard got no record")
			}
		})
	}
}

func TestPacking(t *testing.T) {
	t.Parallel()
	k := startKinesalite(t)
	for _, c := range []struct {
		options     string
		least, most int // records, for 200 messages and their context
	}{
		{"", 1, 20},
		{"pack: false", 201, 201},
		{"batch: 2", 1, 20},
		{"batch: {max_messages: 2, compression: zstd}", 1, 20},
		{"batch: 2\npack: false", 100, 100},
	} {
		t.Run(c.options, func(t *testing.T) {
			r := newRig(t, k, 1)
			r.store(200, 1)
			r.start(c.options).WaitDrained()
			r.verify(r.feed.Messages())
			records := r.records()
			if len(records) < c.least || len(records) > c.most || *records[0].PartitionKey != "test/plant" {
				t.Errorf("there are %d records under %s, want %d to %d", len(records), *records[0].PartitionKey, c.least, c.most)
			}
		})
	}
}

// The example in the manual, with the independent parser N3.js, reads what the sink writes.
func TestTheManualsConsumer(t *testing.T) {
	t.Parallel()
	k, script := startKinesalite(t), filepath.Join(t.TempDir(), "consumer.js")
	manual, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "kinesis.md"))
	check(t, err)
	example := regexp.MustCompile("(?s)```js\n(.*?)```").FindSubmatch(manual)[1]
	check(t, os.WriteFile(script, append(example, `
		for (const text of JSON.parse(require('fs').readFileSync(0))) {
			const data = Buffer.from(text, 'base64');
			if (text.startsWith('IyB')) new N3.Parser().parse(data.toString()); // A plain record is one document too.
			for (const {id, quads} of messages(data)) console.log(id, quads.length);
		}`...), 0o600))
	for _, options := range []string{"", "format: nquads", "batch: 4", "format: ntriples\nbatch: {max_messages: 4, compression: gzip}"} {
		t.Run(options, func(t *testing.T) {
			r := newRig(t, k, 1)
			r.feed.Append(r.plant.Messages(20, r.plant.Series("oven", "temp", "a label\n# urn:taglift:msg:false\nMESSAGE\n"))...)
			r.start(options).WaitDrained()
			var data [][]byte
			for _, record := range r.records() {
				data = append(data, record.Data)
			}
			input, _ := json.Marshal(data)
			node := testenv.Node(t, script)
			node.Stdin = bytes.NewReader(input)
			output, err := node.CombinedOutput()
			want := `urn:taglift:context:\S+ 1\n`
			for _, m := range r.feed.Messages() {
				want += m.ID.String() + " 2\n"
			}
			if err != nil || !matches(want, string(output)) {
				t.Errorf("the consumer ended with %v, and printed:\n%s", err, output)
			}
		})
	}
}

func TestStaysWithinAShardsLimits(t *testing.T) {
	t.Parallel()
	k := startKinesalite(t)
	t.Run("bytes", func(t *testing.T) {
		r := newRig(t, k, 1)
		r.set(func(f *faults) { f.shards = 1 })
		series := r.plant.Series("oven", "temp", "")
		for range 300 {
			r.feed.Append(r.plant.Bulky(10_000, series))
		}
		r.start().WaitDrained()
		if r.verify(r.feed.Messages()); r.tally().throttled > 0 {
			t.Errorf("the sink was throttled: %+v", r.tally())
		}
	})
	t.Run("records", func(t *testing.T) {
		f := startFront(t, "")
		f.set(func(f *faults) { f.shards = 1 })
		s, records := open(t, f.options("plant")), make([]northbound.Record, 2500)
		for range 2 { // first with keys whose shard is not known
			for i := range records {
				records[i] = northbound.Record{ID: "id", Key: fmt.Sprint(i)}
			}
			for left := records; len(left) > 0; {
				left = left[strings.Count(verdicts(s.Send(t.Context(), left)), "A"):]
			}
		}
		if seen := f.tally(); seen.throttled > 0 || seen.records != 5000 {
			t.Errorf("the front saw %+v", seen)
		}
	})
}

func TestThrottlingIsShownAndOutlasted(t *testing.T) {
	t.Parallel()
	r := newRig(t, startKinesalite(t), 1)
	r.set(func(f *faults) {
		f.record = func(wireRecord) string { return "ProvisionedThroughputExceededException" }
	})
	r.store(100, 1)
	run := r.start()
	run.Wait("throttling", func(s northbound.Status) bool { return s.Up && strings.Contains(s.Error, "add shards") })
	r.set(func(f *faults) { f.record = nil })
	run.WaitDrained()
	r.verify(r.feed.Messages())
}

func TestAnInvalidMessageIsFoundInARefusedCall(t *testing.T) {
	t.Parallel()
	r := newRig(t, startKinesalite(t), 2)
	r.store(200, 5)
	all := r.feed.Messages()
	r.set(func(f *faults) {
		f.call = func(w http.ResponseWriter, _ string, records []wireRecord) bool {
			return slices.ContainsFunc(records, func(r wireRecord) bool { return bytes.Contains(r.Data, []byte(all[77].ID.String()+"\n")) }) &&
				refuse(w, http.StatusBadRequest, "ValidationException", "no")
		}
	})
	run := r.start("partition_key: '{asset}'")
	run.WaitDrained()
	run.CheckBooks("plant", northbound.Books{Stored: 200, Delivered: 199, DeadLettered: 1})
	r.verify(slices.Delete(slices.Clone(all), 77, 78))
}

func TestALongKeyLosesNothing(t *testing.T) {
	t.Parallel()
	r, long := newRig(t, startKinesalite(t), 2), strings.Repeat("炉", 100)
	r.feed.Append(r.plant.Messages(10, r.plant.Series(long+"1", "temp", ""), r.plant.Series(long+"2", "temp", ""))...)
	r.start("partition_key: 'é{asset}'").WaitDrained()
	r.verify(r.feed.Messages())
	keys := map[string]bool{}
	for _, record := range r.records() {
		keys[*record.PartitionKey] = true
	}
	if len(keys) != 2 {
		t.Errorf("the keys are %v, want two", keys)
	}
}

func TestResharding(t *testing.T) {
	t.Parallel()
	r := newRig(t, startKinesalite(t), 1)
	r.store(100, 8)
	run := r.start("partition_key: '{asset}'")
	run.WaitDrained()
	_, err := r.k.client.SplitShard(t.Context(), &kinesis.SplitShardInput{
		StreamName: &r.stream, ShardToSplit: aws.String("shardId-000000000000"),
		NewStartingHashKey: aws.String(new(big.Int).Lsh(big.NewInt(1), 127).String()),
	})
	check(t, err)
	r.k.await(t, r.stream, types.StreamStatusActive)
	r.store(100, 8)
	run.WaitDrained()
	r.verify(r.feed.Messages())
}

func TestAStreamThatIsMadeAgainGetsTheContext(t *testing.T) {
	t.Parallel()
	r := newRig(t, startKinesalite(t), 1)
	r.store(10, 2)
	run := r.start()
	run.WaitDrained()
	_, err := r.k.client.DeleteStream(t.Context(), &kinesis.DeleteStreamInput{StreamName: &r.stream})
	check(t, err)
	run.Wait("a pause", func(s northbound.Status) bool { return s.Paused && strings.Contains(s.Error, "create the stream") })
	r.store(10, 2)
	// kinesalite keeps the time of creation in whole seconds.
	second := time.Now().Unix()
	testenv.Eventually(t, "the next second", func() bool { return time.Now().Unix() > second })
	r.k.createNamed(t, r.stream, 1)
	run.WaitDrained()
	r.verify(r.feed.Messages()[10:])
}

func TestAStreamThatIgnoresKeys(t *testing.T) {
	t.Parallel()
	r := newRig(t, startKinesalite(t), 2)
	run := r.start()
	run.WaitDrained()
	r.set(func(f *faults) { f.summary = map[string]any{"RecordDistributionStrategy": "AUTO"} })
	if status := run.WaitPaused(); !strings.Contains(status.Error, "allow_unordered") {
		t.Errorf("the cause is given as %q", status.Error)
	}
	run.Stop()
	r.store(50, 1)
	r.start("allow_unordered: true").WaitDrained()
	r.verify(r.feed.Messages())
}

// BenchmarkDrain empties a backlog into shards with their limits, 50 ms away.
func BenchmarkDrain(b *testing.B) {
	k := startKinesalite(b)
	for _, c := range []struct {
		name, options    string
		shards, messages int
	}{
		{"default", "", 1, 12_000},
		{"unpacked", "pack: false", 1, 100},
		{"batch", "batch: 100", 1, 12_000},
		{"zstd", "batch: {compression: zstd}", 1, 200_000},
		{"4 shards", "partition_key: '{asset}'\nmax_in_flight: 2048", 4, 48_000},
	} {
		b.Run(c.name, func(b *testing.B) {
			var bytes, throttled int
			for range b.N {
				b.StopTimer()
				r := newRig(b, k, c.shards)
				r.set(func(f *faults) { f.shards, f.delay = c.shards, 50*time.Millisecond })
				var machines [][]*message.Series
				for _, asset := range assetsOnEachShard(c.shards) {
					machines = append(machines, []*message.Series{
						r.plant.Series(asset, "a", ""), r.plant.Series(asset, "b", ""), r.plant.Series(asset, "c", ""), r.plant.Series(asset, "d", ""),
					})
				}
				for i := range c.messages {
					r.feed.Append(r.plant.Message(machines[i%len(machines)]...))
				}
				b.StartTimer()
				run := sinktest.Start(b, Connector(), r.options(r.stream, c.options), r.feed)
				run.WaitDrained()
				run.Stop()
				bytes, throttled = bytes+r.tally().bytes, throttled+r.tally().throttled
			}
			b.ReportMetric(float64(bytes)/1e6/b.Elapsed().Seconds(), "MB/s")
			b.ReportMetric(float64(b.N*c.messages)/b.Elapsed().Seconds(), "messages/s")
			b.ReportMetric(float64(throttled), "throttled")
		})
	}
}

func assetsOnEachShard(shards int) []string {
	assets := make([]string, shards)
	for i := 0; slices.Contains(assets, ""); i++ {
		name := fmt.Sprint("machine", i)
		assets[shardOf(name, shards)] = name
	}
	return assets
}
