package web

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/https"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// served is a gateway behind the server's own listener.
type served struct {
	t       *testing.T
	address string
	log     testenv.Buffer
	server  *Server
	gateway *pipeline.Gateway
	loader  pipeline.Loader
}

func serve(t *testing.T, keys string) *served {
	s := &served{t: t}
	s.server = NewServer(slog.New(slog.NewTextHandler(&s.log, nil)))
	s.loader = pipeline.Loader{Path: filepath.Join(t.TempDir(), "gateway.yaml"), Log: s.server.Log()}
	s.write(keys)
	plan, err := s.loader.Load()
	must(t, err)
	s.gateway, err = pipeline.Open(plan, s.loader.Log)
	must(t, err)
	s.gateway.Start()
	t.Cleanup(func() { must(t, s.gateway.Close()) })
	s.server.Attach(s.gateway, s.loader)
	l, err := s.server.Listen(plan.Config)
	must(t, err)
	s.address = l.Addr().String()
	server := &http.Server{Handler: s.server}
	go func() { _ = server.Serve(l) }()
	t.Cleanup(func() { server.Close() })
	return s
}

func (s *served) write(keys string) {
	text := "version: 1\nsite: {id: a, base: \"https://plant.example/\"}\nsources: {}\nweb: {listen: \"127.0.0.1:0\", " + keys + "}\n"
	must(s.t, os.WriteFile(s.loader.Path, []byte(text), 0o600))
}

func (s *served) reload(keys string) {
	s.write(keys)
	must(s.t, s.gateway.Reload(s.loader))
}

// want makes a request under a name, always to the server's own address.
func (s *served) want(status int, method, url string, trust *tls.Config) http.Header {
	s.t.Helper()
	transport := &http.Transport{TLSClientConfig: trust, ForceAttemptHTTP2: true, DialContext: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("tcp", s.address)
	}}
	defer transport.CloseIdleConnections()
	request, _ := http.NewRequestWithContext(s.t.Context(), method, url, nil)
	response, err := transport.RoundTrip(request)
	must(s.t, err)
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); response.StatusCode != status {
		s.t.Errorf("%s %s: %d %s, want %d", method, url, response.StatusCode, body, status)
	}
	return response.Header
}

// trusting believes a file's certificate, on a machine whose clock shows the given time.
func trusting(t *testing.T, path string, now time.Time) *tls.Config {
	data, err := os.ReadFile(path)
	must(t, err)
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(data)
	return &tls.Config{RootCAs: pool, Time: func() time.Time { return now }}
}

func TestHTTPSIsTheDefaultOffLoopback(t *testing.T) {
	for listen, want := range map[string]bool{
		"127.0.0.1:80": false, "[::1]:80": false, "localhost:80": false, ":80": true, "0.0.0.0:80": true, "[::]:80": true, "192.0.2.7:80": true, "gateway:80": true,
	} {
		if got := (config.Web{Listen: listen}).Secure(); got != want {
			t.Errorf("%s: %v", listen, got)
		}
	}
}

