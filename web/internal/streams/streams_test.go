package streams_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/store"
	"github.com/taglift/taglift/tag"
	"github.com/taglift/taglift/web/internal/streams"
	"github.com/taglift/taglift/web/internal/webtest"
)

// Nothing listens on port 1.
const site = webtest.Head + `sources:
  meter: {type: mqtt, url: "mqtt://127.0.0.1:1", topics: [t]}
streams:
  # For the cloud.
  minute:
    window: {size: 1m} # as agreed
    aggregate: avg
  rest: {route: {to: faults, where: not good}}
sinks:
  out: {type: file, path: out.trig}
`

// start returns a gateway that has stored ten seconds of a motor, an hour ago.
// Its volts rise by 10 a second, and every other reading of its amps is Bad.
func start(t *testing.T) *webtest.Rig {
	t.Parallel()
	r := webtest.Start(t, map[string]string{"gateway.yaml": site})
	template, _ := message.NewTemplate(nil, nil, nil)
	series := func(name, property string) *message.Series {
		return message.NewSeries(template, message.Tag{Base: "urn:x:", Name: "m1/" + name, Asset: "line1/m1", PropertyLabel: property})
	}
	volts, amps, entry := series("volts", "voltage"), series("amps", "current"), store.Entry{}
	first := time.Now().Add(-time.Hour).Truncate(time.Minute).UnixNano()
	for i := range int64(10) {
		at := first + i*1e9
		entry.Messages = append(entry.Messages, message.Message{Received: at, Readings: []message.Reading{
			{Series: volts, Time: at, Value: tag.Int(10 * i)}, {Series: amps, Time: at, Value: tag.Float32(0.1), Quality: []tag.Quality{tag.Good, tag.Bad}[i%2]},
		}})
	}
	log, err := r.Gateway.Log("plant")
	if err == nil {
		err = log.Append(entry)
	}
	if err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the commit", func() bool { return r.Gateway.Status().Streams["plant"].End >= 10 })
	return r
}

// exchange is a call as "METHOD PATH BODY", and a part of "STATUS ANSWER".
type exchange struct{ call, want string }

func converse(t *testing.T, r *webtest.Rig, all []exchange) {
	t.Helper()
	for _, e := range all {
		parts := strings.SplitN(e.call, " ", 3)
		var body any
		if len(parts) == 3 {
			body = json.RawMessage(parts[2])
		}
		status, answer := r.Send(r.Request(parts[0], parts[1], body))
		if got := fmt.Sprint(status, " ", string(answer)); !strings.Contains(got, e.want) {
			t.Errorf("%s:\ngot  %s\nwant %s", e.call, got, e.want)
		}
	}
}

func TestEditing(t *testing.T) {
	r := start(t)
	converse(t, r, []exchange{
		{`POST /derived/minute {"settings": {"where": "good"}}`, `409 {"error":"there is already a stream`},
		{`PUT /derived/hour {"settings": {"where": "good"}}`, "404"},
		{`POST /derived/hour {}`, "settings are required"},
		{`POST /derived/hour {"settings": {"window": {"size": "1h"}}}`, `422 {"error":"aggregate: is required`},
		{`POST /derived/faults {"settings": {"where": "good"}}`, "already in use"},
		{`POST /derived/a.b {"settings": {"where": "good"}}`, "must be 1 to 64"},
		{`POST /derived/hour {"settings": {"where": "good"}, "sinks": {"uot": ["hour"]}}`, `404 {"error":"the draft has no sink`},
		{`POST /derived/hour {"settings": {"where": "good"}, "sinks": {"out": []}}`, "would have no stream"},
		{`POST /derived/hour {"settings": {"where": "good"}, "sinks": {"out": ["huor"]}}`, "nothing writes a stream"},
		{`PUT /derived/minute {"settings": {"window": {"size": "2m"}, "aggregate": "avg"}, "sinks": {"out": ["minute", "faults"]}}`, "200"},
		{`POST /derived/hour {"settings": {"from": "minute-late", "where": "value > 1"}}`, "200"},
		{`DELETE /derived/minute`, "the stream hour reads it"},
		{`DELETE /derived/rest`, "200"},
		{`DELETE /derived/rest`, "404"},
	})
	var listing streams.Listing
	r.Call(http.MethodGet, "/derived", nil, &listing)
	const want = "{[{hour map[from:minute-late where:value > 1] add} {minute map[aggregate:avg window:map[size:2m]] change} {rest map[] remove}] " +
		"[hour minute minute-late plant] map[out:[minute]] []}"
	if got := fmt.Sprint(listing); got != want {
		t.Errorf("got %s", got)
	}
	converse(t, r, []exchange{{`DELETE /derived/hour`, "200"}, {`DELETE /derived/minute`, "the sink out would have no stream"}, {`POST /draft/apply {}`, "200"}})
	if text := r.File("gateway.yaml"); !strings.Contains(text, "  # For the cloud.\n  minute:\n    window: {size: 2m} # as agreed\n    aggregate: avg\nsinks:") {
		t.Errorf("got\n%s", text)
	}
}

