package demo

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/trig"
)

// showEvery is how often each tag gets a line.
const showEvery = 5 * time.Second

// view prints what is added to the stream RDF, as any consumer could.
func view(addr string, o Options) (stop func(), err error) {
	conn, err := nats.Connect("nats://" + addr)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			conn.Close()
		}
	}()
	js, err := jetstream.New(conn)
	if err != nil {
		return nil, err
	}
	ctx := context.Background()
	stream, err := js.CreateOrUpdateStream(ctx, jetstream.StreamConfig{Name: "RDF", Subjects: []string{"rdf.>"}, MaxBytes: 64 << 20})
	if err != nil {
		return nil, err
	}
	consumer, err := stream.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{DeliverPolicy: jetstream.DeliverNewPolicy})
	if err != nil {
		return nil, err
	}
	v := viewer{out: o.Out, raw: o.Raw, shown: map[string]time.Time{}}
	consuming, err := consumer.Consume(func(m jetstream.Msg) { v.show(m.Headers().Get(jetstream.MsgIDHeader), m.Data()) })
	if err != nil {
		return nil, err
	}
	return func() {
		consuming.Stop()
		<-consuming.Closed()
		conn.Close()
	}, nil
}

type viewer struct {
	out        io.Writer
	raw        bool
	introduced bool
	shown      map[string]time.Time // by sensor
}

// node is a subject's objects, by the last word of their predicates.
type node map[string]string

func (v *viewer) show(id string, body []byte) {
	if v.raw {
		fmt.Fprintf(v.out, "# %s\n%s\n", id, body)
		return
	}
	quads, err := trig.NewReader(bytes.NewReader(body), rdf.Options{}).ReadMessage()
	if err != nil {
		fmt.Fprintf(v.out, "%s: %d bytes\n", id, len(body))
		return
	}
	nodes, order := map[string]node{}, []node{}
	for _, q := range quads {
		n := nodes[q.Subject.Value()]
		if n == nil {
			n = node{}
			nodes[q.Subject.Value()], order = n, append(order, n)
		}
		predicate := q.Predicate.Value()
		n[predicate[strings.LastIndexAny(predicate, "/#:")+1:]] = q.Object.Value()
	}
	for _, n := range order {
		sensor := cmp.Or(n["madeBySensor"], n["madeBy"], n["measurementMadeBy"])
		if sensor != "" && !v.introduced {
			v.introduced = true
			fmt.Fprintf(v.out, "The first observations to arrive from JetStream, in %s:\n\n%s\nFrom here on, a line for each tag every %v:\n\n", id, body, showEvery)
		}
		if sensor != "" && time.Since(v.shown[sensor]) >= showEvery {
			v.shown[sensor] = time.Now()
			v.line(sensor, n, nodes[n["hasResult"]])
		}
	}
}

// line prints an observation of any of the built-in templates.
func (v *viewer) line(sensor string, observation, result node) {
	find := func(words ...string) (text string) {
		for _, word := range words {
			text = cmp.Or(text, observation[word], result[word])
		}
		return text
	}
	at, _ := time.Parse(time.RFC3339, find("resultTime", "hasResultTime", "hasTimestamp"))
	_, name, _ := strings.Cut(sensor, "/sensor/")
	unit := find("hasUnit", "isMeasuredIn")
	if unit != "" {
		unit = path.Base(unit)
	}
	fmt.Fprintf(v.out, "%s  %-36s %18s %-15s %s\n", at.Local().Format(time.TimeOnly), name,
		find("hasSimpleResult", "value", "hasValue"), unit, strings.TrimPrefix(find("resultQuality"), message.Namespace))
}
