//go:build linux

package bench

import (
	"fmt"
	"io"
	"log"
	"math"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/simonvetter/modbus"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/taglift/taglift/internal/testenv"
)

// rows repeats a line for each tag, with its number.
func rows(tags int, format string, number func(tag int) int) string {
	var text strings.Builder
	for n := range tags {
		fmt.Fprintf(&text, format, number(n))
	}
	return text.String()
}

// follow measures a program whose peer sets the pace.
func follow(p *program, c *cloud, warmUp, values int) float64 {
	c.awaitAll(warmUp)
	before, from := p.cpu(), c.read(&c.whole)
	c.awaitAll(from + values)
	return (p.cpu() - before) * 1e6 / float64(c.read(&c.whole)-from)
}

// counter is a Modbus device each of whose 32-bit values is the next number when it is read.
type counter struct {
	modbus.RequestHandler
	next atomic.Uint32
}

func (c *counter) HandleHoldingRegisters(r *modbus.HoldingRegistersRequest) (words []uint16, _ error) {
	for range r.Quantity / 2 {
		n := c.next.Add(1) - 1
		words = append(words, uint16(n>>16), uint16(n))
	}
	return words, nil
}

// BenchmarkModbus polls 1,000 values five times a second.
func BenchmarkModbus(b *testing.B) {
	const tags = 1000
	register := func(tag int) int { return 2 * tag }
	cost := func(start func(b *testing.B, addr string, c *cloud) *program) func(*testing.B) float64 {
		return func(b *testing.B) float64 {
			addr, c := testenv.FreeAddr(b), startCloud(b)
			server, err := modbus.NewServer(&modbus.ServerConfiguration{URL: "tcp://" + addr, Logger: log.New(io.Discard, "", 0)}, &counter{})
			testenv.Must(b, err)
			testenv.Must(b, server.Start())
			b.Cleanup(func() { testenv.Must(b, server.Stop()) })
			return follow(start(b, addr, c), c, 3*tags, 15*tags)
		}
	}
	telegraf := func(buffer string) func(*testing.B) float64 {
		return cost(func(b *testing.B, addr string, c *cloud) *program {
			return startTelegraf(b, c, buffer, 10, `[[inputs.modbus]]
name = "plant"
name_override = "plant"
interval = "200ms"
controller = "tcp://`+addr+`"
configuration_type = "request"
[[inputs.modbus.request]]
slave_id = 1
register = "holding"
byte_order = "ABCD"
fields = [`+rows(tags, "{address = %d, name = \"v%[1]d\", type = \"UINT32\"},\n", register)+"]\n")
		})
	}
	contest(b, "Modbus", contender{"gateway", cost(func(b *testing.B, addr string, c *cloud) *program {
		p := newProgram(b)
		p.write("tags.csv", "source,address,datatype\n"+rows(tags, "plant,hr:%d,uint32\n", register))
		return p.run("tags: tags.csv\nsources: {plant: {type: modbus, url: 'tcp://" + addr + "', every: 200ms}}\nsinks:\n" + c.sink("cloud", ""))
	}), 0}, contender{"telegraf-disk", telegraf("disk"), 0}, contender{"telegraf-memory", telegraf("memory"), 0})
}

// BenchmarkOPCUA subscribes to 2,000 variables of node-opcua, which change once a second.
func BenchmarkOPCUA(b *testing.B) {
	const tags = 2000
	same := func(tag int) int { return tag }
	cost := func(start func(b *testing.B, url string, c *cloud) *program) func(*testing.B) float64 {
		return func(b *testing.B) float64 {
			addr, c := testenv.FreeAddr(b), startCloud(b)
			cmd := testenv.Node(b, "testdata/opcua.js", testenv.Port(addr), fmt.Sprint(tags), b.TempDir())
			begin, err := cmd.StdinPipe()
			testenv.Must(b, err)
			testenv.Start(b, cmd).WaitFor("listening")
			p := start(b, "opc.tcp://"+addr, c)
			c.await(&c.total, tags) // their first values, which are -1
			fmt.Fprintln(begin)
			return follow(p, c, tags, 3*tags)
		}
	}
	telegraf := func(buffer string) func(*testing.B) float64 {
		return cost(func(b *testing.B, url string, c *cloud) *program {
			return startTelegraf(b, c, buffer, 1000, `[[inputs.opcua_listener]]
name = "plant"
endpoint = "`+url+`"
security_policy = "None"
security_mode = "None"
subscription_interval = "250ms"
request_timeout = "60s"
timestamp = "source"
[[inputs.opcua_listener.group]]
name = "plant"
namespace = "1"
identifier_type = "s"
sampling_interval = "250ms"
nodes = [`+rows(tags, "{name = \"value\", identifier = \"T%d\"},\n", same)+"]\n")
		})
	}
	contest(b, "OPC UA", contender{"gateway", cost(func(b *testing.B, url string, c *cloud) *program {
		p := newProgram(b)
		p.write("tags.csv", "source,address\n"+rows(tags, "plant,ns=1;s=T%d\n", same))
		return p.run("tags: tags.csv\nsources: {plant: {type: opcua, url: '" + url + "', security: none, every: 250ms}}\nsinks:\n" + c.sink("cloud", ""))
	}), 0}, contender{"telegraf-disk", telegraf("disk"), 0}, contender{"telegraf-memory", telegraf("memory"), 0})
}

// sparkplug is a node with 100 metrics, whose first message is its birth.
var sparkplug = shape{name: "sparkplug", size: 100, text: func(b []byte, n int) []byte {
	varint := func(b []byte, field protowire.Number, v int) []byte {
		return protowire.AppendVarint(protowire.AppendTag(b, field, protowire.VarintType), uint64(v))
	}
	nested := func(b []byte, field protowire.Number, v []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(b, field, protowire.BytesType), v)
	}
	const payloadTime, payloadMetric, payloadSeq = 1, 2, 3
	const name, alias, datatype, longValue, doubleValue, int64Type, doubleType = 1, 2, 4, 11, 13, 4, 10
	b = varint(varint(b, payloadTime, midnight+n), payloadSeq, n/100%256)
	if n == 0 {
		b = nested(b, payloadMetric, varint(varint(nested(nil, name, []byte("bdSeq")), datatype, int64Type), longValue, 0))
	}
	for i := range 100 {
		metric := varint(nil, alias, i)
		if n == 0 {
			metric = varint(nested(metric, name, fmt.Append(nil, "v", i)), datatype, doubleType)
		}
		metric = protowire.AppendFixed64(protowire.AppendTag(metric, doubleValue, protowire.Fixed64Type), math.Float64bits(float64(n+i)+0.25))
		b = nested(b, payloadMetric, metric)
	}
	return b
}}

// BenchmarkSparkplug sends 100,000 values a second at QoS 0, as the protocol does.
func BenchmarkSparkplug(b *testing.B) {
	const values = 300_000
	contest(b, "Sparkplug", contender{"gateway", func(b *testing.B) float64 {
		source, c := startPlant(b, sparkplug), startCloud(b)
		p := newProgram(b).run("sources: {plant: {type: sparkplug, url: '" + source.URL() + "'}}\nsinks:\n" + c.sink("cloud", ""))
		source.topic, source.qos = "spBv1.0/plant/NBIRTH/line", 0
		source.send(100, 0)
		c.awaitAll(source.sent)
		source.topic = "spBv1.0/plant/NDATA/line"
		return p.perMillion(values, func() {
			source.send(values, 100_000)
			c.awaitAll(source.sent)
		})
	}, 0})
}
