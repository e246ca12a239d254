package data_test

import (
	"bufio"
	"encoding/json"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/web/internal/data"
	"github.com/taglift/taglift/web/internal/webtest"
)

// start returns a gateway that reads JSON from a broker, and a way to publish there.
func start(t *testing.T, options string) (*webtest.Rig, func(payload string)) {
	broker := testenv.StartMosquitto(t, testenv.Program(t, "mosquitto"))
	r := webtest.Start(t, map[string]string{
		"gateway.yaml": webtest.Head + "sources:\n  s: {type: mqtt, url: '" + broker.URL() + "', topics: [t]" + options + "}\n",
	})
	testenv.Eventually(t, "the source", func() bool { return r.Gateway.Status().Sources["s"].Up })
	return r, func(payload string) {
		out, err := exec.Command(testenv.Program(t, "mosquitto_pub"), "-h", "127.0.0.1", "-p", testenv.Port(broker.Addr), "-q", "1", "-t", "t", "-m", payload).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
}

func TestTailAndExport(t *testing.T) {
	r, publish := start(t, ", time: /ts")
	response, err := http.DefaultClient.Do(r.Request("GET", "/streams/plant/tail?q=NOTE", nil))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	publish(`{"ts": "2026-01-01T00:00:00Z", "level": -1}`)
	publish(`{"ts": "2026-01-02T00:00:00Z", "level": -2, "note": "=1+1"}`)
	var event data.Lines
	for lines := bufio.NewScanner(response.Body); len(event.Lines) == 0 && lines.Scan(); {
		_ = json.Unmarshal([]byte(strings.TrimPrefix(lines.Text(), "data: ")), &event) // Empty lines part the events.
	}
	if len(event.Lines) != 1 || event.Lines[0].Value != "=1+1" || event.Lines[0].Offset != 1 {
		t.Fatalf("got %+v", event)
	}

	_, csv := r.Send(r.Request("GET", "/streams/plant/export?format=csv&from=2026-01-02T00:00:00Z", nil))
	want := "\uFEFFtime,name,value,unit,quality,asset,source\n2026-01-02T00:00:00Z,s/t/level,-2,,Good,,s\n2026-01-02T00:00:00Z,s/t/note,'=1+1,,Good,,s\n"
	if string(csv) != want {
		t.Errorf("got\n%s", csv)
	}
	_, log := r.Send(r.Request("GET", "/streams/plant/export?to=2026-01-02T00:00:00Z", nil))
	if text := string(log); strings.Count(text, "a sosa:Observation") != 1 || !strings.Contains(text, "a sosa:Sensor") {
		t.Errorf("got\n%s", log)
	}
	for _, path := range []string{"/streams/plnt/export", "/streams/..%2Fweb/export", "/streams/plant/messages/9"} {
		if status, body := r.Send(r.Request("GET", path, nil)); status != http.StatusNotFound {
			t.Errorf("%s: got %d %s", path, status, body)
		}
	}
}

func TestADeadLetterGoesThroughOnceItsCauseIsMended(t *testing.T) {
	r, publish := start(t, ", format: json, time: /when")
	publish(`{"when": "soon", "ts": "2026-01-01T00:00:00Z", "level": 1}`)
	var letters data.Letters
	testenv.Eventually(t, "a dead letter", func() bool {
		r.Call("GET", "/dead-letters", nil, &letters)
		return letters.Total == 1
	})
	if status, _ := r.Send(r.Request("POST", "/dead-letters/purge", data.Chosen{})); status == http.StatusOK {
		t.Error("an empty choice was taken")
	}
	var retried data.Retried
	if r.Call("POST", "/dead-letters/retry", data.Chosen{All: true}, &retried); retried.Failed != 1 {
		t.Fatalf("got %+v", retried)
	}
	r.Call("PUT", "/draft/config/sources/s/time", map[string]string{"value": "/ts"}, nil)
	r.Call("POST", "/draft/apply", nil, nil)
	r.Call("POST", "/dead-letters/retry", data.Chosen{Numbers: []uint64{letters.Letters[0].Number}}, &retried)
	if r.Call("GET", "/dead-letters", nil, &letters); retried.Succeeded != 1 || letters.Total != 0 {
		t.Errorf("got %+v and %+v", retried, letters)
	}
}
