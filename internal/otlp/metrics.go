package otlp

import (
	"log/slog"
	"math"
	"time"

	dto "github.com/prometheus/client_model/go"
)

const cumulative = 2 // AggregationTemporality

// encodeMetrics keeps the names and gives no units, so that a collector which
// writes to Prometheus yields the series that a scrape would.
func encodeMetrics(families []*dto.MetricFamily, start, now time.Time) (items message) {
	if now.Round(0).Before(start) { // The clock was set back.
		start = now
	}
	for _, family := range families {
		var data message
		var kind field
		for _, m := range family.GetMetric() {
			point, labels := message{}.time(2, start).time(3, now), field(7)
			switch family.GetType() {
			case dto.MetricType_COUNTER:
				kind, point = 7, point.double(4, m.GetCounter().GetValue()) // sum, as_double
			case dto.MetricType_HISTOGRAM:
				kind, point, labels = 9, histogramPoint(point, m.GetHistogram()), 9
			case dto.MetricType_SUMMARY:
				kind, point = 11, summaryPoint(point, m.GetSummary())
			default:
				kind, point = 5, point.double(4, m.GetGauge().GetValue()+m.GetUntyped().GetValue()) // gauge
			}
			for _, label := range m.GetLabel() {
				point = point.attribute(labels, slog.String(label.GetName(), label.GetValue()))
			}
			data = data.bytes(1, point) // data_points
		}
		switch family.GetType() {
		case dto.MetricType_COUNTER:
			data = data.varint(2, cumulative).varint(3, 1) // is_monotonic
		case dto.MetricType_HISTOGRAM:
			data = data.varint(2, cumulative)
		}
		items = items.bytes(2, message{}.text(1, family.GetName()).text(2, family.GetHelp()).bytes(kind, data))
	}
	return items
}

// histogramPoint counts each bucket apart, where Prometheus adds them up.
func histogramPoint(point message, h *dto.Histogram) message {
	point = point.fixed(4, h.GetSampleCount()).double(5, h.GetSampleSum())
	var below uint64
	for _, b := range h.GetBucket() {
		if !math.IsInf(b.GetUpperBound(), 1) {
			point = point.fixed(6, b.GetCumulativeCount()-below).double(7, b.GetUpperBound()) // bucket_counts, explicit_bounds
			below = b.GetCumulativeCount()
		}
	}
	return point.fixed(6, h.GetSampleCount()-below)
}

func summaryPoint(point message, s *dto.Summary) message {
	point = point.fixed(4, s.GetSampleCount()).double(5, s.GetSampleSum())
	for _, q := range s.GetQuantile() {
		point = point.bytes(6, message{}.double(1, q.GetQuantile()).double(2, q.GetValue())) // quantile_values
	}
	return point
}
