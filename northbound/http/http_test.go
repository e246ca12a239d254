package http_test

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/taglift/taglift/internal/sinktest"
	"github.com/taglift/taglift/northbound"
	sink "github.com/taglift/taglift/northbound/http"
)

func TestSuite(t *testing.T) {
	sinktest.Suite(t, sink.Connector(), sinktest.WebPeer(t, "batch: {max_messages: 20, compression: gzip}", func(r *http.Request, body []byte) northbound.Record {
		return sinktest.Received("", body, r.Header.Get)
	}))
}

// serve runs a sink against a server whose POSTs go to post.
func serve(t *testing.T, feed *sinktest.Feed, post http.HandlerFunc) *sinktest.Run {
	t.Parallel()
	routes := http.NewServeMux()
	routes.Handle("POST /in", post)
	routes.HandleFunc("/moved", func(http.ResponseWriter, *http.Request) { t.Error("a redirection was followed") })
	server := httptest.NewTLSServer(routes)
	t.Cleanup(server.Close)
	ca := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	return sinktest.Start(t, sink.Connector(), "url: "+server.URL+"/in?key=k\ntoken: abc\nheaders: {x-plant: Ghent}\ntls: {ca: "+ca+"}", feed)
}

func TestHeaders(t *testing.T) {
	feed := sinktest.Stocked(t, 1)
	var last atomic.Value
	serve(t, feed, func(_ http.ResponseWriter, r *http.Request) {
		h := r.Header.Get
		last.Store(strings.Join([]string{r.URL.RawQuery, h("Authorization"), h("X-Plant"), h("Content-Type"), h("Taglift-Id")}, "|"))
	}).WaitDrained()
	if want := "key=k|Bearer abc|Ghent|application/trig|" + feed.Messages()[0].ID.String(); last.Load() != want {
		t.Errorf("got %v, want %s", last.Load(), want)
	}
}

func TestStatusesThatKeepTheData(t *testing.T) {
	for status, paused := range map[int]bool{302: true, 403: true, 404: true, 415: true, 408: false, 409: false, 429: false, 500: false, 503: false} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			var mended atomic.Bool
			run := serve(t, sinktest.Stocked(t, 3), func(w http.ResponseWriter, _ *http.Request) {
				if !mended.Load() {
					w.Header().Set("Location", "/moved")
					http.Error(w, "not now", status)
				}
			})
			if s := run.WaitError(http.StatusText(status) + ` ("not now")`); s.Paused != paused {
				t.Errorf("the status is %+v", s)
			}
			mended.Store(true)
			run.WaitDrained()
			run.CheckBooks("plant", northbound.Books{Stored: 3, Delivered: 3})
		})
	}
}

func TestRetryAfterIsHeeded(t *testing.T) {
	var posts atomic.Int32
	run := serve(t, sinktest.Stocked(t, 1), func(w http.ResponseWriter, _ *http.Request) {
		posts.Add(1)
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	run.Wait("further offers", func(s northbound.Status) bool { return s.Resends >= 3 })
	if posts.Load() != 1 {
		t.Errorf("the server got %d posts", posts.Load())
	}
}

func TestBadRequestIsADeadLetter(t *testing.T) {
	run := serve(t, sinktest.Stocked(t, 3), func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.Header.Get("Taglift-Id"), ":1") {
			w.WriteHeader(http.StatusBadRequest)
		}
	})
	run.WaitDrained()
	run.CheckBooks("plant", northbound.Books{Stored: 3, Delivered: 2, DeadLettered: 1})
}

func TestServerThatTakesNothingDoesNotEmptyTheBacklog(t *testing.T) {
	run := serve(t, sinktest.Stocked(t, 100), func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadRequest) })
	if books := run.WaitPaused().Streams["plant"]; books.DeadLettered > 32 || books.Waiting < 68 {
		t.Errorf("the books are %+v", books)
	}
}

func TestWrongOptions(t *testing.T) {
	sinktest.Refuses(t, sink.Connector(), map[string]string{
		"token: a":                                        "url: is required",
		"url: ftp://127.0.0.1":                            "must be a server's address",
		"{username: a, token: b}":                         "only one of",
		"{username: a, auth: ntlm}":                       "neither basic nor digest",
		"headers: {content-type: a/b}":                    "set by the gateway",
		"headers: {'a b': c}":                             "not the name of a header",
		`headers: {a: "` + sinktest.WrongSecret + `\nb"}`: "line break",
		"max_size: 10":                                    "at least 1 KiB",
	})
}
