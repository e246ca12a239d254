package e2e

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/testenv"
)

const pumpRows, pumpSensors, pumpMinutes = 1147, 8, 21

// TestPumpRig takes a real pump rig's data through Mosquitto into JetStream. What
// arrives is read by n3, and compared with the file in exact arithmetic.
func TestPumpRig(t *testing.T) {
	t.Parallel()
	file, err := os.Open(testenv.Shared(t, "plant/series_skab_valve1.csv"))
	check(t, err)
	defer file.Close()
	reader := csv.NewReader(file)
	reader.Comma = ';'
	rows, err := reader.ReadAll()
	check(t, err)
	sensors, rows := rows[0][1:1+pumpSensors], rows[1:]
	if len(rows) != pumpRows {
		t.Fatalf("the file has %d rows", len(rows))
	}
	n3 := testenv.Node(t, "testdata/parse.js")

	broker, addr := testenv.StartMosquitto(t, ""), testenv.FreeAddr(t)
	cloud := startJetStream(t, addr)
	g := newGateway(t, `
rules:
  - {match: "plant/{machine}#/{signal}", set: {name: "{machine}/{signal}", asset: "rig/{machine}", property: "{signal}"}}
sources:
  rig: {type: mqtt, url: "`+broker.URL()+`", topics: ["plant/#"], time: {path: /datetime, layout: "2006-01-02 15:04:05", zone: UTC}}
streams:
  minute: {window: {type: tumbling, size: 1m, lateness: 15s}, aggregate: [avg, min, max, count]}
sinks:
`+natsSink("cloud", addr, "from: [plant, minute]"))
	g.start()
	var payloads []string
	for _, row := range rows {
		payload := fmt.Sprintf(`{"datetime": %q`, row[0])
		for i, sensor := range sensors {
			payload += fmt.Sprintf(", %q: %s", sensor, row[1+i])
		}
		payloads = append(payloads, payload+"}")
	}
	publish(t, broker, "plant/pump", payloads)
	// The last minute is never ended by a later reading, only by the silence.
	g.waitMetric(fmt.Sprintf(`taglift_stream_results_total{stream="minute"} %d`, pumpMinutes*pumpSensors*4))
	g.stop()

	var documents []map[string]string
	ids := map[string]bool{}
	for _, r := range cloud.fetch() {
		if r.contentType != "application/trig" || !strings.HasPrefix(r.id, "urn:taglift:") || ids[r.id] {
			t.Fatalf("a message has the type %q and the ID %q", r.contentType, r.id)
		}
		ids[r.id], documents = true, append(documents, map[string]string{"type": r.contentType, "text": string(r.body)})
	}
	input, err := json.Marshal(documents)
	check(t, err)
	n3.Stdin, n3.Stderr = bytes.NewReader(input), t.Output()
	output, err := n3.Output()
	check(t, err)
	var parsed [][][3]string
	check(t, json.Unmarshal(output, &parsed))
	var all statements
	for _, triples := range parsed {
		all = append(all, group(triples)...)
	}
	if n := len(all.where("http://www.w3.org/1999/02/22-rdf-syntax-ns#type", sosa+"Observation")); n != (pumpRows+4*pumpMinutes)*pumpSensors {
		t.Errorf("got %d observations", n)
	}
	for i, sensor := range sensors {
		name := "pump/" + url.PathEscape(sensor)
		checkAggregates(t, all, name, checkReadings(t, all, name, rows, 1+i))
	}
}

// checkReadings returns the column's values by the end of their minute.
func checkReadings(t *testing.T, all statements, name string, rows [][]string, column int) map[string][]*big.Rat {
	observations := all.of(name)
	if len(observations) != len(rows) {
		t.Fatalf("%s has %d observations, want %d", name, len(observations), len(rows))
	}
	if described := slices.IndexFunc(all, func(s subject) bool { return s[""] == base+"sensor/"+name }); described < 0 ||
		described > slices.IndexFunc(all, func(s subject) bool { return s[""] == observations[0][""] }) {
		t.Errorf("the context of %s does not come before its first observation", name)
	}
	minutes := map[string][]*big.Rat{}
	for i, row := range rows {
		at, err := time.Parse(time.DateTime, row[0])
		check(t, err)
		o, want := observations[i], rational(t, row[column])
		if o[sosa+"resultTime"] != at.Format(time.RFC3339) || rational(t, o[sosa+"hasSimpleResult"]).Cmp(want) != 0 ||
			o[sosa+"resultQuality"] != "urn:taglift:Good" || o[sosa+"hasFeatureOfInterest"] != base+"asset/rig/pump" {
			t.Fatalf("row %v, column %d arrived as %v", row, column, o)
		}
		end := at.Truncate(time.Minute).Add(time.Minute).Format(time.RFC3339)
		minutes[end] = append(minutes[end], want)
	}
	return minutes
}

func checkAggregates(t *testing.T, all statements, name string, minutes map[string][]*big.Rat) {
	for end, values := range minutes {
		sum, n := new(big.Rat), big.NewRat(int64(len(values)), 1)
		for _, v := range values {
			sum.Add(sum, v)
		}
		for function, exact := range map[string]*big.Rat{
			"avg": sum.Quo(sum, n), "min": slices.MinFunc(values, (*big.Rat).Cmp), "max": slices.MaxFunc(values, (*big.Rat).Cmp), "count": n,
		} {
			found := all.of("minute/"+name+"/"+function).where(sosa+"resultTime", end)
			if len(found) != 1 || found[0][sosa+"usedProcedure"] != "urn:taglift:"+function {
				t.Fatalf("%s of %s to %s: got %v", function, name, end, found)
			}
			got, err := strconv.ParseFloat(found[0][sosa+"hasSimpleResult"], 64)
			want, _ := exact.Float64()
			if err != nil || got != want && (function != "avg" || math.Abs(got-want) > 1e-14*math.Abs(want)) {
				t.Errorf("%s of %s to %s is %v, want %v", function, name, end, got, want)
			}
		}
	}
}

func rational(t *testing.T, text string) *big.Rat {
	t.Helper()
	r, ok := new(big.Rat).SetString(text)
	if !ok {
		t.Fatalf("%q is not a number", text)
	}
	return r
}
