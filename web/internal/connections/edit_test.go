package connections_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/demo/meter"
	"github.com/taglift/taglift/web/internal/connections"
	"github.com/taglift/taglift/web/internal/webtest"
)

func summary(rig *webtest.Rig) string {
	var all connections.Connections
	rig.Call("GET", "/connections", nil, &all)
	var parts []string
	for _, c := range append(all.Sources, all.Sinks...) {
		parts = append(parts, fmt.Sprintf("%s:%s:%d:%d", c.Name, c.Pending, c.Tags, c.Rules))
	}
	return strings.Join(append(parts, all.Problems...), " ")
}

func TestAddChangeAndRemove(t *testing.T) {
	t.Parallel()
	url := "tcp://" + serve(t, meter.Start)
	rig := webtest.Start(t, map[string]string{
		"gateway.yaml": webtest.Head + fmt.Sprintf(`tags: tags.csv
rules:
  - {match: "hr:1", source: a, set: {asset: one}}
  - {match: "**", set: {asset: any}}
sources:
  a: {type: modbus, url: %q}
  b: {type: modbus, url: %[1]q}
`, url),
		"tags.csv": "source,address\na,hr:0\nb,hr:0\na,hr:1\n",
	})
	expect := func(want string) {
		t.Helper()
		if got := summary(rig); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	expect("a::2:1 b::1:0")

	add(rig, "sinks/log", keys{"type": "file", "path": "out.trig"})
	rig.Call("PUT", "/connections/sources/b", keys{"settings": keys{"type": "modbus", "url": url, "every": "5s"}}, nil)
	rig.Call("DELETE", "/connections/sources/a", nil, nil)
	expect("a:remove:0:0 b:change:1:0 log:add:0:0")
	var rules struct{ Value []keys }
	if rig.Call("GET", "/draft/config/rules", nil, &rules); len(rules.Value) != 1 || rules.Value[0]["match"] != "**" {
		t.Errorf("the rules are %v", rules.Value)
	}

	refused(t, rig, "POST", "/connections/sources/b", keys{"settings": keys{"type": "modbus", "url": url}}, http.StatusConflict, "already")
	refused(t, rig, "PUT", "/connections/sources/a", keys{"settings": keys{"type": "modbus", "url": url}}, http.StatusNotFound, "no source")
	refused(t, rig, "PUT", "/connections/sources/b", keys{"settings": keys{"type": "modbus"}}, http.StatusUnprocessableEntity, "url: is required")
	refused(t, rig, "POST", "/connections/sources/a.b", keys{"settings": keys{"type": "modbus", "url": url}}, http.StatusUnprocessableEntity, "the name")

	rig.Call("DELETE", "/connections/sources/b", nil, nil)
	rig.Call("DELETE", "/connections/sinks/log", nil, nil)
	expect("a:remove:0:0 b:remove:0:0")
}

func TestProblemsNameTheirKeys(t *testing.T) {
	t.Parallel()
	rig := start(t)
	var checked connections.Checked
	settings := keys{"type": "mqtt", "url": "http://127.0.0.1", "topics": []string{"a", "b/#/c"}, "time": keys{"path": "/t", "zone": "Mars"}, "qso": "1"}
	rig.Call("POST", "/connections/sources/s/check", keys{"settings": settings}, &checked)
	got := map[string]bool{}
	for _, p := range checked.Problems {
		got[p.Key] = p.Text != ""
	}
	if len(got) != 4 || !got["url"] || !got["topics.1"] || !got["time.zone"] || !got[""] {
		t.Errorf("got %+v", checked.Problems)
	}
	if summary(rig) != "" {
		t.Error("a check changed the draft")
	}
}

func TestAddingTags(t *testing.T) {
	t.Parallel()
	rig := start(t)
	add(rig, "sources/m", keys{"type": "modbus", "url": "tcp://" + serve(t, meter.Start)})
	const path = "/connections/sources/m/tags"
	rig.Call("POST", path, keys{"tags": []keys{{"address": "hr:0", "name": "volts", "unit": "V", "scale": "0.1"}}}, nil)
	refused(t, rig, "POST", path, keys{"tags": []keys{{"address": "hr:1"}, {"address": "hr:2", "name": "volts"}}}, http.StatusUnprocessableEntity, "volts")
	refused(t, rig, "POST", path, keys{"tags": []keys{{"address": "hr:1", "unit": "furlongz"}}}, http.StatusUnprocessableEntity, "furlongz")
	refused(t, rig, "POST", path, keys{"tags": []keys{{"address": "hr:1", "source": "n"}}}, http.StatusBadRequest, "no column")
	refused(t, rig, "POST", "/connections/sources/n/tags", keys{"tags": []keys{{"address": "hr:1"}}}, http.StatusNotFound, "no source")

	// A mistake elsewhere in the draft stands in the way of neither a test nor more tags.
	rig.Call("PUT", "/draft/config/sinks/broken", keys{"value": keys{"type": "nats"}}, nil)
	contains(t, try(t, rig, "sources/m", nil, "passed passed").Steps[1].Text, "hr:0 = 2")
	rig.Call("POST", path, keys{"tags": []keys{{"address": "hr:1"}}}, nil)
	contains(t, summary(rig), "m:add:2:0", "sinks.broken.url")
}
