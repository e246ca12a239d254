package kafka_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sr"

	brokerkafka "github.com/taglift/taglift/broker/kafka"
	"github.com/taglift/taglift/internal/sourcetest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/internal/testenv/kafkafake"
	"github.com/taglift/taglift/southbound/kafka"
)

// start runs a stand-in. With advertise, it sends clients to the address that a source is given.
func start(t *testing.T, advertise bool) sourcetest.Log {
	k := kafkafake.Start(t, kfake.GroupMinSessionTimeout(time.Second))
	c := k.Client(t, kgo.RecordPartitioner(kgo.RoundRobinPartitioner()), kgo.ProducerLinger(0), kgo.DisableIdempotentWrite())
	return sourcetest.Log{
		Connector: kafka.Connector(), Addr: k.Addr, Group: "group: crew", OwnGoroutines: "github.com/twmb/franz-go/pkg/kfake",
		Options: func(addr, name string) string {
			if advertise {
				k.Advertise(addr)
			}
			return fmt.Sprintf("url: kafka://%s\ntopic: %s\ntakeover: 3s", addr, name)
		},
		Create: func(t *testing.T, name string) {
			request := kmsg.NewPtrCreateTopicsRequest()
			request.Topics = []kmsg.CreateTopicsRequestTopic{{Topic: name, NumPartitions: 1, ReplicationFactor: 1}}
			if name == "group" {
				request.Topics[0].NumPartitions = 4
			}
			_, err := request.RequestWith(t.Context(), c)
			testenv.Must(t, err)
		},
		Publish: func(name, payload string) error {
			return c.ProduceSync(context.Background(), &kgo.Record{Topic: name, Value: []byte(payload)}).FirstErr()
		},
		Forget: func(t *testing.T) {
			request := kmsg.NewPtrDeleteTopicsRequest()
			request.TopicNames, request.Topics = []string{"suite"}, []kmsg.DeleteTopicsRequestTopic{{Topic: new("suite")}}
			_, err := request.RequestWith(t.Context(), c)
			testenv.Must(t, err)
			c.PurgeTopicsFromClient("suite")
		},
		Offset: func(_ *testing.T, _ string, n int) string { return fmt.Sprint(n) },
	}
}

func TestSuite(t *testing.T) { start(t, true).Suite(t) }

func TestPositions(t *testing.T) {
	t.Parallel()
	start(t, false).Positions(t)
}

func TestTheRegistrysFrameIsTakenOff(t *testing.T) {
	t.Parallel()
	log, registry := start(t, false), kafkafake.StartRegistry(t)
	registry.SeedSchema("oven-value", 1, 7, sr.Schema{Type: sr.TypeJSON, Schema: `{"type": "object"}`})
	log.Create(t, "oven")
	for _, frame := range [][]byte{nil, brokerkafka.Frame(8, sr.TypeJSON), brokerkafka.Frame(7, sr.TypeJSON)} {
		testenv.Must(t, log.Publish("oven", string(frame)+`{"temp": 181.5}`))
	}
	run := sourcetest.Start(t, kafka.Connector(), sourcetest.Config{Options: log.Options(log.Addr, "oven") + "\nregistry: {url: '" + registry.URL() + "'}"})
	run.WaitReadings("oven#/temp", 1)
	if r := run.Rejects(); len(r) != 2 || !strings.Contains(r[1].Reason.Error(), "partition 0, offset 1: schema 8") {
		t.Errorf("the dead letters are %v", r)
	}
}
