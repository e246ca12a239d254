package web

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/taglift/taglift/fleet/central"
)

// handleHealth serves /healthz, /readyz and /metrics. They need no login, so they
// show no address, tag or value.
func handleHealth(mux *http.ServeMux, metrics prometheus.Gatherer, notReady func() (reasons []string)) {
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if reasons := notReady(); len(reasons) > 0 {
			http.Error(w, strings.Join(reasons, "\n"), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ready")
	})
}

// WorkerHealth serves those routes, and no others, for a worker of the central tier.
func WorkerHealth(status func() central.WorkerStatus) http.Handler {
	mux := http.NewServeMux()
	handleHealth(mux, withProcess(workerCollector(status)), func() []string {
		if !status().Joined {
			return []string{"the worker has not joined its tier"}
		}
		return nil
	})
	return mux
}

type workerCollector func() central.WorkerStatus

func (workerCollector) Describe(chan<- *prometheus.Desc) {}

func (c workerCollector) Collect(out chan<- prometheus.Metric) {
	s, m := c(), metrics{out: out}
	m.add("ready", "Whether /readyz answers 200.", is(s.Joined))
	m.add("problems", "Problems that `gateway status` lists for this worker.", float64(len(s.Problems)))
	m.add("worker_partitions", "Partitions that this worker has.", float64(s.Partitions))
	m.add("worker_waiting_packets", "Packets that this worker's partitions have yet to read.", float64(s.Waiting))
	m.add("worker_faults_total", "Failed expressions and queries, holes in the input, and what could not be read or written.", float64(s.Faults))
	m.add("worker_readings_total", "Readings that this worker has read, with those that it replayed.", float64(s.Readings))
}
