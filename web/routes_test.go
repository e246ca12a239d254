package web_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/webtest"
)

// site has one of each thing that a route may look at. Nothing listens on port 1.
var site = map[string]string{
	"gateway.yaml": webtest.Head + `tags: tags.csv
sources:
  plant: {type: modbus, url: "tcp://127.0.0.1:1"}
sinks:
  out: {type: file, path: out.trig}
`,
	"tags.csv": "source,address,name,asset,unit,datatype\nplant,hr:0,plant,line1/oven,degC,int16\n",
}

var wildcard = regexp.MustCompile(`\{[^}]*\}`)

// pathOf fills in a route's wildcards with the name of a source, a stream and a tag.
func pathOf(pattern string) string { return wildcard.ReplaceAllString(pattern, "plant") }

// statusOf does not wait for the end of a stream.
func statusOf(t *testing.T, request *http.Request) int {
	t.Helper()
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestEveryRouteWithoutALoginAndAsAViewer(t *testing.T) {
	open := []string{"GET /session", "POST /session", "POST /setup"}
	viewersOwn := []string{"DELETE /session", "PUT /password"}
	rig := webtest.Start(t, site)
	draft := func() (d struct{ Revision string }) {
		rig.Call(http.MethodGet, "/draft", nil, &d)
		return d
	}
	before := draft()
	for _, route := range rig.Server.Routes() {
		name := route.Method + " " + route.Path
		request := func() *http.Request { return rig.Request(route.Method, pathOf(route.Path), nil) }
		if (route.Role == api.Anyone) != slices.Contains(open, name) {
			t.Errorf("%s is for %s", name, route.Role)
		}
		if route.Role == api.Anyone {
			continue
		}
		if route.Role == api.Viewer && route.Method != http.MethodGet && !route.Looks && !slices.Contains(viewersOwn, name) {
			t.Errorf("%s lets a viewer change something", name)
		}
		withWrongToken := rig.AsStranger(request())
		withWrongToken.Header.Set("Authorization", "Bearer taglift_WRONG")
		for _, r := range []*http.Request{rig.AsStranger(request()), withWrongToken} {
			if status, body := rig.Send(r); status != http.StatusUnauthorized || !strings.HasPrefix(string(body), `{"error":"log in`) {
				t.Errorf("%s without a login: %d %s", name, status, body)
			}
		}
		if route.Gives == api.EventStream && route.Role == api.Viewer {
			// A stream says nothing until it has an event, so it is called as one that has already ended.
			ended, cancel := context.WithCancel(t.Context())
			cancel()
			answer := httptest.NewRecorder()
			r := rig.AsViewer(request()).WithContext(ended)
			rig.Server.ServeHTTP(answer, r)
			if answer.Code == http.StatusUnauthorized || answer.Code == http.StatusForbidden {
				t.Errorf("%s as a viewer: %d", name, answer.Code)
			}
			continue
		}
		status := statusOf(t, rig.AsViewer(request()))
		wantRefusal := route.Role == api.Admin || name == "PUT /password" // A token has no password.
		if (status == http.StatusForbidden) != wantRefusal || status == http.StatusUnauthorized || status == http.StatusInternalServerError {
			t.Errorf("%s is for %s, and a viewer got %d", name, route.Role, status)
		}
	}
	if draft() != before || rig.File("gateway.yaml") != site["gateway.yaml"] {
		t.Error("the walk changed the configuration")
	}
	for path, want := range map[string]int{"/healthz": 200, "/metrics": 200, "/": 200, "/api/v1/nothing": 401, "/api/v1/": 401} {
		request, _ := http.NewRequest(http.MethodGet, rig.URL+path, nil)
		if status := statusOf(t, request); status != want {
			t.Errorf("%s without a login: %d, want %d", path, status, want)
		}
	}
	if status := statusOf(t, rig.Request(http.MethodGet, "/nothing", nil)); status != http.StatusNotFound {
		t.Errorf("an unknown route: %d", status)
	}
}
