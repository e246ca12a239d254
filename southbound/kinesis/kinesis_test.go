package kinesis_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	sdk "github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"

	"github.com/taglift/taglift/internal/sourcetest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/southbound/kinesis"
)

func TestMain(m *testing.M) { os.Exit(testenv.WithoutAWS(m)) }

func await(t *testing.T, c *sdk.Client, name string, exists bool) {
	testenv.Eventually(t, "stream "+name, func() bool {
		answer, err := c.DescribeStreamSummary(t.Context(), &sdk.DescribeStreamSummaryInput{StreamName: &name})
		return err != nil && !exists || err == nil && exists && answer.StreamDescriptionSummary.StreamStatus == types.StreamStatusActive
	})
}

const firstShard = "shardId-000000000000"

func start(t *testing.T) (sourcetest.Log, *sdk.Client) {
	addr := testenv.FreeAddr(t)
	testenv.StartKinesalite(t, addr, t.TempDir())
	c := sdk.New(sdk.Options{
		Region: "eu-west-1", BaseEndpoint: aws.String("http://" + addr), Retryer: aws.NopRetryer{},
		Credentials: credentials.NewStaticCredentialsProvider(testenv.AWSKey, testenv.AWSSecret, ""),
		HTTPClient:  &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
	})
	return sourcetest.Log{
		Connector: kinesis.Connector(), Addr: addr,
		Options: func(addr, name string) string {
			return fmt.Sprintf("endpoint: http://%s\nregion: eu-west-1\nstream_name: %s\nevery: 200ms", addr, name)
		},
		Create: func(t *testing.T, name string) {
			_, err := c.CreateStream(t.Context(), &sdk.CreateStreamInput{StreamName: &name, ShardCount: aws.Int32(1)})
			testenv.Must(t, err)
			await(t, c, name, true)
		},
		Publish: func(name, payload string) error {
			_, err := c.PutRecord(context.Background(), &sdk.PutRecordInput{StreamName: &name, PartitionKey: &name, Data: []byte(payload)})
			return err
		},
		Forget: func(t *testing.T) {
			_, err := c.DeleteStream(t.Context(), &sdk.DeleteStreamInput{StreamName: new("suite")})
			testenv.Must(t, err)
			await(t, c, "suite", false)
		},
		Offset: func(t *testing.T, name string, n int) string {
			from, err := c.GetShardIterator(t.Context(), &sdk.GetShardIteratorInput{StreamName: &name, ShardId: new(firstShard), ShardIteratorType: types.ShardIteratorTypeTrimHorizon})
			testenv.Must(t, err)
			page, err := c.GetRecords(t.Context(), &sdk.GetRecordsInput{ShardIterator: from.ShardIterator})
			testenv.Must(t, err)
			return *page.Records[n].SequenceNumber
		},
	}, c
}

func TestSuite(t *testing.T) {
	log, _ := start(t)
	log.Suite(t)
}

func TestPositions(t *testing.T) {
	t.Parallel()
	log, _ := start(t)
	log.Positions(t)
}

func TestOrderHoldsAcrossASplitAndWithinAPackedRecord(t *testing.T) {
	t.Parallel()
	log, c := start(t)
	log.Create(t, "plant")
	labelled := func(n int) string { return fmt.Sprintf("# urn:taglift:msg:a:b:0:%d\n_:b <urn:n> %[1]d .\n", n) }
	testenv.Must(t, log.Publish("plant", labelled(0)+labelled(1)))
	run := sourcetest.Start(t, kinesis.Connector(), sourcetest.Config{Options: log.Options(log.Addr, "plant") + "\nformat: trig"})
	run.WaitUp(true)
	testenv.Must(t, log.Publish("plant", labelled(2)))
	_, err := c.SplitShard(t.Context(), &sdk.SplitShardInput{StreamName: new("plant"), ShardToSplit: new(firstShard), NewStartingHashKey: new("1000000")})
	testenv.Must(t, err)
	await(t, c, "plant", true)
	testenv.Must(t, log.Publish("plant", labelled(3)))
	testenv.Eventually(t, "four messages", func() bool { return len(run.Events()) == 4 })
	for i, e := range run.Events() {
		if len(e.Quads) != 1 || e.Quads[0].Object.Value() != fmt.Sprint(i) {
			t.Errorf("message %d is %v", i, e.Quads)
		}
	}
}
