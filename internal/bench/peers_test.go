//go:build linux

package bench

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/testenv"
)

func peer(b *testing.B, name string) string {
	path, ok := testenv.Tool("bin/" + name)
	if !ok {
		b.Fatalf("%s is not installed; `make bench` does that", name)
	}
	return path
}

// startTelegraf starts it with an input, and with a buffer that is "memory", "disk",
// or "unsynced", which is on disk without fsync. It sends Influx's lines, its cheapest
// format, in batches.
func startTelegraf(b *testing.B, c *cloud, buffer string, batch int, input string) *program {
	p, synced := newProgram(b), buffer != "unsynced"
	if !synced {
		buffer = "disk"
	}
	p.write("telegraf.conf", fmt.Sprintf(`[agent]
omit_hostname = true
flush_interval = "100ms"
metric_batch_size = %d
metric_buffer_limit = 200000
buffer_strategy = %q
buffer_disk_sync = %t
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

%s`, batch, buffer, synced, c.addr, input))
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

// kuiperOnMQTT has eKuiper write JSON to a file, as it has no sink for NATS. Nothing is synced.
func kuiperOnMQTT(b *testing.B, source *plant, c *cloud) *program {
	p, out := newProgram(b), "out.json"
	p.write("etc/kuiper.yaml", fmt.Sprintf(`basic: {logLevel: warn, consoleLog: true, ip: 127.0.0.1, port: %s, restIp: 127.0.0.1, restPort: %s, pprof: false, allowExternalFileAccess: true, enablePrivateNet: true}
source: {httpServerIp: 127.0.0.1, httpServerPort: %s}
sink: {resendInterval: 1ms}
store: {type: sqlite, extStateType: sqlite}
`, testenv.Port(testenv.FreeAddr(b)), testenv.Port(testenv.FreeAddr(b)), testenv.Port(testenv.FreeAddr(b))))
	p.write("etc/mqtt_source.yaml", "default: {qos: 1, server: 'tcp://"+source.Addr+"', clientid: kuiper, enableClientSession: true}\n")
	rule := fmt.Sprintf(`{"id": "all", "sql": "SELECT * FROM plant", "options": {"disableBufferFullDiscard": true},
		"actions": [{"file": {"path": %q, "sendSingle": true, "rollingCount": 1000000000, "rollingNamePattern": "none"}}]}`, filepath.Join(p.dir, out))
	p.write("etc/init.json", fmt.Sprintf(`{"streams": {"plant": "CREATE STREAM plant () WITH (DATASOURCE=\"plant/#\", FORMAT=\"JSON\")"}, "rules": {"all": %q}}`, rule))
	for _, name := range []string{"data/empty", "log/empty", "plugins/empty", "etc/connections/connection.yaml", out} {
		p.write(name, "")
	}
	source.trailer = fmt.Appendf(nil, `{"padding": "%8192s"}`, "") // It pushes the last values out of eKuiper's buffer.
	cmd := exec.Command(peer(b, "kuiperd"))
	cmd.Env = append(os.Environ(), "KuiperBaseKey="+p.dir)
	p.launch(cmd)
	source.awaitSubscriber()
	file, err := os.Open(filepath.Join(p.dir, out))
	testenv.Must(b, err)
	go func() {
		defer file.Close()
		for rest := []byte(nil); b.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
			more, _ := io.ReadAll(file) // Its values would be missed.
			rest = append(rest, more...)
			whole := bytes.LastIndexByte(rest, '}') + 1
			c.take(bytes.TrimSpace(rest[:whole]), 0, time.Now())
			rest = rest[whole:]
		}
	}()
	return p
}
