package kinesis

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/taglift/taglift/internal/sinktest"
	"github.com/taglift/taglift/northbound"
)

func tryOpen(t *testing.T, options string) (northbound.Sink, error) {
	t.Helper()
	s, _, err := sinktest.New(t, connector(time.Hour), options)
	check(t, err)
	if _, err = s.Open(t.Context()); err == nil {
		t.Cleanup(func() { s.Close() })
	}
	return s, err
}

func open(t *testing.T, options string) northbound.Sink {
	t.Helper()
	s, err := tryOpen(t, options)
	check(t, err)
	return s
}

// keyed returns a record for each letter, which is its key.
func keyed(keys string) (records []northbound.Record) {
	for i, key := range keys {
		records = append(records, northbound.Record{ID: fmt.Sprint("urn:test:", i), Key: string(key), Body: []byte("<s> <p> <o> .\n")})
	}
	return records
}

// verdicts has a letter for each outcome: Unknown, Accepted, Retry, bad Message
// or bad Configuration, and "-" for a record that was held back.
func verdicts(outcomes []northbound.Outcome) string {
	var letters []byte
	for _, o := range outcomes {
		if o.Verdict == northbound.Retry && o.Err == nil {
			letters = append(letters, '-')
		} else {
			letters = append(letters, "UARMC"[o.Verdict])
		}
	}
	return string(letters)
}

func TestFailuresOfACall(t *testing.T) {
	t.Setenv("AWS_MAX_ATTEMPTS", "5")
	refusing := func(status int, code string) func(http.ResponseWriter) {
		return func(w http.ResponseWriter) { refuse(w, status, code, "because") }
	}
	saying := func(text string) func(http.ResponseWriter) {
		return func(w http.ResponseWriter) { fmt.Fprint(w, text) }
	}
	for _, c := range []struct {
		answer        func(http.ResponseWriter)
		verdict, text string
	}{
		{refusing(400, "ProvisionedThroughputExceededException"), "R", "add shards"},
		{refusing(400, "KMSThrottlingException"), "R", "throttled"},
		{refusing(400, "LimitExceededException"), "R", "throttled"},
		{refusing(500, "InternalFailureException"), "R", "InternalFailureException: because"},
		{refusing(503, ""), "R", "503"},
		{refusing(429, ""), "R", "throttled"},
		{refusing(400, "ResourceNotFoundException"), "C", "stream_name"},
		{refusing(400, "AccessDeniedException"), "C", "permission"},
		{refusing(400, "KMSDisabledException"), "C", "KMS key"},
		{refusing(400, "KMSAccessDeniedException"), "C", "KMS key"},
		{refusing(400, "ExpiredTokenException"), "C", "expired"},
		{refusing(400, "UnrecognizedClientException"), "C", "login was refused"},
		{refusing(307, ""), "C", "check the endpoint"},
		{refusing(400, "ValidationException"), "M", "because"},
		{refusing(413, ""), "M", "too large"},
		{saying(`<html>Welcome, guest</html>`), "U", "cannot be read"},
		{saying(`{"Records": []}`), "U", "0 records of 1"},
		{saying(`{"Records": [{}]}`), "U", "sequence number"},
		{saying(`{"Records": [{"SequenceNumber": "` + strings.Repeat("1", maxAnswer) + `"}]}`), "U", "too large"},
		{saying(`{"Records": [{"ErrorCode": "InternalFailure"}]}`), "R", "InternalFailure"},
		{saying(`{"Records": [{"ErrorCode": "KMSNotFoundException"}]}`), "C", "KMS key"},
		{func(http.ResponseWriter) { panic(http.ErrAbortHandler) }, "U", "connection failed"},
	} {
		f := startFront(t, "")
		s := open(t, f.options("plant"))
		f.set(func(f *faults) {
			f.call = func(w http.ResponseWriter, _ string, _ []wireRecord) bool { c.answer(w); return true }
		})
		outcomes := s.Send(t.Context(), keyed("a"))
		if got := verdicts(outcomes); got != c.verdict || !strings.Contains(fmt.Sprint(outcomes[0].Err), c.text) {
			t.Errorf("got %s with %v, want %s with %q", got, outcomes[0].Err, c.verdict, c.text)
		}
		if calls := f.tally().calls; calls != 1 {
			t.Errorf("%q took %d calls", c.text, calls)
		}
	}
}

func TestAFailedRecordHoldsBackItsKey(t *testing.T) {
	f := startFront(t, "")
	f.set(func(f *faults) {
		f.record = func(r wireRecord) string { return map[string]string{"b": "InternalFailure"}[r.PartitionKey] }
	})
	for options, want := range map[string]string{"pack: true": "ARAR", "pack: false": "AR--"} {
		if got := verdicts(open(t, f.options("plant", options)).Send(t.Context(), keyed("abab"))); got != want {
			t.Errorf("with %s the verdicts are %s, want %s", options, got, want)
		}
	}
}

func TestTheSizeIsCheckedBeforeSending(t *testing.T) {
	k := startKinesalite(t)
	f, stream, records := startFront(t, k.addr), k.create(t, 1), keyed("aab")
	largest := usualLimit - len("a# urn:test:0\n")
	records[0].Body = make([]byte, largest+1)
	outcomes := open(t, f.options(stream)).Send(t.Context(), records)
	if got := verdicts(outcomes); got != "M-A" || !errors.Is(outcomes[0].Err, northbound.ErrTooLarge) || f.tally().calls != 1 {
		t.Errorf("got %v in %d calls", outcomes, f.tally().calls)
	}
	records[0].Body = records[0].Body[:largest]
	if got := verdicts(open(t, f.options(stream)).Send(t.Context(), records[:1])); got != "A" {
		t.Errorf("the largest record got %s", got)
	}
}

