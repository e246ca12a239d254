package api

import (
	"errors"
	"log/slog"
	"net/http"
	"strings"

	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/web/internal/workspace"
)

// Env is what routes work on.
type Env struct {
	Gateway   *pipeline.Gateway
	Loader    pipeline.Loader
	Workspace *workspace.Workspace
	// Dir is the web server's folder within the store's. It may not exist yet.
	Dir string
	Log *slog.Logger
}

// RevisionHeader gives the draft's revision in the answer to a change.
const RevisionHeader = "Draft-Revision"

// Change edits the draft for a request, whose If-Match must be the revision that
// its sender saw, or "*".
func (e *Env) Change(r *Request, edit func(*workspace.Draft) error) (*workspace.Draft, error) {
	revision := strings.Trim(r.Header.Get("If-Match"), `"`)
	if revision == "" {
		return nil, Errorf(http.StatusPreconditionRequired, "send the draft's revision in If-Match, or * to overwrite whatever it holds")
	}
	draft, err := e.Workspace.Change(revision, edit)
	if errors.Is(err, workspace.ErrConflict) {
		return nil, Errorf(http.StatusPreconditionFailed, "%v", err)
	}
	if err == nil {
		r.Reply.Header().Set(RevisionHeader, draft.Revision())
	}
	return draft, err
}
