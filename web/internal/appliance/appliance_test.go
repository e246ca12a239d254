package appliance

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/box"
	"github.com/taglift/taglift/web/internal/api"
)

func call(t *testing.T, socket, pattern, body string) (int, string) {
	t.Helper()
	t.Setenv("TAGLIFT_APPLIANCE_SOCKET", socket)
	for _, route := range Routes(nil) {
		if route.Method+" "+route.Path != pattern {
			continue
		}
		if route.Method != http.MethodGet && route.Role != api.Admin {
			t.Errorf("%s is not for admins only", pattern)
		}
		reply, request := httptest.NewRecorder(), httptest.NewRequest(route.Method, route.Path, strings.NewReader(body))
		if route.Takes == "" {
			request.Header.Set("Content-Type", "application/json")
		}
		if err := route.Serve(&api.Request{Request: request, Reply: reply}); err != nil {
			api.Fail(reply, err)
		}
		return reply.Code, reply.Body.String()
	}
	t.Fatal("there is no route", pattern)
	return 0, ""
}

func TestRoutes(t *testing.T) {
	// The stand-in for the root service says what it was sent.
	running := filepath.Join(t.TempDir(), "s")
	l, err := net.Listen("unix", running)
	if err != nil {
		t.Fatal(err)
	}
	service := &httptest.Server{Listener: l, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var answer any = box.Status{Version: r.URL.Path + " " + string(body)}
		if string(body) == "forged" {
			w.WriteHeader(http.StatusUnprocessableEntity)
			answer = box.Refusal{Text: "not signed"}
		}
		_ = json.NewEncoder(w).Encode(answer)
	})}}
	service.Start()
	defer service.Close()
	stopped, absent := running+"2", ""

	for _, c := range []struct {
		socket, pattern, body string
		status                int
		want                  string
	}{
		{running, "GET /appliance", "", 200, `{"box":{"version":"/status "`},
		{running, "PUT /appliance/network", `{"hostname": "x"}`, 200, `/try {\"hostname\":\"x\"}`},
		{running, "POST /appliance/network/confirm", "", 200, "/confirm"},
		{running, "POST /appliance/network/take-back", "", 200, "/take-back"},
		{running, "POST /appliance/restart", "", 200, "/restart"},
		{running, "POST /appliance/update", "bundle", 200, "/install bundle"},
		{running, "POST /appliance/update", "forged", 422, "not signed"},
		{stopped, "GET /appliance", "", 503, "cannot reach taglift-appliance.service"},
		{absent, "GET /appliance", "", 200, `{"box":null}`},
		{absent, "POST /appliance/restart", "", 404, "does not run the Taglift image"},
	} {
		if status, body := call(t, c.socket, c.pattern, c.body); status != c.status || !strings.Contains(body, c.want) {
			t.Errorf("%s %s: got %d %s, want %d %s", c.pattern, c.body, status, body, c.status, c.want)
		}
	}
}
