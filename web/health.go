package web

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/taglift/taglift/pipeline"
)

// handleHealth serves /healthz, /readyz and /metrics. They need no login, so they
// show no address, tag or value.
func handleHealth(mux *http.ServeMux, status func() pipeline.Status) {
	mux.Handle("GET /metrics", promhttp.HandlerFor(Metrics(status), promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		s := status()
		if reasons := s.NotReady(); len(reasons) > 0 {
			http.Error(w, strings.Join(reasons, "\n"), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ready")
	})
}
