package kinesis

import (
	"bytes"
	"crypto/md5"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
)

// front is an HTTP proxy that adds what kinesalite lacks: logins, the clock,
// shard limits, failures and newer fields. With no kinesalite behind it, it
// accepts and forgets every record.
type front struct {
	*httptest.Server
	t        testing.TB
	upstream string

	mu sync.Mutex
	faults
	seen    tally
	buckets map[int]*bucket
}

// faults are what a test asks of a front.
type faults struct {
	key   string        // the access key that it accepts
	clock time.Duration // how far its clock is ahead
	delay time.Duration // of each answer
	// shards has it enforce the limits of so many equal shards, a power of two.
	shards int
	// summary is added to the description of a stream.
	summary map[string]any
	// call may answer a call itself, and then reports true.
	call func(w http.ResponseWriter, operation string, records []wireRecord) bool
	// record returns an error code for a record, or "".
	record func(wireRecord) string
}

// tally is what a front has seen of PutRecords.
type tally struct {
	calls, failed, throttled int
	records, bytes           int // accepted
}

type wireRecord struct {
	PartitionKey string
	Data         []byte
}

type wireResult struct {
	SequenceNumber string `json:",omitempty"`
	ShardID        string `json:"ShardId,omitempty"`
	ErrorCode      string `json:",omitempty"`
}

// bucket holds up to a second of a shard's limits.
type bucket struct {
	bytes, records float64
	at             time.Time
}

func newFront(t testing.TB, upstream string) *front {
	f := &front{t: t, upstream: upstream, faults: faults{key: dummyKey}, buckets: map[int]*bucket{}}
	f.Server = httptest.NewUnstartedServer(f)
	t.Cleanup(f.Close)
	return f
}

func startFront(t testing.TB, upstream string) *front {
	f := newFront(t, upstream)
	f.Start()
	return f
}

func (f *front) set(change func(*faults)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change(&f.faults)
}

func (f *front) tally() tally {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.seen
}

// options is the YAML for a sink that writes through the front, with the keys of the environment.
func (f *front) options(stream string, more ...string) string {
	return fmt.Sprintf("stream_name: %s\nregion: eu-west-1\nendpoint: %s\n%s", stream, f.URL, strings.Join(more, "\n"))
}

func refuse(w http.ResponseWriter, status int, code, text string) bool {
	w.WriteHeader(status)
	if code != "" {
		_ = json.NewEncoder(w).Encode(map[string]string{"__type": code, "message": text})
	}
	return true
}

func accessKey(r *http.Request) string {
	return strings.TrimPrefix(regexp.MustCompile(`Credential=\w+`).FindString(r.Header.Get("Authorization")), "Credential=")
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var call struct {
		StreamName string
		Records    []wireRecord `json:",omitempty"`
	}
	if json.NewDecoder(r.Body).Decode(&call) != nil {
		panic(http.ErrAbortHandler) // The link was cut.
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	time.Sleep(f.delay)
	now := time.Now().Add(f.clock)
	w.Header().Set("Date", now.UTC().Format(http.TimeFormat))
	w.Header().Set("Content-Type", "application/x-amz-json-1.1")
	signed, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
	_, operation, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	if operation == "PutRecords" {
		f.seen.calls++
	}
	switch {
	case accessKey(r) != f.key || now.Sub(signed).Abs() > 5*time.Minute:
		refuse(w, http.StatusBadRequest, "InvalidSignatureException", fmt.Sprint("The request was ", r.Header))
	case f.call != nil && f.call(w, operation, call.Records):
	case operation == "PutRecords":
		f.put(w, r, call.StreamName, call.Records)
	default:
		var answer struct{ StreamDescriptionSummary map[string]any }
		answer.StreamDescriptionSummary = map[string]any{"StreamStatus": "ACTIVE"}
		if f.upstream == "" || f.forward(w, r, call, &answer) {
			for name, value := range f.summary {
				answer.StreamDescriptionSummary[name] = value
			}
			_ = json.NewEncoder(w).Encode(answer)
		}
	}
}

func (f *front) put(w http.ResponseWriter, r *http.Request, stream string, records []wireRecord) {
	results, keys := make([]wireResult, len(records)), map[string]bool{}
	var passed []wireRecord
	var answer struct{ Records []wireResult }
	for i, record := range records {
		if keys[record.PartitionKey] || i == 500 {
			f.t.Errorf("record %d of a call has key %s, which is one too many", i, record.PartitionKey)
		}
		keys[record.PartitionKey] = true
		if f.record != nil {
			results[i].ErrorCode = f.record(record)
		}
		shard, size := shardOf(record.PartitionKey, f.shards), len(record.PartitionKey)+len(record.Data)
		switch {
		case results[i].ErrorCode != "":
			f.seen.failed++
		case f.shards > 0 && !f.admit(shard, size):
			results[i].ErrorCode = "ProvisionedThroughputExceededException"
			f.seen.throttled++
		default:
			passed, answer.Records = append(passed, record), append(answer.Records, wireResult{SequenceNumber: "1", ShardID: fmt.Sprint(shard)})
			f.seen.records, f.seen.bytes = f.seen.records+1, f.seen.bytes+size
		}
	}
	if f.upstream != "" && len(passed) > 0 && !f.forward(w, r, map[string]any{"StreamName": stream, "Records": passed}, &answer) {
		return
	}
	for i := range results {
		if results[i].ErrorCode == "" {
			results[i], answer.Records = answer.Records[0], answer.Records[1:]
		}
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"FailedRecordCount": len(records) - len(passed), "Records": results})
}

func shardOf(key string, shards int) int { return int(md5.Sum([]byte(key))[0]) * shards / 256 }

func (f *front) admit(shard, size int) bool {
	if f.buckets[shard] == nil {
		f.buckets[shard] = new(bucket)
	}
	b, now := f.buckets[shard], time.Now()
	idle := now.Sub(b.at).Seconds()
	*b = bucket{min(b.bytes+idle*(1<<20), 1<<20), min(b.records+idle*1000, 1000), now}
	if b.bytes < float64(size) || b.records < 1 {
		return false
	}
	b.bytes, b.records = b.bytes-float64(size), b.records-1
	return true
}

// forward asks kinesalite. If that refuses, it passes the refusal on and reports false.
func (f *front) forward(w http.ResponseWriter, r *http.Request, call, answer any) bool {
	body, _ := json.Marshal(call)
	request, _ := http.NewRequest(http.MethodPost, "http://"+f.upstream, bytes.NewReader(body))
	request.Header, request.Close = r.Header, true
	response, err := new(http.Transport).RoundTrip(request)
	if err != nil {
		return !refuse(w, http.StatusBadGateway, "", "")
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		w.WriteHeader(response.StatusCode)
		_, _ = io.Copy(w, response.Body)
		return false
	}
	return json.NewDecoder(response.Body).Decode(answer) == nil
}
