package web

import (
	"maps"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/store"
)

// Metrics returns what /metrics shows of a gateway and its process.
func Metrics(status func() pipeline.Status) prometheus.Gatherer {
	return withProcess(collector(status))
}

func withProcess(own prometheus.Collector) prometheus.Gatherer {
	registry := prometheus.NewRegistry()
	registry.MustRegister(own, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}

// collector turns the gateway's status into metrics at each scrape, so that the
// two never disagree. Labels come from the configuration, and so are bounded.
type collector func() pipeline.Status

// Describe sends nothing, as a reload changes what there is.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	s := c()
	m := metrics{out: out}
	m.add("ready", "Whether /readyz answers 200.", is(len(s.NotReady()) == 0))
	m.add("config_refused", "Whether the last reload was refused.", is(s.ReloadError != ""))
	m.add("problems", "Problems that `gateway status` lists.", float64(len(s.Problems())))
	m.add("clock_synchronised", "Whether a time service has set the clock.", is(s.Clock.Synchronised))
	m.add("clock_doubted", "Whether the readings that the clock stamps are marked Uncertain.", is(s.Clock.Doubted))
	m.add("clock_steps_total", "Jumps of the clock.", float64(s.Clock.Steps))
	for _, c := range s.Certificates {
		m.with("kind", c.Kind).with("name", c.Name).with("role", c.Role).
			add("certificate_expiry_timestamp_seconds", "When a certificate expires, in Unix time.", float64(c.Expires.Unix()))
	}

	m.add("store_bytes", "Size of the store's segments.", float64(s.Store.Size))
	m.add("store_max_bytes", "Cap on the store's size.", float64(s.Store.MaxSize))
	m.add("store_room_bytes", "What sources can write before they block or messages are dropped.", float64(s.Store.Room))
	m.add("store_blocked", "Whether sources are blocked by a full or failing store.", is(s.Store.Blocked != ""))
	m.add("store_blocked_seconds_total", "Time for which sources were blocked.", s.Store.BlockedTime.Seconds())
	m.add("store_commits_total", "Frames written and synced.", float64(s.Store.Commits))
	m.add("store_written_bytes_total", "Bytes written to segments.", float64(s.Store.BytesWritten))
	m.add("store_sync_seconds_total", "Time spent writing and syncing frames.", s.Store.SyncTime.Seconds())
	m.syncTimes(s.Store.Totals)
	m.add("dead_letters", "Dead letters that are kept.", float64(s.Store.DeadLetters))

	for name, source := range s.Sources {
		m.with("source", name).source(source)
	}
	for name, stream := range s.Streams {
		m := m.with("stream", name)
		m.add("stream_messages_total", "Messages ever stored in a stream.", float64(stream.End))
		if stream.Derived {
			m.add("stream_results_total", "Results of a derived stream.", float64(stream.Results))
			m.add("stream_late_readings_total", "Readings that came after their window had closed.", float64(stream.Late))
			m.add("stream_failed_runs_total", "Runs of a query or of shapes that failed, as over a limit.", float64(stream.FailedRuns))
			m.add("stream_invalid_total", "Messages or readings that failed a stream's shapes.", float64(stream.Invalid))
		}
	}
	for name, sink := range s.Sinks {
		m.with("sink", name).sink(sink)
	}
	for _, o := range s.Orphans {
		m.with("sink", o.Sink).with("stream", o.Stream).add("orphaned_messages", "Messages kept for a sink that was removed.", float64(o.Waiting))
	}
}

func (m metrics) syncTimes(t store.Totals) {
	buckets := map[float64]uint64{}
	for i, n := range t.SyncsWithin {
		buckets[store.SyncBound(i).Seconds()] = n
	}
	desc := prometheus.NewDesc("taglift_store_sync_duration_seconds", "Time to write and sync a frame.", nil, m.labels)
	m.out <- prometheus.MustNewConstHistogram(desc, t.Commits, t.SyncTime.Seconds(), buckets)
}

func (m metrics) source(s pipeline.SourceStatus) {
	m.add("source_up", "Whether a source is connected and its link proven.", is(s.Up))
	m.add("source_problems", "Tags, nodes and units of a source that have a problem.", float64(len(s.Warnings)))
	m.add("source_tags", "Tags that a source has.", float64(s.Lifted.Tags))
	m.add("source_messages_total", "Messages stored from a source.", float64(s.Messages))
	m.add("source_gaps_total", "Gaps recorded for a source.", float64(s.Gaps))
	m.add("source_dead_letters_total", "Payloads that a source could not read.", float64(s.DeadLetters))
	for outcome, n := range map[string]uint64{
		"stored": s.Lifted.Readings, "duplicate": s.Lifted.Duplicates, "deadband": s.Lifted.Deadbanded, "over_limit": s.Lifted.OverLimit,
	} {
		m.with("outcome", outcome).add("source_readings_total", "Readings of a source, by what became of them.", float64(n))
	}
	for event, n := range s.Counts {
		m.with("event", event).add("source_events_total", "Connections, and the events of a source's protocol.", float64(n))
	}
	if offset, ok := s.WorstClockOffset(); ok {
		m.add("source_clock_offset_seconds", "How far the furthest device clock of a source is ahead of the gateway's.", offset.Seconds())
	}
}

func (m metrics) sink(s pipeline.SinkStatus) {
	m.add("sink_up", "Whether a sink is connected.", is(s.Up))
	m.add("sink_paused", "Whether a sink waits for its configuration to be mended.", is(s.Paused))
	m.add("sink_contexts_total", "Context messages delivered.", float64(s.Contexts))
	m.add("sink_resends_total", "Records that were offered again.", float64(s.Resends))
	m.add("sink_sent_bytes_total", "Bytes offered to a sink.", float64(s.Bytes))
	var age time.Duration
	if !s.Oldest.IsZero() {
		age = max(time.Since(s.Oldest), 0)
	}
	m.add("sink_backlog_age_seconds", "Age of a sink's oldest waiting message.", age.Seconds())
	for stream, b := range s.Streams {
		for state, n := range map[string]uint64{
			"delivered": b.Delivered, "waiting": b.Waiting, "dead_lettered": b.DeadLettered,
			"dropped": b.Dropped, "skipped": b.Skipped, "damaged": b.Damaged,
		} {
			m.with("stream", stream).with("state", state).add("sink_messages", "A sink's books: each stored message is in one state.", float64(n))
		}
	}
}

// metrics sends samples with some labels.
type metrics struct {
	out    chan<- prometheus.Metric
	labels prometheus.Labels
}

func (m metrics) with(label, value string) metrics {
	labels := prometheus.Labels{label: value}
	maps.Copy(labels, m.labels)
	return metrics{m.out, labels}
}

// add sends a counter if the name ends in _total, and otherwise a gauge.
func (m metrics) add(name, help string, value float64) {
	kind := prometheus.GaugeValue
	if strings.HasSuffix(name, "_total") {
		kind = prometheus.CounterValue
	}
	m.out <- prometheus.MustNewConstMetric(prometheus.NewDesc("taglift_"+name, help, nil, m.labels), kind, value)
}

func is(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
