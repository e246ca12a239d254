//go:build linux

package bench

import (
	"fmt"
	"os/exec"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
)

func peer(b *testing.B, name string) string {
	path, ok := testenv.Tool("bin/" + name)
	if !ok {
		b.Fatalf("%s is not installed; `make bench` does that", name)
	}
	return path
}

// startTelegraf starts it with an input, and with a buffer that is "disk" or "memory".
// It sends Influx's lines, its cheapest format, in batches.
func startTelegraf(b *testing.B, c *cloud, buffer string, batch int, input string) *program {
	p := newProgram(b)
	p.write("telegraf.conf", fmt.Sprintf(`[agent]
omit_hostname = true
flush_interval = "100ms"
metric_batch_size = %d
metric_buffer_limit = 200000
buffer_strategy = %q
buffer_directory = "buffer"
skip_processors_after_aggregators = true

[[outputs.nats]]
servers = ["nats://%s"]
subject = "rdf.telegraf"
use_batch_format = true
data_format = "influx"
[outputs.nats.jetstream]
name = "RDF"
async_publish = true
disable_stream_creation = true

%s`, batch, buffer, c.addr, input))
	p.launch(exec.Command(peer(b, "telegraf"), "--config", "telegraf.conf"))
	return p
}

func telegrafOnMQTT(buffer string) func(*testing.B, *plant, *cloud) *program {
	return func(b *testing.B, source *plant, c *cloud) *program {
		batch := 1000
		if source.shape.name == wide.name { // A message must stay under JetStream's 1 MB.
			batch = 500
		}
		p := startTelegraf(b, c, buffer, batch, fmt.Sprintf(`[[inputs.mqtt_consumer]]
name_override = "plant"
servers = ["tcp://%s"]
topics = ["plant/#"]
topic_tag = ""
qos = 1
persistent_session = true
client_id = "telegraf"
data_format = "json"
tag_keys = ["tag"]
json_time_key = "ts"
json_time_format = "unix_ms"
`, source.Addr))
		source.awaitSubscriber()
		return p
	}
}
