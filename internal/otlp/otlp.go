// Package otlp sends metrics and traces to an OpenTelemetry collector, if the
// standard OTEL_ variables ask for that.
//
// It writes the few messages that it needs itself. Metrics are those of /metrics,
// and spans are log records, so no other package knows of OpenTelemetry, and the
// binary carries neither its SDK nor gRPC.
package otlp

import (
	"context"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/taglift/taglift/internal/backoff"
)

// lastWords bounds the export at a stop, which a dead collector must not hold up.
const lastWords = 2 * time.Second

// Exporter sends the signals that are turned on, which may be none.
type Exporter struct {
	log             *slog.Logger
	started         time.Time
	metrics, traces *endpoint // nil if off
	metricsEvery    time.Duration
	tracesEvery     time.Duration
	spans           *spans
	resource        map[string]string
}

// New reads the environment through getenv. A signal whose variables are wrong is
// logged and left off, as that is no reason not to collect.
func New(getenv func(string) string, version string, log *slog.Logger) *Exporter {
	host, _ := os.Hostname() // An empty attribute is left out.
	e := &Exporter{
		log: log.With("for", "otlp"), started: time.Now(),
		resource: map[string]string{"service.name": "taglift", "service.version": version, "host.name": host},
	}
	if v := (&variables{getenv: getenv, signal: "METRICS"}); v.isOn() {
		e.metricsEvery = v.millis("OTEL_METRIC_EXPORT_INTERVAL", time.Minute)
		e.metrics = e.open(v, "/v1/metrics", "/opentelemetry.proto.collector.metrics.v1.MetricsService/Export")
	}
	if v := (&variables{getenv: getenv, signal: "TRACES"}); v.isOn() {
		e.tracesEvery = v.millis("OTEL_BSP_SCHEDULE_DELAY", 5*time.Second)
		e.spans = &spans{ratio: v.sampleRatio(), limit: v.number("OTEL_BSP_MAX_QUEUE_SIZE", 2048)}
		e.traces = e.open(v, "/v1/traces", "/opentelemetry.proto.collector.trace.v1.TraceService/Export")
	}
	return e
}

func (e *Exporter) open(v *variables, httpPath, grpcPath string) *endpoint {
	to := newEndpoint(v, httpPath, grpcPath)
	maps.Copy(e.resource, v.pairs("OTEL_RESOURCE_ATTRIBUTES"))
	if name := v.getenv("OTEL_SERVICE_NAME"); name != "" {
		e.resource["service.name"] = name
	}
	if v.err != nil {
		e.log.Error("a variable is wrong, so this signal is not exported", "signal", to.signal, "error", v.err)
		return nil
	}
	e.log.Info("exporting", "signal", to.signal, "to", to.url.Redacted())
	return to
}

// Trace returns a logger that also makes a span of each record with a duration
// under the key "took". The message names the span, and an "error" fails it.
func (e *Exporter) Trace(log *slog.Logger) *slog.Logger {
	if e.traces == nil {
		return log
	}
	return slog.New(&tracer{Handler: log.Handler(), spans: e.spans})
}

// Run exports until ctx ends, and then once more.
func (e *Exporter) Run(ctx context.Context, site string, metrics prometheus.Gatherer) {
	attributes := map[string]string{"service.instance.id": site}
	maps.Copy(attributes, e.resource)
	var resource message
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		if attributes[key] != "" {
			resource = resource.attribute(1, slog.String(key, attributes[key]))
		}
	}
	var signals sync.WaitGroup
	if e.metrics != nil {
		signals.Go(func() {
			e.export(ctx, e.metrics, e.metricsEvery, func() message {
				families, _ := metrics.Gather() // It returns all that it could gather.
				return request(resource, encodeMetrics(families, e.started, time.Now()))
			})
		})
	}
	if e.traces != nil {
		signals.Go(func() {
			e.export(ctx, e.traces, e.tracesEvery, func() message { return request(resource, e.spans.take()) })
		})
	}
	signals.Wait()
}

// export never retries. The next metrics hold all that these did, and spans are
// not worth keeping through an outage.
func (e *Exporter) export(ctx context.Context, to *endpoint, every time.Duration, next func() message) {
	defer to.client.CloseIdleConnections()
	sending, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastWords, stop) })()
	for failing, last := false, false; !last; {
		last = backoff.Sleep(ctx, every) != nil
		body := next()
		if body == nil {
			continue
		}
		err := to.send(sending, body)
		if err != nil && !failing {
			e.log.Warn("cannot export; trying on", "signal", to.signal, "error", err)
		} else if err == nil && failing {
			e.log.Info("exporting again", "signal", to.signal)
		}
		failing = err != nil
	}
}
