package kinesis

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/northbound"
)

const dummyKey, dummySecret = testenv.AWSKey, testenv.AWSSecret

func TestMain(m *testing.M) { os.Exit(testenv.WithoutAWS(m)) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// kinesalite is an independent stand-in for Kinesis, which keeps its streams on disk.
type kinesalite struct {
	t       testing.TB
	addr    string
	dir     string
	process *testenv.Process
	client  *kinesis.Client
	streams atomic.Int32
}

func startKinesalite(t testing.TB) *kinesalite {
	k := &kinesalite{t: t, addr: testenv.FreeAddr(t), dir: t.TempDir()}
	k.client = kinesis.New(kinesis.Options{
		Region: "eu-west-1", BaseEndpoint: aws.String("http://" + k.addr), Retryer: aws.NopRetryer{},
		Credentials: credentials.NewStaticCredentialsProvider(dummyKey, dummySecret, ""),
		HTTPClient:  &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
	})
	k.start()
	return k
}

func (k *kinesalite) start() {
	k.process = testenv.StartKinesalite(k.t, k.addr, k.dir)
}

func (k *kinesalite) restart(*testing.T) {
	k.process.Kill()
	k.start()
}

// create makes a stream with a new name.
func (k *kinesalite) create(t testing.TB, shards int) string {
	name := fmt.Sprint("stream", k.streams.Add(1))
	k.createNamed(t, name, shards)
	return name
}

func (k *kinesalite) createNamed(t testing.TB, name string, shards int) {
	_, err := k.client.CreateStream(t.Context(), &kinesis.CreateStreamInput{StreamName: &name, ShardCount: aws.Int32(int32(shards))})
	check(t, err)
	k.await(t, name, types.StreamStatusActive)
}

// await waits for a stream's status, where "" is for one that is gone.
func (k *kinesalite) await(t testing.TB, name string, want types.StreamStatus) {
	testenv.Eventually(t, "stream "+name, func() bool {
		answer, err := k.client.DescribeStreamSummary(t.Context(), &kinesis.DescribeStreamSummaryInput{StreamName: &name})
		return err != nil && want == "" || err == nil && answer.StreamDescriptionSummary.StreamStatus == want
	})
}

// read returns the records of each shard, parents before their children.
func (k *kinesalite) read(t testing.TB, name string) (shards [][]types.Record) {
	list, err := k.client.ListShards(t.Context(), &kinesis.ListShardsInput{StreamName: &name})
	check(t, err)
	for _, shard := range list.Shards {
		start, err := k.client.GetShardIterator(t.Context(), &kinesis.GetShardIteratorInput{
			StreamName: &name, ShardId: shard.ShardId, ShardIteratorType: types.ShardIteratorTypeTrimHorizon,
		})
		check(t, err)
		page, err := k.client.GetRecords(t.Context(), &kinesis.GetRecordsInput{ShardIterator: start.ShardIterator})
		check(t, err) // A page holds 10,000 records, which is more than any test writes.
		shards = append(shards, page.Records)
	}
	return shards
}

// received returns a stream's content as sinktest.Decode takes it. It knows only
// what a consumer does: the keys and the data.
func (k *kinesalite) received(t testing.TB, name string) (records []northbound.Record) {
	for _, r := range slices.Concat(k.read(t, name)...) {
		whole := northbound.Record{Key: *r.PartitionKey, Body: r.Data}
		switch {
		case bytes.HasPrefix(r.Data, []byte("\x1f\x8b")):
			whole.ContentEncoding = "gzip"
		case bytes.HasPrefix(r.Data, []byte("\x28\xb5\x2f\xfd")):
			whole.ContentEncoding = "zstd"
		case bytes.HasPrefix(r.Data, []byte("# ")):
			for text := range bytes.SplitSeq(r.Data[2:], []byte("\n# ")) {
				id, body, _ := bytes.Cut(text, []byte("\n"))
				records = append(records, northbound.Record{ID: string(id), Key: whole.Key, Body: body})
			}
			continue
		}
		records = append(records, whole)
	}
	return records
}
