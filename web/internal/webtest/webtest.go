// Package webtest runs a gateway and its web server within a test.
package webtest

import (
	"bytes"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/file"
	"github.com/taglift/taglift/northbound/nats"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/modbus"
	"github.com/taglift/taglift/southbound/mqtt"
	"github.com/taglift/taglift/southbound/opcua"
	"github.com/taglift/taglift/southbound/sparkplug"
	"github.com/taglift/taglift/web"
	"github.com/taglift/taglift/web/internal/access"
	"github.com/taglift/taglift/web/internal/api"
)

// Head starts a gateway.yaml.
const Head = "version: 1\nsite: {id: line1, base: \"https://plant.example/\"}\nstore: {commit_every: 10ms, max_size: 64MiB}\n"

// Rig is a running gateway, and an admin's client of its API.
type Rig struct {
	Dir, URL string
	Gateway  *pipeline.Gateway
	Server   *web.Server
	t        testing.TB
	session  *http.Cookie
	viewer   string // a token
}

// Start runs a gateway on some files, one of which is gateway.yaml.
func Start(t testing.TB, files map[string]string, extra ...pipeline.Connectors) *Rig {
	t.Helper()
	r := &Rig{Dir: t.TempDir(), t: t}
	for name, text := range files {
		r.must(os.WriteFile(filepath.Join(r.Dir, name), []byte(text), 0o600))
	}
	server := web.NewServer(slog.New(slog.DiscardHandler))
	loader := pipeline.Loader{Path: filepath.Join(r.Dir, "gateway.yaml"), Log: server.Log(), Connectors: pipeline.Connectors{
		Sources: []southbound.Connector{opcua.Connector(), sparkplug.Connector(), mqtt.Connector(), modbus.Connector()},
		Sinks:   []northbound.Connector{nats.Connector(), file.Connector()},
	}}
	for _, c := range extra {
		loader.Connectors.Sources = append(loader.Connectors.Sources, c.Sources...)
		loader.Connectors.Sinks = append(loader.Connectors.Sinks, c.Sinks...)
	}
	plan, err := loader.Load()
	r.must(err)
	r.Gateway, err = pipeline.Open(plan, loader.Log)
	r.must(err)
	r.Gateway.Start()
	t.Cleanup(func() { r.must(r.Gateway.Close()) })
	r.Server = server
	code := server.Invite("admin")
	server.Attach(r.Gateway, loader)
	listener := httptest.NewServer(server)
	t.Cleanup(listener.Close)
	r.URL = listener.URL
	response, err := http.DefaultClient.Do(r.Request(http.MethodPost, "/session", access.Login{Code: code}))
	r.must(err)
	defer response.Body.Close()
	r.session, err = http.ParseSetCookie(response.Header.Get("Set-Cookie"))
	r.must(err)
	return r
}

// AsStranger takes the admin's rights from a request.
func (r *Rig) AsStranger(request *http.Request) *http.Request {
	request.Header.Del("Cookie")
	return request
}

// AsViewer gives a request a viewer's rights in place of the admin's.
func (r *Rig) AsViewer(request *http.Request) *http.Request {
	r.t.Helper()
	if r.viewer == "" {
		var secret access.Secret
		r.Call(http.MethodPost, "/tokens", access.NewToken{Name: "viewer", Role: api.Viewer}, &secret)
		r.viewer = secret.Token
	}
	request.Header.Set("Authorization", "Bearer "+r.viewer)
	return r.AsStranger(request)
}

func (r *Rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// Request makes a request with an admin's rights and If-Match: *. body is nil,
// bytes, or something to send as JSON.
func (r *Rig) Request(method, path string, body any) *http.Request {
	r.t.Helper()
	data, isRaw := body.([]byte)
	if !isRaw && body != nil {
		var err error
		data, err = json.Marshal(body)
		r.must(err)
	}
	request, err := http.NewRequestWithContext(r.t.Context(), method, r.URL+api.Prefix+path, bytes.NewReader(data))
	r.must(err)
	if !isRaw && body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	request.Header.Set("If-Match", "*")
	if r.session != nil {
		request.AddCookie(r.session)
	}
	return request
}

// Send returns the status and the body of the answer.
func (r *Rig) Send(request *http.Request) (int, []byte) {
	r.t.Helper()
	response, err := http.DefaultClient.Do(request)
	r.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	r.must(err)
	return response.StatusCode, body
}

// Call makes a request that must succeed, and decodes the answer unless out is nil.
func (r *Rig) Call(method, path string, body, out any) {
	r.t.Helper()
	status, answer := r.Send(r.Request(method, path, body))
	if status != http.StatusOK {
		r.t.Fatalf("%s %s: %d %s", method, path, status, answer)
	}
	if out != nil {
		r.must(json.Unmarshal(answer, out))
	}
}

// File returns a file of the configuration's folder.
func (r *Rig) File(name string) string {
	r.t.Helper()
	data, err := os.ReadFile(filepath.Join(r.Dir, name))
	r.must(err)
	return string(data)
}
