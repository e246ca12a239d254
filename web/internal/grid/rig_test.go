package grid_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
	"github.com/taglift/taglift/web/internal/grid"
	"github.com/taglift/taglift/web/internal/webtest"
)

// feed stands in for a device: a test speaks through its output.
type feed chan *southbound.Output

func (f feed) Run(ctx context.Context, out *southbound.Output) error {
	if err := out.Up(ctx, true); err != nil {
		return err
	}
	f <- out
	<-ctx.Done()
	return nil
}

type rig struct {
	*webtest.Rig
	t   testing.TB
	out *southbound.Output
}

// start runs a gateway whose one source is "feed".
func start(t testing.TB, config, table string) *rig {
	f := make(feed, 1)
	connector := southbound.Connector{Type: "feed", Listens: true, New: func(southbound.Setup) southbound.Source { return f }}
	files := map[string]string{"gateway.yaml": webtest.Head + "tags: tags.csv\nsources: {feed: {type: feed}}\n" + config, "tags.csv": table}
	return &rig{webtest.Start(t, files, pipeline.Connectors{Sources: []southbound.Connector{connector}}), t, <-f}
}

// emit returns once the readings are stored.
func (r *rig) emit(readings ...tag.Reading) {
	stored := make(chan struct{})
	if err := r.out.Emit(r.t.Context(), southbound.Event{Readings: readings, Ack: func() { close(stored) }}); err != nil {
		r.t.Fatal(err)
	}
	<-stored
}

// counts waits for the draft to be checked.
func (r *rig) counts(query string) (c grid.Counts) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if r.Call("GET", "/tags/counts?"+query, nil, &c); !c.Checking {
			return c
		}
	}
	r.t.Fatal("the draft is still being checked")
	return c
}

func (r *rig) wantList(query string, want ...string) {
	r.t.Helper()
	counts := r.counts(query)
	var list grid.List
	r.Call("GET", "/tags?"+query, nil, &list)
	if got := strings.ReplaceAll(strings.Join(list.IDs, " "), "feed|", ""); !slices.Equal(strings.Fields(got), want) || counts.Digest != list.Digest {
		r.t.Errorf("%s lists %q, not %q; the digests are %s and %s", query, got, want, counts.Digest, list.Digest)
	}
}

func (r *rig) row(address string) grid.Row {
	r.t.Helper()
	r.counts("")
	var rows grid.Rows
	if r.Call("POST", "/tags/rows", grid.RowIDs{IDs: []string{"feed|" + address}}, &rows); len(rows.Rows) != 1 {
		r.t.Fatalf("there is no row for %s", address)
	}
	return rows.Rows[0]
}

func (r *rig) edit(edits grid.Edits) (out grid.Edited) {
	r.t.Helper()
	r.Call("POST", "/tags/edits", edits, &out)
	return out
}

func set(cells grid.Cells, addresses ...string) grid.Edits {
	edit := grid.Edit{Cells: cells}
	for _, address := range addresses {
		edit.IDs = append(edit.IDs, "feed|"+address)
	}
	return grid.Edits{Edits: []grid.Edit{edit}}
}

func (r *rig) applied() string {
	r.t.Helper()
	r.Call("POST", "/draft/apply", nil, nil)
	return r.File("tags.csv")
}

func (r *rig) wantRefusal(request *http.Request, status int, text string) {
	r.t.Helper()
	if got, body := r.Send(request); got != status || !strings.Contains(string(body), text) {
		r.t.Errorf("%s: got %d %s, want %d and %q", request.URL.Path, got, body, status, text)
	}
}
