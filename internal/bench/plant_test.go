//go:build linux

package bench

import (
	"encoding/csv"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/broker/mqtt"
	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/testenv"
)

// shape is a kind of payload.
type shape struct {
	name string
	size int // values in a message
	// options describe it to a gateway. text appends the message whose first value is number n.
	options string
	text    func(b []byte, n int) []byte
}

const (
	midnight   = 1767225600000 // in Unix milliseconds
	recordKeys = "records: {path: '', name: /tag, value: /value, time: /ts}"
)

// appendValue gives value number n two decimals that look like noise.
func appendValue(b []byte, n int) []byte {
	return fmt.Appendf(b, "%d.%02d", n, 1+uint32(n)*2654435761>>16%99)
}

// recordsOf has the tags take turns, and each of them a value a second.
func recordsOf(name string, size, tags int) shape {
	return listOf(name, size, func(b []byte, n int) []byte {
		b = fmt.Appendf(b, `{"seq":%d,"ts":%d,"tag":"t%d","value":`, n, midnight+int64(n/tags)*1000+int64(n%tags/size%1000), n%tags)
		return append(appendValue(b, n), '}')
	})
}

func listOf(name string, size int, record func(b []byte, n int) []byte) shape {
	return shape{name, size, recordKeys, func(b []byte, n int) []byte {
		if size == 1 {
			return record(b, n)
		}
		for i := range size {
			b = record(append(b, "[,"[min(i, 1)]), n+i)
		}
		return append(b, ']')
	}}
}

var (
	array  = recordsOf("array", 100, 1000)
	single = recordsOf("one", 1, 1000)
	wide   = shape{"wide", 100, "time: /ts", func(b []byte, n int) []byte {
		b = fmt.Appendf(b, `{"ts":%d`, midnight+int64(n))
		for i := range 100 {
			b = appendValue(fmt.Appendf(b, `,"v%02d":`, i), n+i)
		}
		return append(b, '}')
	}}
)

// pump repeats the eight sensors of a real rig, a row a second. Each further rig
// has tags of its own, and starts at another row.
func pump(b *testing.B, size, rigs int) shape {
	rows := pumpRows(b)
	return listOf(fmt.Sprint("pump", size), size, func(text []byte, n int) []byte {
		second, rig, column := n/8/rigs, n/8%rigs, 1+n%8
		tag, row := rows[0][column], rows[1+(second+97*rig)%(len(rows)-1)]
		if rig > 0 {
			tag += fmt.Sprint(" ", rig)
		}
		return fmt.Appendf(text, `{"ts":%d,"tag":%q,"value":%s}`, midnight+int64(second)*1000, tag, row[column])
	})
}

// pumpRows has a header, and eight signals after each row's time.
func pumpRows(b *testing.B) [][]string {
	file, err := os.Open(testenv.Shared(b, "plant/series_skab_valve1.csv"))
	testenv.Must(b, err)
	defer file.Close()
	reader := csv.NewReader(file)
	reader.Comma = ';'
	rows, err := reader.ReadAll()
	testenv.Must(b, err)
	return rows
}

// plant is Mosquitto, and a device that publishes to it at QoS 1.
type plant struct {
	*testenv.Mosquitto
	b      *testing.B
	client *mqtt.Client
	shape  shape
	topic  string
	qos    byte
	sent   int // values
	// trailer, if set, follows the values of each send.
	trailer []byte
	// onSend, if set, is told of each message just before it goes.
	onSend func(n int)
}

func startPlant(b *testing.B, s shape) *plant {
	p := &plant{b: b, shape: s, topic: "plant/line", qos: 1}
	p.Mosquitto = testenv.StartMosquitto(b, "", "max_queued_messages 0", "max_inflight_messages 1000", "set_tcp_nodelay true", "log_type subscribe", "log_type information")
	var err error
	p.client, err = mqtt.Options{URL: p.URL()}.Dialer(config.Parse("", "{}", new(config.Report))).Connect(b.Context(), mqtt.Session{})
	testenv.Must(b, err)
	b.Cleanup(p.client.Close)
	return p
}

// source is a gateway's section `sources`.
func (p *plant) source() string {
	return fmt.Sprintf("sources:\n  plant: {type: mqtt, url: %q, topics: [plant/#], %s}\n", p.URL(), p.shape.options)
}

// send publishes so many values, at a rate of values a second, or flat out for 0.
func (p *plant) send(count, rate int) {
	answers := make(chan func() error, 500)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for wait := range answers {
			if err := wait(); err != nil {
				p.b.Error(err)
			}
		}
	}()
	var text []byte
	for start, i := time.Now(), 0; i < count; i += p.shape.size {
		if rate > 0 {
			time.Sleep(time.Until(start.Add(time.Duration(i) * time.Second / time.Duration(rate))))
		}
		if text = p.shape.text(text[:0], p.sent); p.onSend != nil {
			p.onSend(p.sent)
		}
		wait, err := p.client.Post(p.b.Context(), mqtt.Message{Topic: p.topic, Payload: text, QoS: p.qos})
		if err != nil {
			p.b.Error(err)
			break
		}
		answers <- wait
		p.sent += p.shape.size
	}
	close(answers)
	<-done
	if p.trailer != nil {
		testenv.Must(p.b, p.client.Publish(p.b.Context(), mqtt.Message{Topic: p.topic, Payload: p.trailer, QoS: p.qos}))
	}
}

func (p *plant) awaitSubscriber() {
	testenv.Eventually(p.b, "a subscription", func() bool { return strings.Contains(p.Log(), " plant/#") })
}
