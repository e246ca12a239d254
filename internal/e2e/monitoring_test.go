package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
)

func projectFile(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(testenv.Root(), name))
	check(t, err)
	return string(text)
}

// dashboardQueries returns the dashboard's queries, with Grafana's variables filled in.
func dashboardQueries(t *testing.T) (queries []string) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	check(t, json.Unmarshal([]byte(projectFile(t, "configs/monitoring/dashboard.json")), &dashboard))
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, strings.NewReplacer("$__rate_interval", "5m", "$instance", ".*").Replace(target.Expr))
		}
	}
	return queries
}

// busyGateway returns a gateway that has each kind of metric.
func busyGateway(t *testing.T) *gateway {
	broker, certs := startMosquitto(t), testenv.MakeCerts(t)
	nowhere := testenv.FreeAddr(t)
	config := mqttSource(broker) + "  gateway: {type: health, every: 1s}\n" +
		"streams:\n  minute: {window: {size: 1m}, aggregate: [max]}\nsinks:\n" +
		natsSink("cloud", nowhere, fmt.Sprintf("tls: {ca: %q, cert: %q, key: %q}", certs.CA, certs.Cert, certs.Key))
	g := newGateway(t, config+natsSink("old", nowhere, ""))
	g.start()
	publish(t, broker, "plant/oven", counter(0, 3))
	g.waitMetric(`taglift_source_messages_total{source="sensors"} 3`)
	testenv.Eventually(t, "the health of both sinks", func() bool { return strings.Contains(g.run("export"), "gateway/sink/old/up") })
	g.configure(config)
	g.run("reload")
	return g
}

func TestWatchingAGateway(t *testing.T) {
	t.Parallel()
	g := busyGateway(t)
	_, metrics := g.get("/metrics")

	t.Run("rules and dashboard name only metrics that exist", func(t *testing.T) {
		used := projectFile(t, "configs/monitoring/alerts.yaml") + projectFile(t, "configs/monitoring/dashboard.json")
		selectors := regexp.MustCompile(`\b((?:taglift|process|go)_\w+)(\{[^}]*\})?`).FindAllStringSubmatch(used, -1)
		if len(selectors) < 30 {
			t.Fatalf("found only %d metrics", len(selectors))
		}
		for _, selector := range selectors {
			wanted := []string{""}
			for _, label := range regexp.MustCompile(`(state|outcome)=~?\\?"([\w|]+)`).FindAllStringSubmatch(selector[2], -1) {
				for value := range strings.SplitSeq(label[2], "|") {
					wanted = append(wanted, fmt.Sprintf("%s=%q", label[1], value))
				}
			}
			for _, label := range wanted {
				if !regexp.MustCompile(`(?m)^` + selector[1] + `[ {].*` + label).MatchString(metrics) {
					t.Errorf("/metrics has no %s with %s", selector[1], label)
				}
			}
		}
	})
	t.Run("the manual has every metric", func(t *testing.T) {
		manual := projectFile(t, "docs/monitoring.md")
		for _, name := range regexp.MustCompile(`# TYPE taglift_(\w+)`).FindAllStringSubmatch(metrics, -1) {
			if !strings.Contains(manual, "`"+name[1]+"`") {
				t.Errorf("docs/monitoring.md lacks %s", name[1])
			}
		}
	})
	t.Run("certificates that end within a day are problems", func(t *testing.T) {
		contains(t, metrics, `taglift_certificate_expiry_timestamp_seconds{kind="sink",name="cloud",role="own"} `)
		contains(t, g.run("status"), `sink cloud: its own certificate "CN=taglift" expires on`, `its trusted certificate "CN=test authority"`)
	})
	t.Run("health is tags", func(t *testing.T) {
		var stored statements
		testenv.Eventually(t, "the removed sink's tags to go stale", func() bool {
			stored = parse(t, []byte(g.run("export")))
			return len(stored.of("gateway/sink/old/up").where(sosa+"resultQuality", "urn:taglift:Stale")) == 1
		})
		room, up := stored.of("gateway/store/room"), stored.values("gateway/source/sensors/up")
		if len(room) == 0 || room[0]["http://qudt.org/schema/qudt/hasUnit"] != "http://qudt.org/vocab/unit/BYTE" || up[len(up)-1] != "true" ||
			stored.values("gateway/sink/cloud/up")[0] != "false" {
			t.Errorf("got the room %v, and a source that is up: %v", room, up)
		}
		contains(t, g.run("check", "--connect", "--config", onlyHealth(t)), "source gateway: ok")
	})
	g.stop()
}

func onlyHealth(t *testing.T) string {
	return filepath.Join(newGateway(t, "sources: {gateway: {type: health}}\n").dir, "gateway.yaml")
}
