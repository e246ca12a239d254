package kafka_test

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/taglift/taglift/internal/sinktest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/internal/testenv/kafkafake"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/kafka"
)

const maxMessage = 64 << 10

func read(t *testing.T, k *kafkafake.Kafka, topic string, options ...kgo.Opt) (records []northbound.Record) {
	t.Helper()
	var held int64
	for _, p := range k.PartitionInfos(topic) {
		held += p.HighWatermark
	}
	client := k.Client(t, append(options, kgo.ConsumeTopics(topic))...)
	defer client.Close()
	for int64(len(records)) < held {
		fetches := client.PollFetches(t.Context())
		if err := fetches.Err(); err != nil {
			t.Fatal(err)
		}
		for _, r := range fetches.Records() {
			headers := map[string]string{}
			for _, h := range r.Headers {
				headers[h.Key] = string(h.Value)
			}
			records = append(records, sinktest.Received(string(r.Key), r.Value, func(name string) string { return headers[name] }))
		}
	}
	return records
}

func TestSuite(t *testing.T) {
	k, count := kafkafake.Start(t, kfake.EnableSASL(), kfake.Superuser("PLAIN", "plant", "secret")), 0
	sinktest.Suite(t, kafka.Connector(), sinktest.Peer{
		Addr: k.Addr, MaxMessage: maxMessage,
		Restart: func(*testing.T) { k.Stop(); k.Start() },
		Destination: func(t *testing.T) sinktest.Destination {
			count++
			topic := fmt.Sprint("rdf-", count)
			if err := k.CreateTopic(topic, 3, map[string]string{"max.message.bytes": fmt.Sprint(maxMessage)}); err != nil {
				t.Fatal(err)
			}
			to := sinktest.Login("{url: 'kafka://ADDR', username: plant, password: PASSWORD, keep_alive: 100ms, topic: "+topic+"}", func() []northbound.Record {
				return read(t, k, topic, kgo.SASL(plain.Auth{User: "plant", Pass: "secret"}.AsMechanism()))
			})
			options := to.Options
			to.Options = func(addr string) string { k.Advertise(addr); return options(addr) }
			return to
		},
	})
}

func TestScramOverTLS(t *testing.T) {
	t.Parallel()
	certs := testenv.MakeCerts(t)
	pair, err := tls.LoadX509KeyPair(certs.Cert, certs.Key)
	if err != nil {
		t.Fatal(err)
	}
	k := kafkafake.Start(t, kfake.AllowAutoTopicCreation(), kfake.TLS(&tls.Config{Certificates: []tls.Certificate{pair}}),
		kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-512", "plant", "secret"))
	options := "topic: rdf\nusername: plant\npassword: secret\nsasl: scram-sha-512\nurl: kafkas://" + k.Addr
	sinktest.Start(t, kafka.Connector(), options, sinktest.Stocked(t, 1)).WaitError("set tls.ca")
	sinktest.Start(t, kafka.Connector(), options+"\ntls: {ca: "+certs.CA+"}", sinktest.Stocked(t, 1)).WaitDrained()
}

func TestMissingTopicPausesUntilItIsMade(t *testing.T) {
	t.Parallel()
	k, feed := kafkafake.Start(t), sinktest.Stocked(t, 5)
	run := sinktest.Start(t, kafka.Connector(), "topic: rdf\npartition_key: '{asset}'\nurl: "+k.URL(), feed)
	if status := run.WaitPaused(); !strings.Contains(status.Error, "check topic, or create it") {
		t.Errorf("the reason is %q", status.Error)
	}
	if err := k.CreateTopic("rdf", 1, nil); err != nil {
		t.Fatal(err)
	}
	run.WaitDrained()
	if r := read(t, k, "rdf")[1]; r.Key != "line1/oven" || r.ContentType != "application/trig" || r.ID != feed.Messages()[0].ID.String() {
		t.Errorf("the first reading is %+v", r)
	}
}

func TestOneInvalidRecordDoesNotTakeItsBatchWithIt(t *testing.T) {
	t.Parallel()
	k, feed := kafkafake.Start(t, kfake.SeedTopics(1, "rdf")), sinktest.Stocked(t, 9)
	culprit := []byte(feed.Messages()[4].ID.String())
	k.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.InvalidRecord, Count: -1, When: func(r kmsg.Request) bool {
		var batch kmsg.RecordBatch
		_ = batch.ReadFrom(r.(*kmsg.ProduceRequest).Topics[0].Partitions[0].Records)
		text, _ := kgo.DefaultDecompressor().Decompress(batch.Records, kgo.CompressionCodecType(batch.Attributes&7))
		return bytes.Contains(text, culprit)
	}})
	run := sinktest.Start(t, kafka.Connector(), "topic: rdf\nurl: "+k.URL(), feed)
	run.WaitDrained()
	run.CheckBooks("plant", northbound.Books{Stored: 9, Delivered: 8, DeadLettered: 1})
	sinktest.Check(t, sinktest.Decode(t, read(t, k, "rdf")), []int64{0, 1, 2, 3, 5, 6, 7, 8}, true)
}

func TestTooFewReplicasIsWaitedOut(t *testing.T) {
	t.Parallel()
	k, feed := kafkafake.Start(t, kfake.SeedTopics(1, "rdf")), sinktest.Stocked(t, 9)
	fault := k.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.NotEnoughReplicas, Count: -1})
	run := sinktest.Start(t, kafka.Connector(), "topic: rdf\nurl: "+k.URL(), feed)
	run.WaitError("NOT_ENOUGH_REPLICAS")
	fault.Remove()
	run.WaitDrained()
	sinktest.Check(t, sinktest.Decode(t, read(t, k, "rdf")), sinktest.Numbers(feed.Messages()...), true)
}

func TestWrongOptions(t *testing.T) {
	const registry = "registry: {url: 'http://127.0.0.1'}\n"
	sinktest.Refuses(t, kafka.Connector(), map[string]string{
		"topic: a":                               "url: is required",
		"url: kafka://127.0.0.1":                 "topic: is required",
		"topic: a/b":                             "letters, digits",
		"url: ['kafka://a', 'kafkas://b']":       "mixes",
		"sasl: scram-sha256":                     "scram-sha-256",
		"username: a":                            "password: is required",
		"partition_key: ''":                      "cannot be empty",
		registry:                                 "set format to jsonld or jelly",
		registry + "format: jelly\nbatch: 5":     "cannot go with batch",
		"format: jelly\nregistry: {subject: a}":  "registry.url: is required",
		"format: jelly\nregistry: {use: newest}": "unknown value",
	})
}