func TestOnePortServesHTTPSAndRedirectsHTTP(t *testing.T) {
	s := serve(t, "https: true")
	silent, err := net.Dial("tcp", s.address)
	must(t, err)
	defer silent.Close()

	c := s.gateway.Plan().Config
	own := filepath.Join(dirOf(c), "https.pem")
	for _, year := range []int{1971, 2026, 2200} {
		s.want(200, "GET", "https://127.0.0.1/api/v1/session", trusting(t, own, time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)))
	}
	if to := s.want(307, "GET", "http://localhost:8443/a?b", nil).Get("Location"); to != "https://localhost:8443/a?b" {
		t.Errorf("redirected to %s", to)
	}
	s.want(400, "POST", "http://localhost/api/v1/session", nil)
	s.want(200, "GET", "http://localhost/metrics", nil)

	// Another process finds the same code and certificate, and the pages' log has no code.
	e, err := OpenAccounts(c, s.server.Log()).Entrance()
	must(t, err)
	if log := s.log.String(); !strings.Contains(log, "https://"+s.address+"/#/setup/"+e.Code) || !strings.Contains(log, "sha256="+e.Fingerprint) {
		t.Errorf("the entrance is %+v, and the log %s", e, log)
	}
	for _, route := range s.server.Routes() {
		if route.Path == "/logs" {
			w := httptest.NewRecorder()
			must(t, route.Serve(&api.Request{Request: httptest.NewRequest(http.MethodGet, "/", nil), Reply: w}))
			if shown := w.Body.String(); strings.Contains(shown, e.Code) || !strings.Contains(shown, e.Fingerprint) {
				t.Errorf("the pages show %s", shown)
			}
		}
	}
	if info, err := os.Stat(own); err != nil || info.Mode() != 0o600 {
		t.Errorf("the key is kept as %v, %v", info, err)
	}

	must(t, os.WriteFile(own, []byte("damaged"), 0o600))
	s.reload("https: true, hosts: [gateway.plant.example]")
	_, err = OpenAccounts(s.gateway.Plan().Config, s.server.Log()).Entrance()
	must(t, err)
	s.want(200, "GET", "https://gateway.plant.example/", trusting(t, own, time.Now()))
	s.reload("")
	s.want(200, "GET", "http://localhost/", nil)
}

func TestAGivenCertificateIsReadAgainWhenItChanges(t *testing.T) {
	first, second := testenv.MakeCerts(t), testenv.MakeCerts(t)
	s := serve(t, fmt.Sprintf("cert: %q, key: %q", first.Cert, first.Key))
	old := trusting(t, first.CA, time.Now())
	s.want(200, "GET", "https://127.0.0.1/", old)
	must(t, os.Rename(second.Cert, first.Cert))
	s.want(200, "GET", "https://127.0.0.1/", old) // Half a renewal changes nothing.
	must(t, os.Rename(second.Key, first.Key))
	s.want(200, "GET", "https://127.0.0.1/", trusting(t, second.CA, time.Now()))

	for keys, want := range map[string]string{
		"cert: a.pem": "cert and key go together", "cert: a.pem, key: a.pem": "gateway.yaml:4: web.cert: open",
		"cert: a, key: a, https: false": "has no use", `hosts: ["https://a:1"]`: "with no scheme or port",
	} {
		s.write(keys)
		if _, err := s.loader.Load(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", keys, err)
		}
	}
}

func TestOnlyKnownNamesAreAnswered(t *testing.T) {
	s := serve(t, "")
	for _, host := range append(https.Names(config.Web{}), "LOCALHOST.:9", "127.0.0.1", "[::1]:9") {
		s.want(200, "GET", "http://"+host+"/api/v1/session", nil)
	}
	for path, status := range map[string]int{"/": 421, "/api/v1/session": 421, "/healthz": 200} {
		header := s.want(status, "GET", "http://localhost.plant.example"+path, nil)
		if !strings.HasPrefix(header.Get("Content-Security-Policy"), "default-src 'self';") || header.Get("X-Content-Type-Options") != "nosniff" {
			t.Errorf("%s has the headers %v", path, header)
		}
	}
	s.reload("hosts: [Localhost.Plant.Example]")
	s.want(200, "GET", "http://localhost.plant.example/", nil)
}

func TestABodyThatStallsIsCutOffAndALongAnswerIsNot(t *testing.T) {
	const patience = 300 * time.Millisecond
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := io.ReadAll(pace(w, r.Body, patience)); errors.Is(err, os.ErrDeadlineExceeded) {
			w.WriteHeader(http.StatusRequestTimeout)
			return
		}
		select {
		case <-r.Context().Done():
			w.WriteHeader(http.StatusGone)
		case <-time.After(2 * patience):
		}
	}))
	defer server.Close()
	for body, want := range map[string]string{"ab": "408", "abcd": "200"} {
		conn, err := net.Dial("tcp", server.Listener.Addr().String())
		must(t, err)
		fmt.Fprint(conn, "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 4\r\n\r\n"+body)
		if line, _ := bufio.NewReader(conn).ReadString('\n'); !strings.Contains(line, want) {
			t.Errorf("%q: %s", body, line)
		}
		conn.Close()
	}
}
