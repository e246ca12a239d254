package otlp

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	metricspb "go.opentelemetry.io/proto/otlp/metrics/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/taglift/taglift/internal/testenv"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

// newExporter takes variables as NAME=value, with no OTEL_ and with @ for EXPORTER_OTLP_.
func newExporter(variables string) (*Exporter, *testenv.Buffer) {
	env := map[string]string{}
	for _, v := range strings.Fields(strings.ReplaceAll(variables, "@", "EXPORTER_OTLP_")) {
		name, value, _ := strings.Cut(v, "=")
		env["OTEL_"+name] = value
	}
	var logged testenv.Buffer
	return New(func(name string) string { return env[name] }, "v1.2.3", slog.New(slog.NewTextHandler(&logged, nil))), &logged
}

// collector stands in for one, and decodes with the protocol's own generated code.
// MetricsData and TracesData are defined to have the form of the export requests.
type collector struct {
	*httptest.Server
	metrics metricspb.MetricsData
	traces  tracepb.TracesData
	refuses bool
}

func newCollector(t *testing.T) *collector {
	c := &collector{}
	into := map[string]proto.Message{
		"/v1/metrics": &c.metrics, "/opentelemetry.proto.collector.metrics.v1.MetricsService/Export": &c.metrics,
		"/v1/traces": &c.traces, "/opentelemetry.proto.collector.trace.v1.TraceService/Export": &c.traces,
	}
	c.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		check(t, err)
		grpc, zipped := r.Header.Get("Content-Type") == "application/grpc", r.Header.Get("Content-Encoding") == "gzip"
		if grpc {
			if r.ProtoMajor != 2 || int(binary.BigEndian.Uint32(body[1:])) != len(body)-5 {
				t.Errorf("this is not gRPC: %s % x", r.Proto, body[:5])
			}
			zipped, body = body[0] == 1 && r.Header.Get("Grpc-Encoding") == "gzip", body[5:]
			w.Header().Set(http.TrailerPrefix+"Grpc-Status", map[bool]string{false: "0", true: "16"}[c.refuses])
		} else if c.refuses {
			w.WriteHeader(http.StatusUnauthorized)
		}
		if zipped {
			z, _ := gzip.NewReader(bytes.NewReader(body))
			body, _ = io.ReadAll(z)
		}
		if !c.refuses && r.Header.Get("Authorization") != "Bearer a=b" {
			t.Errorf("got the headers %v", r.Header)
		}
		check(t, proto.Unmarshal(body, into[r.URL.Path]))
	}))
	c.Config.Protocols = new(http.Protocols)
	c.Config.Protocols.SetHTTP1(true)
	c.Config.Protocols.SetHTTP2(true)
	c.Config.Protocols.SetUnencryptedHTTP2(true)
	t.Cleanup(c.Close)
	return c
}

// exportOnce has a stopping exporter send a sample of each kind of metric.
func exportOnce(t *testing.T, e *Exporter) {
	counter := prometheus.NewCounterVec(prometheus.CounterOpts{Name: "a_total", Help: "A count."}, []string{"sink"})
	gauge := prometheus.NewGauge(prometheus.GaugeOpts{Name: "b"})
	histogram := prometheus.NewHistogram(prometheus.HistogramOpts{Name: "c", Buckets: []float64{1, 2}, ConstLabels: prometheus.Labels{"k": "v"}})
	summary := prometheus.NewSummary(prometheus.SummaryOpts{Name: "d", Objectives: map[float64]float64{0.5: 0.01}})
	counter.WithLabelValues("cloud").Add(3)
	gauge.Set(-1.5)
	for _, x := range []float64{0.5, 1.5, 1.5, 9} {
		histogram.Observe(x)
	}
	summary.Observe(7)
	registry := prometheus.NewRegistry()
	registry.MustRegister(counter, gauge, histogram, summary)
	ctx, stop := context.WithCancel(t.Context())
	stop()
	e.Run(ctx, "line1", registry)
}

func shows(t *testing.T, m proto.Message, wanted ...string) {
	t.Helper()
	squeeze := strings.NewReplacer(" ", "")
	text := squeeze.Replace(prototext.MarshalOptions{}.Format(m))
	for _, want := range wanted {
		if !strings.Contains(text, squeeze.Replace(want)) {
			t.Errorf("want %s in %s", want, text)
		}
	}
}

