package connections

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
	"github.com/taglift/taglift/web/internal/api"
)

const (
	browseTimeout = 2 * time.Minute
	maxListed     = 5_000  // in one level
	maxBrowsed    = 50_000 // in and below a folder
	// maxMembers is how many members of an array or structure are offered one by
	// one. A larger value is offered whole.
	maxMembers = 64
)

// Entry is a value that a source can read, or a folder of them.
type Entry struct {
	Address string `json:"address"`
	Member  string `json:"member,omitempty"`
	Folder  bool   `json:"folder,omitempty"`
	// Name is the device's, as a path from the folder that was asked for.
	Name    string `json:"name,omitempty"`
	Value   string `json:"value"`
	Quality string `json:"quality"`
	Unit    string `json:"unit,omitempty"`
	Note    string `json:"note,omitempty"`
	// InTable says that the draft's tag table has a row for it.
	InTable bool `json:"in_table,omitempty"`
}

// Browse asks what a folder holds.
type Browse struct {
	Named
	// From is a folder's address, or "" for the top.
	From string `json:"from"`
	// Deep asks for the values at every level below, in place of one level.
	Deep bool `json:"deep"`
}

// Listing is what a folder holds.
type Listing struct {
	Entries []Entry `json:"entries"`
	// Incomplete says why there may be more.
	Incomplete string `json:"incomplete,omitempty"`
}

// place tells the tags of a source apart.
type place struct{ address, member string }

// tabled returns the tags of a source that have a row in the draft's table.
func (s *service) tabled(source string) map[place]bool {
	places := map[place]bool{}
	if table, err := s.Workspace.Draft().Table(); err == nil { // Adding to a broken table fails, and says why.
		for i := range table.Rows {
			if table.Get(i, "source") == source {
				places[place{table.Get(i, "address"), table.Get(i, "member")}] = true
			}
		}
	}
	return places
}

func entryOf(r tag.Reading, tabled map[place]bool) Entry {
	meta := cmp.Or(r.Meta, &tag.Meta{})
	unit := meta.Unit
	if strings.HasPrefix(unit, "unece:") {
		unit = mapping.UnitSymbol(unit)
	}
	return Entry{
		Address: r.Address, Member: r.Member, Name: meta.Name, Unit: unit, Note: fmt.Sprintf("%.200s", meta.Label),
		Value: fmt.Sprintf("%.100s", r.Value), Quality: r.Quality.String(), InTable: tabled[place{r.Address, r.Member}],
	}
}

func (s *service) browse(r *api.Request, in Browse) (Listing, error) {
	source, err := sourceAs[interface {
		southbound.Browser
		southbound.Lister
	}](s, Unsaved{Named: in.Named}, "list folders")
	if err != nil {
		return Listing{}, err
	}
	ctx, end, err := s.begin(r, browseTimeout)
	if err != nil {
		return Listing{}, err
	}
	defer end()
	look, c := source.List, collector{limit: maxListed, tabled: s.tabled(in.Name), entries: []Entry{}}
	if in.Deep {
		look, c.limit = source.Browse, maxBrowsed
	}
	ctx, c.stop = context.WithCancelCause(ctx)
	defer c.stop(nil)
	err = look(ctx, in.From, c.add)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("the server took more than %v; choose a smaller folder", browseTimeout)
	} else if err = s.explain(cmp.Or(context.Cause(ctx), err)); err == nil {
		return Listing{Entries: c.entries}, nil
	}
	if len(c.entries) == 0 {
		return Listing{}, err
	}
	return Listing{c.entries, err.Error()}, nil
}

// collector makes entries of what a browser finds, up to a limit.
type collector struct {
	limit   int
	tabled  map[place]bool
	stop    context.CancelCauseFunc
	entries []Entry
	members int // of the last entry's address so far
}

func (c *collector) add(f southbound.Found) {
	if n := len(c.entries); f.Member == "" || n == 0 || c.entries[n-1].Address != f.Address {
		c.members = 0
	}
	if c.members++; c.members > maxMembers {
		if c.members == maxMembers+1 {
			c.entries = c.entries[:len(c.entries)-maxMembers+1]
		}
		whole := &c.entries[len(c.entries)-1]
		whole.Member, whole.Value, whole.InTable = "", fmt.Sprintf("%d values", c.members), c.tabled[place{f.Address, ""}]
		return
	}
	if len(c.entries) == c.limit {
		c.members = 0
		c.stop(fmt.Errorf("only the first %d are listed", c.limit))
		return
	}
	e := entryOf(f.Reading, c.tabled)
	e.Folder, e.Note = f.Folder, strings.Join(slices.DeleteFunc([]string{e.Note, f.Note}, func(s string) bool { return s == "" }), " · ")
	c.entries = append(c.entries, e)
}
