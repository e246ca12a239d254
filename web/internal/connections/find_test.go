package connections_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/simonvetter/modbus"

	"github.com/taglift/taglift/internal/demo/cell"
	"github.com/taglift/taglift/internal/demo/sensors"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/web/internal/connections"
	"github.com/taglift/taglift/web/internal/webtest"
)

// hear listens to a source until an event is enough.
func hear(t *testing.T, rig *webtest.Rig, source string, enough func(connections.Heard) bool) {
	t.Helper()
	response, err := (&http.Client{Timeout: testenv.Patience}).Do(rig.Request("POST", "/connections/sources/"+source+"/listen", nil))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		var heard connections.Heard
		if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok && json.Unmarshal([]byte(data), &heard) == nil && enough(heard) {
			return
		}
	}
	t.Fatalf("listening to %s ended too soon, with status %d", source, response.StatusCode)
}

func TestListening(t *testing.T) {
	t.Parallel()
	rig, broker := start(t), serve(t, sensors.StartBroker)
	serve(t, sensors.Start, broker)
	serve(t, cell.Start, broker)
	add(rig, "sources/cell", keys{"type": "sparkplug", "url": "mqtt://" + broker})
	add(rig, "sources/all", keys{"type": "mqtt", "url": "mqtt://" + broker, "topics": []string{"#"}, "format": "json"})
	add(rig, "sources/off", keys{"type": "sparkplug", "url": "mqtt://" + testenv.FreeAddr(t)})

	hear(t, rig, "cell", func(h connections.Heard) bool {
		return slices.ContainsFunc(h.Entries, func(e connections.Entry) bool { return e.Address == "factory/cell1/robot#Speed" && e.Unit == "mm/s" })
	})
	var text, unreadable, value bool
	hear(t, rig, "all", func(h connections.Heard) bool {
		for _, topic := range h.Topics {
			text = text || topic.Topic == "plant/line1/oven1" && strings.HasPrefix(topic.Payload, `{"ts": `) && topic.Problem == ""
			unreadable = unreadable || strings.HasPrefix(topic.Topic, "spBv1.0/") && topic.Binary && topic.Problem != ""
		}
		value = value || slices.ContainsFunc(h.Entries, func(e connections.Entry) bool { return e.Address == "plant/line1/oven1#/humidity" })
		return text && unreadable && value
	})
	refused(t, rig, "POST", "/connections/sources/all/browse", keys{}, http.StatusUnprocessableEntity, "cannot list folders")
	if _, answer := rig.Send(rig.Request("POST", "/connections/sources/off/listen", nil)); !strings.Contains(string(answer), "refused") {
		t.Errorf("a broker that is down gave %s", answer)
	}
}

// device has 100 holding registers, and no input registers.
type device struct {
	modbus.RequestHandler
	sync.Mutex
	words [100]uint16
}

func (d *device) set(at int, words ...uint16) {
	d.Lock()
	defer d.Unlock()
	copy(d.words[at:], words)
}

func (d *device) HandleHoldingRegisters(r *modbus.HoldingRegistersRequest) ([]uint16, error) {
	d.Lock()
	defer d.Unlock()
	if end := int(r.Addr) + int(r.Quantity); end <= len(d.words) {
		return slices.Clone(d.words[r.Addr:end]), nil
	}
	return nil, modbus.ErrIllegalDataAddress
}

func (*device) HandleInputRegisters(*modbus.InputRegistersRequest) ([]uint16, error) {
	return nil, modbus.ErrIllegalFunction
}

func (d *device) start(addr string) (func(), error) {
	server, err := modbus.NewServer(&modbus.ServerConfiguration{URL: "tcp://" + addr, Logger: log.New(io.Discard, "", 0)}, d)
	if err != nil {
		return nil, err
	}
	return func() { _ = server.Stop() }, server.Start()
}

