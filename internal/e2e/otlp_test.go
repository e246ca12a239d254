package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	metricspb "go.opentelemetry.io/proto/otlp/metrics/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/taglift/taglift/internal/testenv"
)

func TestOTLP(t *testing.T) {
	t.Parallel()
	var received testenv.Buffer
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		m := map[string]proto.Message{"/v1/metrics": &metricspb.MetricsData{}, "/v1/traces": &tracepb.TracesData{}}[r.URL.Path]
		if body, err := io.ReadAll(r.Body); err == nil && m != nil && proto.Unmarshal(body, m) == nil {
			_, _ = io.WriteString(&received, prototext.MarshalOptions{}.Format(m))
		}
	}))
	defer collector.Close()

	g := newGateway(t, "sources: {gateway: {type: health, every: 1s}}\nsinks: {copy: {type: file, path: out.trig}}\n")
	g.launchWith("OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL, "OTEL_METRIC_EXPORT_INTERVAL=200", "OTEL_BSP_SCHEDULE_DELAY=100")
	for _, text := range []string{
		`"service.instance.id"`, `"line1"`, `"taglift_source_readings_total"`, `"taglift_store_sync_duration_seconds"`,
		`"store.commit"`, `"sink.open"`, `"sink.send"`, `"taglift.sink"`,
	} {
		testenv.Eventually(t, text, func() bool { return strings.Contains(received.String(), text) })
	}
	if g.stop(); strings.Contains(g.Output(), "store.commit") {
		t.Error("the spans are in the log too")
	}
}