func TestSignalsArriveOverEachTransport(t *testing.T) {
	certs := testenv.MakeCerts(t)
	secure := "@CERTIFICATE=" + certs.CA + " @CLIENT_CERTIFICATE=" + certs.Cert + " @CLIENT_KEY=" + certs.Key
	for name, variables := range map[string]string{
		"HTTP": "", "gzip": "@COMPRESSION=gzip", "gRPC": "@PROTOCOL=grpc", "gRPC with gzip": "@PROTOCOL=grpc @COMPRESSION=gzip",
		"TLS": secure, "gRPC with TLS": "@PROTOCOL=grpc " + secure,
	} {
		t.Run(name, func(t *testing.T) {
			c := newCollector(t)
			if strings.Contains(variables, secure) {
				pair, err := tls.LoadX509KeyPair(certs.Cert, certs.Key)
				check(t, err)
				c.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAnyClientCert, NextProtos: []string{"h2", "http/1.1"}}
				c.StartTLS()
			} else {
				c.Start()
			}
			e, logged := newExporter(variables + " @ENDPOINT=" + c.URL + " @HEADERS=authorization=Bearer%20a=b RESOURCE_ATTRIBUTES=plant=K%C3%B6ln BSP_MAX_QUEUE_SIZE=2")
			log := e.Trace(e.log).With("sink", "cloud")
			log.Info("no span")
			log.Debug("sink.send", "took", time.Second, "records", 5, "error", nil)
			log.Debug("sink.open", "took", time.Second, "error", errors.New("bad \xff"))
			log.Debug("one too many", "took", time.Second)
			exportOnce(t, e)
			if c.Close(); strings.Contains(logged.String(), "WARN") || !strings.Contains(logged.String(), "no span") {
				t.Fatal(logged)
			}

			shows(t, &c.metrics,
				`key:"service.name" value:{string_value:"taglift"}`, `"v1.2.3"`, `"line1"`, `key:"plant" value:{string_value:"Köln"}`,
				`name:"a_total" description:"A count." sum:{data_points:{attributes:{key:"sink" value:{string_value:"cloud"}}`,
				`as_double:3} aggregation_temporality:AGGREGATION_TEMPORALITY_CUMULATIVE is_monotonic:true`, `name:"b" gauge:`, `as_double:-1.5`,
				`histogram:{data_points:{attributes:{key:"k"`,
				`count:4 sum:12.5 bucket_counts:1 bucket_counts:2 bucket_counts:1 explicit_bounds:1 explicit_bounds:2}`,
				`count:1 sum:7 quantile_values:{quantile:0.5 value:7}`)
			spans := c.traces.GetResourceSpans()[0].GetScopeSpans()[0].GetSpans()
			if len(spans) != 2 || spans[0].EndTimeUnixNano-spans[0].StartTimeUnixNano != 1e9 || spans[0].Status != nil ||
				len(spans[0].TraceId) != 16 || len(spans[0].SpanId) != 8 || slices.Equal(spans[0].TraceId, spans[1].TraceId) {
				t.Fatalf("got %v", spans)
			}
			shows(t, spans[0], `name:"sink.send"`, `key:"taglift.sink" value:{string_value:"cloud"}`, `key:"taglift.records" value:{int_value:5}`)
			shows(t, spans[1], "status:{message:\"bad \uFFFD\" code:STATUS_CODE_ERROR}")
		})
	}
}

func TestRefusalIsLogged(t *testing.T) {
	for protocol, want := range map[string]string{"http/protobuf": "401 Unauthorized", "grpc": `gRPC status \"16\"`} {
		c := newCollector(t)
		c.refuses = true
		c.Start()
		e, logged := newExporter("@PROTOCOL=" + protocol + " @ENDPOINT=" + c.URL)
		if exportOnce(t, e); !strings.Contains(logged.String(), want) {
			t.Errorf("want %s in %s", want, logged)
		}
	}
}

// Nothing is sent here: the exporters are only made.
func TestVariables(t *testing.T) {
	const on = "@ENDPOINT=http://127.0.0.1:1/otlp/ "
	const metrics, traces = "http://127.0.0.1:1/otlp/v1/metrics", "http://127.0.0.1:1/otlp/v1/traces"
	for variables, want := range map[string][3]string{
		"":                          {},
		"SERVICE_NAME=x":            {},
		on + "SDK_DISABLED=TRUE":    {},
		on:                          {metrics, traces},
		on + "TRACES_EXPORTER=none": {metrics},
		"METRICS_EXPORTER=otlp":     {"http://localhost:4318/v1/metrics"},

		"@TRACES_ENDPOINT=http://127.0.0.1:1/t":                             {"", "http://127.0.0.1:1/t"},
		"@METRICS_ENDPOINT=127.0.0.1:1 @PROTOCOL=grpc @INSECURE=true":       {"http://127.0.0.1:1/opentelemetry.proto.collector.metrics.v1.MetricsService/Export"},
		"@ENDPOINT=127.0.0.1:1":                                             {"", "", "OTEL_EXPORTER_OTLP_ENDPOINT: it is not a URL"},
		on + "@METRICS_PROTOCOL=http/json":                                  {"", traces, "is not one of http/protobuf, grpc"},
		on + "@HEADERS=secret":                                              {"", "", "HEADERS: item 1 is not key=value"},
		on + "METRIC_EXPORT_INTERVAL=10s":                                   {"", traces, "OTEL_METRIC_EXPORT_INTERVAL"},
		on + "TRACES_SAMPLER=parentbased_traceidratio TRACES_SAMPLER_ARG=2": {metrics, "", "from 0 to 1"},
		on + "@CERTIFICATE=missing.pem":                                     {"", "", "OTEL_EXPORTER_OTLP_CERTIFICATE: open missing.pem"},
	} {
		e, logged := newExporter(variables)
		var got [2]string
		for i, to := range []*endpoint{e.metrics, e.traces} {
			if to != nil {
				got[i] = to.url.String()
			}
		}
		text := logged.String()
		if got != [2]string(want[:2]) || !strings.Contains(text, want[2]) || strings.Contains(text, "ERROR") != (want[2] != "") || strings.Contains(text, "secret") {
			t.Errorf("%s: got %q, want %q\n%s", variables, got, want, text)
		}
	}
}

func TestSampling(t *testing.T) {
	for sampler, bounds := range map[string][2]int{"always_on": {1000, 1000}, "always_off": {0, 0}, "traceidratio": {100, 400}} {
		e, _ := newExporter("TRACES_EXPORTER=otlp TRACES_SAMPLER_ARG=0.25 TRACES_SAMPLER=" + sampler)
		for range 1000 {
			e.Trace(e.log).Debug("work", "took", time.Second)
		}
		if n := e.spans.count; n < bounds[0] || n > bounds[1] {
			t.Errorf("%s kept %d spans of 1000", sampler, n)
		}
	}
}