func TestMatchingADisplay(t *testing.T) {
	t.Parallel()
	rig, d := start(t), &device{}
	power := math.Float32bits(4.217)
	d.set(0, 2305)
	d.set(10, uint16(power), uint16(power>>16))
	d.set(20, 0x0013, 0x12D0)                 // 1250000
	d.set(30, 0xFF85)                         // -123
	d.set(40, 0x40C8, 0x1CD6, 0xC8B4, 0x3958) // 12345.678
	d.set(50, 777)
	d.set(60, 777)
	add(rig, "sources/m", keys{"type": "modbus", "url": "tcp://" + serve(t, d.start)})
	const path = "/connections/sources/m/match"
	match := func(shown string, drift float64, among ...connections.Way) (m connections.Matches) {
		rig.Call("POST", path, connections.Search{Shown: shown, Drift: drift, Ranges: []string{"hr:0-119", "ir:0-9"}, Among: among}, &m)
		return m
	}
	for shown, want := range map[string]string{
		"230.5":     "{hr:0 uint16 ABCD 0.1} 230.5 true",
		" 230,5 V":  "{hr:0 uint16 ABCD 0.1} 230.5 true",
		"231.9":     "{hr:0 uint16 ABCD 0.1} 230.5 false",
		"4.22":      "{hr:10 float32 CDAB 1} 4.217 true",
		"4217":      "{hr:10 float32 CDAB 1000} 4217 true",
		"1250.000":  "{hr:20 uint32 ABCD 0.001} 1250 true",
		"−12.3 °C":  "{hr:30 int16 ABCD 0.1} -12.3 true",
		"12345.678": "{hr:40 float64 ABCD 1} 12345.678 true",
	} {
		m := match(shown, 2)
		if m.Registers != 100 || len(m.Candidates) == 0 || fmt.Sprintf("%v %s %t", m.Candidates[0].Way, m.Candidates[0].Value, m.Candidates[0].Exact) != want {
			t.Errorf("%s: got %+v, want %s first", shown, m, want)
		}
	}
	if m := match("231.9", 0); m.Total != 0 {
		t.Errorf("a value that does not move fits %+v", m)
	}

	// Two registers hold the same, until one changes.
	both := match("77.7", 0)
	if both.Total < 2 || both.Candidates[0].Address != "hr:50" || both.Candidates[1].Address != "hr:60" || both.Candidates[0].Signed != "int16" {
		t.Fatalf("got %+v", both)
	}
	var ways []connections.Way
	for _, c := range both.Candidates {
		ways = append(ways, c.Way)
	}
	d.set(60, 0xFFF1)
	if m := match("-1.5", 0, ways...); m.Total != 1 || fmt.Sprint(m.Candidates[0].Way) != "{hr:60 int16 ABCD 0.1}" {
		t.Errorf("narrowing gave %+v", m)
	}

	for shown, words := range map[string]string{"0.0": "empty register", "1,234": "1234 or 1.234", "1 234": "not a number", "1.234,5": "not a number", "1e3": "not a number"} {
		refused(t, rig, "POST", path, connections.Search{Shown: shown, Ranges: []string{"hr:0-9"}}, http.StatusUnprocessableEntity, words)
	}
	for from, words := range map[string]string{"hr:0-5000": "at most 2000", "co:0-9": "whole registers", "40001": "hr:0"} {
		refused(t, rig, "POST", path, connections.Search{Shown: "1", Ranges: []string{from}}, http.StatusUnprocessableEntity, words)
	}

	var read connections.Entry
	rig.Call("POST", "/connections/sources/m/read", keys{"tag": keys{"address": "hr:10", "datatype": "float32", "byte_order": "CDAB", "scale": "1/10"}}, &read)
	if read.Value != "0.4217" || read.Quality != "Good" {
		t.Errorf("got %+v", read)
	}
	if rig.Call("POST", "/connections/sources/m/read", keys{"tag": keys{"address": "hr:200"}}, &read); read.Quality != "Bad" || read.Note == "" {
		t.Errorf("got %+v", read)
	}
}
