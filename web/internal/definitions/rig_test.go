package definitions_test

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/catalog"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/tag"
	"github.com/taglift/taglift/web/internal/definitions"
	"github.com/taglift/taglift/web/internal/webtest"
)

const book = `syntax = "proto3";
package shop;
message Book { string title = 1; int32 price = 2; repeated float ratings = 3; }
`

type object = map[string]any

// rig is a gateway, and perhaps a broker that it reads.
type rig struct {
	*webtest.Rig
	t      *testing.T
	broker *testenv.Mosquitto
}

// start runs a gateway on some configuration, in which BROKER is the broker's address.
func start(t *testing.T, broker *testenv.Mosquitto, config string, files map[string]string) rig {
	url := "mqtt://" + testenv.FreeAddr(t)
	if broker != nil {
		url = broker.URL()
	}
	all := map[string]string{"gateway.yaml": webtest.Head + strings.ReplaceAll(config, "BROKER", `"`+url+`"`)}
	for name, text := range files {
		all[name] = text
	}
	return rig{webtest.Start(t, all), t, broker}
}

const plain = "sql: {conf: {mqtt: {default: {url: BROKER}}}}\n"

func (r rig) sql(statements string) []catalog.Result {
	r.t.Helper()
	var out definitions.Results
	r.Call("POST", "/sql", definitions.Script{Statements: statements}, &out)
	return out.Results
}

func (r rig) apply() {
	r.t.Helper()
	r.Call("POST", "/draft/apply", object{}, nil)
}

// run applies statements, and waits until every source is up.
func (r rig) run(statements string) {
	r.t.Helper()
	r.sql(statements)
	r.apply()
	testenv.Eventually(r.t, "the sources", func() bool {
		for _, s := range r.Gateway.Status().Sources {
			if !s.Up {
				return false
			}
		}
		return true
	})
}

func (r rig) set(path string, value any) {
	r.t.Helper()
	r.Call("PUT", "/draft/config/"+path, object{"value": value}, nil)
}

// refuses makes a request that must fail with an error that holds some text.
func (r rig) refuses(method, path string, body any, want string) {
	r.t.Helper()
	status, answer := r.Send(r.Request(method, path, body))
	if status == http.StatusOK || !strings.Contains(strings.ReplaceAll(string(answer), `\"`, `"`), want) {
		r.t.Errorf("%s %s %v\n got %d %s\nwant %s", method, path, body, status, answer, want)
	}
}

func (r rig) refusesSQL(statements, want string) {
	r.t.Helper()
	r.refuses("POST", "/sql", definitions.Script{Statements: statements}, want)
}

func (r rig) text(path string) string {
	_, answer := r.Send(r.Request("GET", path, nil))
	return string(answer)
}

func (r rig) publish(topic string, payloads ...string) {
	r.t.Helper()
	for _, payload := range payloads {
		cmd := exec.Command(testenv.Program(r.t, "mosquitto_pub"), "-h", "127.0.0.1", "-p", testenv.Port(r.broker.Addr), "-q", "1", "-t", topic, "-s")
		cmd.Stdin = strings.NewReader(payload)
		if out, err := cmd.CombinedOutput(); err != nil {
			r.t.Fatalf("mosquitto_pub: %v: %s", err, out)
		}
	}
}

// holds waits until a stream has as many readings as wanted, and compares them. A
// time is shown if it is the device's.
func (r rig) holds(stream string, want ...string) {
	r.t.Helper()
	log, err := r.Gateway.Log(stream)
	if err != nil {
		r.t.Fatal(err)
	}
	var got []string
	testenv.Eventually(r.t, fmt.Sprint(want), func() bool {
		got = nil
		for m, err := range log.Messages(0) {
			if err != nil {
				r.t.Fatal(err)
			}
			for _, reading := range m.Readings {
				got = append(got, show(&reading))
			}
		}
		return len(got) >= len(want)
	})
	equal(r.t, strings.Join(got, " "), strings.Join(want, " "))
}

func show(r *message.Reading) string {
	name := r.Series.Name
	if _, pointer, ok := strings.Cut(r.Series.Address, "#/"); ok {
		name = pointer
	}
	text := name + "=" + map[tag.Kind]string{tag.KindFloat64: "float:", tag.KindString: "string:", tag.KindBytes: "bytes:", tag.KindTime: "time:"}[r.Value.Kind()] + r.Value.String()
	if r.Quality != tag.Good {
		text += "!" + r.Quality.String()
	}
	if at := time.Unix(0, r.Time).UTC(); at.Year() == 2020 {
		text += "@" + at.Format(time.RFC3339Nano)
	}
	return text
}

func (r rig) describe(name string) catalog.Stream {
	r.t.Helper()
	return *r.sql("DESCRIBE STREAM " + name)[0].Stream
}

func equal(t *testing.T, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf(" got %v\nwant %s", got, want)
	}
}
