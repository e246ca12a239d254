package otlp

import (
	"context"
	"crypto/rand"
	"log/slog"
	mathrand "math/rand/v2"
	"slices"
	"sync"
	"time"
)

const (
	kindInternal = 1 // Span.SpanKind
	statusError  = 2 // Status.StatusCode
)

// tracer is a slog.Handler that passes records on, and makes spans of some.
type tracer struct {
	slog.Handler
	spans *spans
	attrs []slog.Attr
}

func (t *tracer) Enabled(context.Context, slog.Level) bool { return true }

func (t *tracer) WithAttrs(attrs []slog.Attr) slog.Handler {
	return &tracer{t.Handler.WithAttrs(attrs), t.spans, slices.Concat(t.attrs, attrs)}
}

func (t *tracer) WithGroup(name string) slog.Handler {
	return &tracer{t.Handler.WithGroup(name), t.spans, t.attrs}
}

func (t *tracer) Handle(ctx context.Context, r slog.Record) error {
	for a := range r.Attrs {
		if a.Key == "took" && a.Value.Kind() == slog.KindDuration && mathrand.Float64() < t.spans.ratio {
			t.spans.add(t.span(r, a.Value.Duration()))
		}
	}
	if !t.Handler.Enabled(ctx, r.Level) {
		return nil
	}
	return t.Handler.Handle(ctx, r)
}

// span encodes a record as a trace of one span, which has just ended.
func (t *tracer) span(r slog.Record, took time.Duration) message {
	var ids [24]byte
	rand.Read(ids[:])
	span := message{}.bytes(1, ids[:16]).bytes(2, ids[16:]) // trace_id, span_id
	span = span.text(5, r.Message).varint(6, kindInternal).time(7, r.Time.Add(-took)).time(8, r.Time)
	for _, a := range slices.AppendSeq(slices.Clone(t.attrs), r.Attrs) {
		switch {
		case a.Key == "took" || a.Value.Any() == nil:
		case a.Key == "error":
			span = span.bytes(15, message{}.text(2, a.Value.String()).varint(3, statusError)) // status
		default:
			span = span.attribute(9, slog.Attr{Key: "taglift." + a.Key, Value: a.Value})
		}
	}
	return span
}

// spans wait for the next export. Those beyond the limit are dropped.
type spans struct {
	ratio float64
	limit int

	mu    sync.Mutex
	items message
	count int
}

func (s *spans) add(span message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.count < s.limit {
		s.items, s.count = s.items.bytes(2, span), s.count+1
	}
}

func (s *spans) take() (items message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	items, s.items, s.count = s.items, nil, 0
	return items
}
