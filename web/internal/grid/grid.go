// Package grid serves the draft's tags with their live values, edits the tag
// table, and reads a tag's trend from the store.
package grid

import (
	"sync"
	"time"

	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/workspace"
)

const (
	// keepFor is how long the index outlives its last use.
	keepFor = 2 * time.Minute
	// A table of up to smallTable rows is checked before it is shown, for up to patience.
	smallTable = 5000
	patience   = time.Second
)

type service struct {
	*api.Env
	exports, trends, searches chan struct{} // semaphores

	mu       sync.Mutex
	index    *index
	check    *check        // the latest that has ended
	checking chan struct{} // closed when the one under way ends
	idle     *time.Timer
}

// Routes returns the package's part of the API.
func Routes(env *api.Env) []api.Route {
	s := &service{Env: env, exports: make(chan struct{}, 1), trends: make(chan struct{}, maxTrends), searches: make(chan struct{}, maxSearches)}
	return []api.Route{
		api.JSON("GET /tags", api.Viewer, "The IDs of the tags that match, in the draft's table or only heard", s.list),
		api.JSON("GET /tags/counts", api.Viewer, "How many tags each filter and each source has", s.counts),
		api.JSON("POST /tags/rows", api.Viewer, "Some tags, with their cells, errors and latest values", s.rows).Looking(),
		api.JSON("POST /tags/edits", api.Admin, "Change, add and delete rows of the draft's table, all or none", s.edit),
		api.JSON("POST /tags/undo", api.Admin, "Undo an edit, or the undoing of one", s.undo),
		api.Raw("GET /tags/export", api.Viewer, "The tags that match, as CSV or a workbook", "application/octet-stream", s.export),
		api.Events("GET /streams/{stream}/trend", api.Viewer, "A tag's stored readings, thinned out, from the newest back and then live", s.trend),
	}
}

// version says which files an index or a check is of. The running plan stands for
// those on disk.
type version struct {
	revision string
	plan     *pipeline.Plan
}

// with calls use with the draft's index, which is its own until it returns.
//
// Checking a large table takes too long to wait for. So the index has the table as
// it is now, and what is inherited and what is wrong as of the latest check. A check
// of a large table is only started if thorough is set.
func (s *service) with(thorough bool, use func(*index) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	x, err := s.current()
	if err != nil {
		return err
	}
	if small := len(x.table.Rows) <= smallTable; !x.isChecked() && (small || thorough) {
		if ended := s.startCheck(x.listing); small {
			s.mu.Unlock()
			select {
			case <-ended:
			case <-time.After(patience):
			}
			s.mu.Lock()
			if x, err = s.current(); err != nil {
				return err
			}
		}
	}
	return use(x)
}

// current is called with mu held.
func (s *service) current() (*index, error) {
	if s.idle == nil {
		s.idle = time.AfterFunc(keepFor, s.forget)
	}
	s.idle.Reset(keepFor)
	draft := s.Workspace.Draft()
	now := version{draft.Revision(), s.Gateway.Plan()}
	var l *listing
	if s.index != nil && s.index.version == now {
		if l = s.index.listing; s.index.check == s.check {
			return s.index, nil
		}
	} else {
		var err error
		if l, err = read(draft); err != nil {
			return nil, err
		}
		l.version = now
	}
	if s.check == nil || s.check.version.plan != now.plan {
		s.check = &check{version: version{plan: now.plan}, mapping: now.plan.Mapping, lines: l.lines()}
	}
	s.index = newIndex(l, s.check)
	return s.index, nil
}

func (s *service) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.index, s.check = nil, nil
}

// startCheck is called with mu held. It starts none while another is under way.
func (s *service) startCheck(l *listing) (ended <-chan struct{}) {
	if s.checking == nil {
		s.checking = make(chan struct{})
		go func() {
			c := newCheck(l, s.Loader)
			s.mu.Lock()
			defer s.mu.Unlock()
			close(s.checking)
			s.check, s.checking = c, nil
		}()
	}
	return s.checking
}

// latestMapping returns that of the latest check.
func (s *service) latestMapping() (m *mapping.Mapping, err error) {
	err = s.with(false, func(x *index) error {
		m = x.check.mapping
		return nil
	})
	return m, err
}

// namesIn returns the keys of a part of the configuration.
func namesIn(d *workspace.Draft, part string) map[string]any {
	value, _ := d.Get(part) // The check says what is wrong with it.
	names, _ := value.(map[string]any)
	return names
}
