// Package workspace holds the draft: changes to a gateway's files that have not
// been applied. There is one, which all editors share.
package workspace

import (
	"crypto/rand"
	"errors"
	"sync"

	"github.com/taglift/taglift/pipeline"
)

// ErrConflict refuses a change that was made without seeing an earlier one.
var ErrConflict = errors.New("someone else has changed the draft; look at their change, and make yours again")

// Workspace is safe for concurrent use.
type Workspace struct {
	mu    sync.Mutex
	draft *Draft
}

// Open returns the workspace of the configuration that loader reads.
func Open(loader pipeline.Loader) *Workspace {
	return &Workspace{draft: &Draft{loader: loader, revision: rand.Text()}}
}

// Draft returns the present draft, which must not be edited; see Draft.Fork.
func (w *Workspace) Draft() *Draft {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.draft
}

// Change edits the draft, all or nothing, if it still has the revision that the
// editor saw. The revision "*" stands for any.
func (w *Workspace) Change(revision string, edit func(*Draft) error) (*Draft, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if revision != "*" && revision != w.draft.revision {
		return nil, ErrConflict
	}
	next := w.draft.Fork()
	if err := edit(next); err != nil {
		return nil, err
	}
	w.draft = next
	return next, nil
}

// Reset drops every change.
func (w *Workspace) Reset() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.draft = w.draft.Fork()
	clear(w.draft.files)
}
