package federate_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/pipeline/internal/federate"
)

const oneRow = `{"head":{"vars":["x"]},"results":{"bindings":[{"x":{"type":"literal","value":%q}}]}}`

func newClient(services string) (*federate.Client, error) {
	var report config.Report
	var all struct {
		Services map[string]config.Service `yaml:"services"`
	}
	config.Parse("gateway.yaml", "services: "+services, &report).Decode(&all)
	return federate.New(all.Services), report.Err()
}

func TestEndpoints(t *testing.T) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch query := r.FormValue("query"); r.URL.Path {
		case "/echo", "/unlisted":
			fmt.Fprintf(w, oneRow, query+" "+r.Header.Get("Authorization"))
		case "/moved":
			http.Redirect(w, r, "/unlisted", http.StatusTemporaryRedirect)
		case "/slow":
			<-r.Context().Done()
		case "/large":
			fmt.Fprintf(w, oneRow, strings.Repeat("x", 4<<20))
		case "/page":
			_, _ = io.WriteString(w, "<html>")
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	c, err := newClient(strings.ReplaceAll(`{a: {url: "@/echo", token: t, timeout: 30s}, b: {url: "@/moved", timeout: 30s}, c: {url: "@/slow", timeout: 20ms},
		d: {url: "@/large", timeout: 30s}, e: {url: "@/page", timeout: 30s}, f: {url: "@/none", timeout: 30s}}`, "@", server.URL))
	if err != nil {
		t.Fatal(err)
	}
	ask := func(path, want string) {
		result, err := c.Select(t.Context(), server.URL+path, "a&b")
		got := fmt.Sprint(err)
		if err == nil {
			got = result.Rows[0][0].Value()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
	var wg sync.WaitGroup
	for path, want := range map[string]string{
		"/echo": "a&b Bearer t", "/moved": "a redirect is not followed", "/large": "more than 4 MiB", "/page": "not SPARQL results in JSON",
		"/none": "404 Not Found", "/unlisted": "not under services", "/echo/": "not under services",
	} {
		for range 3 {
			wg.Go(func() { ask(path, want) })
		}
	}
	if wg.Wait(); requests.Load() != 5 {
		t.Errorf("%d requests, where each listed endpoint needs one", requests.Load())
	}
	ask("/slow", "no answer within 20ms")
}

func TestTheCacheIsBounded(t *testing.T) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		fmt.Fprintf(w, oneRow, "x")
	}))
	defer server.Close()
	c, _ := newClient(`{a: {url: "` + server.URL + `", cache: 1d, timeout: 30s}}`)
	long := strings.Repeat("q", 12<<20)
	for _, query := range []string{"first", long + "1", "first", long + "2", long + "3", "first"} {
		if _, err := c.Ask(t.Context(), federate.Question{Endpoint: server.URL, Query: query}); err != nil {
			t.Fatal(err)
		}
	}
	if requests.Load() != 5 {
		t.Errorf("%d requests, where the first is asked again only once it has made room", requests.Load())
	}
}

func TestMistakes(t *testing.T) {
	for services, want := range map[string]string{
		`{a: {}}`:                                      "services.a.url: must be an endpoint",
		`{a: {url: "file:///x"}}`:                      "must be an endpoint",
		`{a: {url: "http://u:p@127.0.0.1/"}}`:          "give the login as username and password",
		`{a: {url: "http://127.0.0.1/", timeout: 1h}}`: "must be from 1ms to 30s",
		`{a: {url: "http://127.0.0.1/"}, b: {url: "http://127.0.0.1/"}}`: "services.b.url: is given twice",
	} {
		if _, err := newClient(services); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", services, err, want)
		}
	}
}