func TestChecksNamesAndProfiles(t *testing.T) {
	converse(t, start(t), []exchange{
		{`POST /derived/x/check {"settings": {"pattern": {"type": "sequence", "steps": ["volts", "amps >"], "within": "1s"}}}`, `"problems":[{"key":"pattern.steps.1","text":"column 6`},
		{`POST /derived/x/check {"settings": {"calculate": {"p": "voltage * ams"}}}`, `[],"warnings":[{"key":"calculate.p","text":"no tag that was stored lately fits \"ams\"; did you mean \"amps\"?"}]`},
		{`POST /derived/x/check {"settings": {"select": {"tags": ["*/volts", "volts"]}}}`, `"warnings":[{"key":"select.tags.1"`},
		{`GET /derived/names?from=plant&from=unborn`, `{"tags":["m1/amps","m1/volts"],"assets":["line1","line1/m1"],"properties":["current","voltage"],"inputs":["amps","current","volts","voltage"]}`},
		{`GET /derived/names?from=plant&q=AMP`, `{"tags":["m1/amps"],"assets":[],"properties":[],"inputs":["amps"]}`},
		{`GET /streams/plant/profiles?q=VOLT`, `"readings":10,"rate":1,"bad_share":0,"min":0,"max":90,"mean":45}]}`},
		{`GET /streams/plant/profiles?sort=bad_share&limit=1`, `"bad_share":0.5,"min":0.1,"max":0.1,`},
		{`GET /streams/plant/profiles?offset=5`, `{"total":2,"profiles":[]}`},
		{`GET /streams/plant/profiles?offset=-1`, "400"},
		{`GET /streams/plant/profiles?sort=size`, "400"},
		{`GET /streams/plnt/profiles`, "404"},
	})
}

func TestTrying(t *testing.T) {
	r := start(t)
	for settings, want := range map[string]string{
		`{"window": {"size": "5s"}, "aggregate": ["max"]}`:                         "4 of 20; m1/amps [{plant m1/amps}] x:x/m1/amps/max 0.1Uncertain 0.1Uncertain; m1/volts [{plant m1/volts}] x:x/m1/volts/max 40 90",
		`{"where": "value > 70"}`:                                                  "2 of 20; m1/volts [{plant m1/volts}] x:m1/volts 80 90; m1/amps [{plant m1/amps}]",
		`{"calculate": {"p": "volts > 70 ? volts * amps : nil"}, "where": "good"}`: "2 of 20; line1/m1 [{plant m1/amps} {plant m1/volts}] x:x/line1/m1/p 8 9",
	} {
		var tried streams.Tried
		r.Call(http.MethodPost, "/derived/x/try", json.RawMessage(`{"settings": `+settings+`}`), &tried)
		got := fmt.Sprint(tried.Results, " of ", tried.Readings)
		for _, g := range tried.Groups {
			got += fmt.Sprint("; ", g.Name, " ", g.Inputs)
			for _, line := range g.Lines {
				got += " " + line.Stream + ":" + line.Name
				for _, p := range line.Points {
					got += fmt.Sprint(" ", *p.Number, p.Quality)
				}
			}
		}
		if got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", settings, got, want)
		}
	}
	converse(t, r, []exchange{
		{`POST /derived/x/try {"settings": {"where": "good"}, "span_ms": 60000}`, `"readings":0,"results":0`},
		{`POST /derived/x/try {"settings": {"where": "good"}, "span_ms": -1}`, "400"},
		{`POST /derived/x/try {"settings": {"from": "unborn"}}`, "a trial reads only streams that already run"},
		{`POST /derived/x/try {"settings": {"where": "${HOME}"}}`, "not expanded"},
		{`POST /derived/x/try {"settings": {"where": "value + \"<a>\" > 1"}}`, `"last_fault":"m1/amps: value + \"\u003ca\u003e\"`},
	})
	if slices.Contains(r.Gateway.Plan().Config.StreamNames(), "x") || r.File("gateway.yaml") != site {
		t.Error("a trial changed the configuration")
	}
}

func TestFailedExpressionsShowInTheStatus(t *testing.T) {
	r := start(t)
	converse(t, r, []exchange{{`POST /derived/x {"settings": {"calculate": {"p": "1 / volts"}}}`, "200"}, {`POST /draft/apply {}`, "200"}})
	testenv.Eventually(t, "the division by zero", func() bool {
		s := r.Gateway.Status().Streams["x"]
		return s.Faults == 1 && strings.HasPrefix(s.LastFault, "1 / volts")
	})
}
