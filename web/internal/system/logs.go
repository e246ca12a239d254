package system

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"slices"
	"sync"
)

// What is kept of the log.
const (
	maxLines    = 2000
	maxLineSize = 8 << 10
)

// Logs keeps the latest lines of the gateway's log in memory.
type Logs struct {
	mu    sync.Mutex
	lines []json.RawMessage
}

// Tee returns a logger that writes to log, and from level Info on to l.
func (l *Logs) Tee(log *slog.Logger) *slog.Logger {
	shorten := func(_ []string, a slog.Attr) slog.Attr {
		if kind := a.Value.Kind(); kind != slog.KindTime && a.Key != slog.LevelKey {
			text := a.Value.String()
			a.Value = slog.StringValue(text[:min(len(text), maxLineSize)])
		}
		return a
	}
	return slog.New(slog.NewMultiHandler(log.Handler(), slog.NewJSONHandler(l, &slog.HandlerOptions{ReplaceAttr: shorten})))
}

// Write takes one line.
func (l *Logs) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines = append(l.lines[max(len(l.lines)+1-maxLines, 0):], bytes.Clone(line))
	return len(line), nil
}

func (l *Logs) all() []json.RawMessage {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.lines)
}