func TestAStreamWithARaisedLimit(t *testing.T) {
	f, records := startFront(t, ""), keyed("aa")
	f.set(func(f *faults) { f.summary = map[string]any{"MaxRecordSizeInKiB": 10240} })
	records[0].Body = make([]byte, 9<<20)
	s := open(t, f.options("plant"))
	if got := verdicts(s.Send(t.Context(), records[:1])); got != "A" {
		t.Errorf("a large record got %s", got)
	}
	s.(*sink).pace.shardOf("a").due = time.Now().Add(time.Hour)
	if outcomes := s.Send(t.Context(), records[1:]); !errors.Is(outcomes[0].Err, errPaced) || f.tally().calls != 1 {
		t.Errorf("a record for a shard in debt got %v", outcomes)
	}
}

func TestAServerThatRefusesEverythingPausesTheSink(t *testing.T) {
	f := startFront(t, "")
	f.set(func(f *faults) {
		f.call = func(w http.ResponseWriter, operation string, _ []wireRecord) bool {
			return operation == "PutRecords" && refuse(w, http.StatusBadRequest, "InvalidArgumentException", "no")
		}
	})
	s := open(t, f.options("plant"))
	var got string
	for range mostCondemned + 2 {
		got += verdicts(s.Send(t.Context(), keyed("a")))
	}
	f.set(func(f *faults) { f.call = nil })
	if got += verdicts(s.Send(t.Context(), keyed("a"))); got != strings.Repeat("M", mostCondemned)+"CCA" {
		t.Errorf("the verdicts are %s", got)
	}
}

func TestABusyDescriptionStopsNoRecord(t *testing.T) {
	f := startFront(t, "")
	s := open(t, f.options("plant"))
	s.(*sink).checkEvery = 0
	f.set(func(f *faults) {
		f.call = func(w http.ResponseWriter, operation string, _ []wireRecord) bool {
			return operation != "PutRecords" && refuse(w, http.StatusBadRequest, "LimitExceededException", "")
		}
	})
	if got := verdicts(s.Send(t.Context(), keyed("a"))); got != "A" {
		t.Errorf("the verdict is %s", got)
	}
	f.set(func(f *faults) { f.call, f.summary = nil, map[string]any{"RecordDistributionStrategy": "AUTO"} })
	if got := verdicts(s.Send(t.Context(), keyed("a"))); got != "C" {
		t.Errorf("once the stream ignores keys, the verdict is %s", got)
	}
}

func TestBlankNodesOfTwoMessagesNeverShareADocument(t *testing.T) {
	records := keyed("aaaa")
	records[1].Body, records[3].Body = []byte("_:b <p> 1 .\n"), []byte("_:b <p> 3 .\n")
	data, n := new(joiner).join(records, usualLimit)
	if want := "# urn:test:0\n<s> <p> <o> .\n# urn:test:1\n_:b <p> 1 .\n# urn:test:2\n<s> <p> <o> .\n"; n != 3 || string(data) != want {
		t.Errorf("%d records gave:\n%s", n, data)
	}
}

func TestJoinedBatchesAreOneFrameOfOneLog(t *testing.T) {
	j, records := newJoiner(northbound.Settings{Batch: &northbound.Batch{Compression: "gzip"}}), keyed("aa")
	const start, entry = "VERSION \"1.2-messages\"\n", "# urn:test\n_:b <p> <o> .\nMESSAGE\n"
	body, err := j.codec.encode([]byte(start + entry))
	check(t, err)
	records[0].Body, records[1].Body = body, body
	data, n := j.join(records, usualLimit)
	r, err := gzip.NewReader(bytes.NewReader(data))
	check(t, err)
	r.Multistream(false)
	if text, err := io.ReadAll(r); err != nil || n != 2 || string(text) != start+entry+entry {
		t.Errorf("%d batches gave %q, %v", n, text, err)
	}
}

func TestPace(t *testing.T) {
	p, now := newPace(), time.Now()
	wait := func(key string, want time.Duration) {
		t.Helper()
		if got := p.shardOf(key).due.Sub(now).Round(time.Millisecond); got != want {
			t.Errorf("key %s waits %v, want %v", key, got, want)
		}
	}
	p.accepted("a", "first", now, 500_000)
	p.accepted("b", "first", now, 10)
	p.accepted("c", "second", now, 100_000)
	wait("a", 501*time.Millisecond)
	wait("c", 100*time.Millisecond)
	p.accepted("b", "third", now, 20_000) // after a split
	wait("b", 20*time.Millisecond)

	shard := p.shardOf("a")
	for range 10 {
		shard.throttled(now)
	}
	if room := shard.room(time.Second); room != shardBytes/16 {
		t.Errorf("a throttled shard gets %d bytes a second", room)
	}
	for range 20 {
		shard.charge(now, shard.room(turn))
	}
	if room := shard.room(time.Second); room != shardBytes {
		t.Errorf("after ten good seconds it gets %d", room)
	}

	p, now = newPace(), now.Add(time.Hour)
	p.pool(4)
	p.accepted("a", "first", now, 1_000_000)
	wait("any", 250*time.Millisecond)
}
