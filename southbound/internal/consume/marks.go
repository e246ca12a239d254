package consume

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/taglift/taglift/internal/fsutil"
	"github.com/taglift/taglift/southbound"
)

// SaveEvery is the CommitEvery of a source with Marks, as each save wears flash.
const SaveEvery = 5 * time.Second

const marksVersion = 1

// Mark is a position in one part of a log, such as a shard. It serves as a receipt.
type Mark[P any] struct {
	Part     string
	Position P
}

// Marks are the positions of a source whose broker keeps none. With the mode
// Resume they are saved in a file. P must survive a trip through JSON.
type Marks[P any] struct {
	// Taken is where reading goes on. It belongs to the link's Receive.
	Taken map[string]P

	path  string // "" for none
	saved marksFile[P]
}

type marksFile[P any] struct {
	Version int `json:"version"`
	// Of names the log, so that no position is applied to another.
	Of        string       `json:"of"`
	Positions map[string]P `json:"positions"`
}

// NewMarks returns marks that are ready to Use.
func NewMarks[P any](setup southbound.Setup, plan Plan) *Marks[P] {
	if plan.Mode != Resume {
		return &Marks[P]{}
	}
	return &Marks[P]{path: filepath.Join(setup.Dir, url.PathEscape(setup.Name)+".position.json")}
}

// Use selects the positions for a log at each connection, and reports whether
// there are any. Those of another log are given up.
func (m *Marks[P]) Use(of string, out *southbound.Output) bool {
	if m.Taken == nil {
		out.Warn("position", m.load())
		m.Taken = maps.Clone(m.saved.Positions)
	}
	if m.saved.Of != of || m.Taken == nil {
		m.saved, m.Taken = marksFile[P]{Version: marksVersion, Of: of, Positions: map[string]P{}}, map[string]P{}
	}
	return len(m.Taken) > 0
}

func (m *Marks[P]) load() error {
	if m.path == "" {
		return nil
	}
	text, err := os.ReadFile(m.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = json.Unmarshal(text, &m.saved)
	}
	if err == nil && m.saved.Version != marksVersion {
		err = fmt.Errorf("it has version %d", m.saved.Version)
	}
	if err != nil {
		m.saved = marksFile[P]{}
		return fmt.Errorf("%s cannot be read, so reading began at start: %w", m.path, err)
	}
	return nil
}

// Forget gives up the parts that the log no longer has.
func (m *Marks[P]) Forget(gone func(part string) bool) {
	maps.DeleteFunc(m.Taken, func(part string, _ P) bool { return gone(part) })
	maps.DeleteFunc(m.saved.Positions, func(part string, _ P) bool { return gone(part) })
}

// Save keeps positions that are durable. A failure is only a warning: it costs
// repeats after a restart, and the next call tries again.
func (m *Marks[P]) Save(marks []Mark[P], out *southbound.Output) {
	if m.path == "" {
		return
	}
	for _, mark := range marks {
		m.saved.Positions[mark.Part] = mark.Position
	}
	text, err := json.Marshal(m.saved)
	if err == nil {
		err = fsutil.WriteFile(m.path, append(text, '\n'), 0o600)
	}
	out.Warn("saving the position", err)
}
