package system

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"
)

// What is kept of the log.
const (
	maxLines     = 2000
	maxFieldSize = 2000
)

// Line is an entry of the log.
type Line struct {
	Time    time.Time `json:"time"`
	Level   string    `json:"level"`
	Message string    `json:"message"`
	// Fields are key=value pairs.
	Fields string `json:"fields,omitempty"`
}

// Logs keeps the latest lines of the gateway's log in memory.
type Logs struct {
	mu    sync.Mutex
	lines []Line
}

// Tee returns a logger that writes to log, and from level Info on to l.
func (l *Logs) Tee(log *slog.Logger) *slog.Logger {
	return slog.New(slog.NewMultiHandler(log.Handler(), keeper{logs: l}))
}

// Lines returns what is kept, the oldest first.
func (l *Logs) Lines() []Line {
	l.mu.Lock()
	defer l.mu.Unlock()
	return append([]Line{}, l.lines...)
}

type keeper struct {
	logs  *Logs
	attrs []slog.Attr
}

func (keeper) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

func (k keeper) WithGroup(string) slog.Handler { return k }

func (k keeper) WithAttrs(attrs []slog.Attr) slog.Handler {
	return keeper{k.logs, slices.Concat(k.attrs, attrs)}
}

func (k keeper) Handle(_ context.Context, r slog.Record) error {
	var fields []string
	for _, a := range slices.AppendSeq(slices.Clone(k.attrs), r.Attrs) {
		fields = append(fields, fmt.Sprintf("%s=%.*s", a.Key, maxFieldSize, a.Value.Resolve()))
	}
	line := Line{r.Time, strings.ToLower(r.Level.String()), r.Message, strings.Join(fields, " ")}
	k.logs.mu.Lock()
	defer k.logs.mu.Unlock()
	k.logs.lines = append(k.logs.lines[max(len(k.logs.lines)+1-maxLines, 0):], line)
	return nil
}
