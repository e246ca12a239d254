package changes_test

import (
	"encoding/json"
	"log/slog"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/web/internal/changes"
	"github.com/taglift/taglift/web/internal/traffic"
	"github.com/taglift/taglift/web/internal/webtest"
)

// Nothing listens on port 1, so these stay down.
const plant = webtest.Head + `tags: tags.csv

# The meters.
sources:
  a: {type: modbus, url: "tcp://127.0.0.1:1", every: 1s} # east
  b:
    type: modbus
    url: tcp://127.0.0.1:1
sinks:
  cloud: {type: nats, url: "nats://127.0.0.1:1", subject: rdf}
`

const table = "source,address,name\na,hr:0,volts\na,hr:1,amps\nb,hr:0,watts\n"

type object = map[string]any

func start(t *testing.T) *webtest.Rig {
	return webtest.Start(t, map[string]string{"gateway.yaml": plant, "tags.csv": table})
}

func get[T any](r *webtest.Rig, path string) (out T) {
	r.Call("GET", path, nil, &out)
	return out
}

func set(r *webtest.Rig, path string, value any) {
	r.Call("PUT", "/draft/config/"+path, object{"value": value}, nil)
}

func apply(r *webtest.Rig) { r.Call("POST", "/draft/apply", nil, nil) }

func refused(t *testing.T, r *webtest.Rig, method, path string, body any, want string) {
	t.Helper()
	status, answer := r.Send(r.Request(method, path, body))
	var failure struct{ Error string }
	if _ = json.Unmarshal(answer, &failure); status < 400 || status >= 500 || !strings.Contains(failure.Error, want) {
		t.Errorf("%s %s: got %d %s, want %q", method, path, status, answer, want)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func TestApplyingKeepsCommentsAndRestartsOnlyWhatChanged(t *testing.T) {
	r := start(t)
	set(r, "sources/a/every", "2s")
	equal(t, r.File("gateway.yaml"), plant)
	review := get[changes.Review](r, "/draft/review")
	equal(t, review.Effects, []pipeline.Effect{
		{Kind: "source", Name: "a", Action: "restarted"}, {Kind: "source", Name: "b", Action: "unchanged"}, {Kind: "sink", Name: "cloud", Action: "unchanged"},
	})
	equal(t, []int{len(review.Files), review.Files[0].Added, review.Files[0].Removed}, []int{1, 1, 1})
	r.Call("POST", "/draft/apply", object{"note": "slower"}, nil)
	equal(t, r.File("gateway.yaml"), strings.Replace(plant, "1s", "2s", 1))
	state := get[changes.State](r, "/draft")
	equal(t, state, changes.State{Revision: state.Revision})

	versions := get[changes.Versions](r, "/history").Versions
	equal(t, []any{len(versions), versions[0].Note, versions[0].User != "", versions[0].Changed}, []any{2, "slower", true, []string{"gateway.yaml"}})
	equal(t, get[changes.Diffs](r, "/history/2").Files, review.Files)
	r.Call("POST", "/history/1/rollback", nil, nil)
	apply(r)
	equal(t, r.File("gateway.yaml"), plant)
	refused(t, r, "GET", "/history/9", nil, "no version 9")
}

func TestOnlyTheRevisionThatWasSeenIsChangedOrApplied(t *testing.T) {
	r := start(t)
	for _, meanwhile := range []func(){
		func() { set(r, "sources/b/every", "5s") },
		func() { write(t, filepath.Join(r.Dir, "tags.csv"), table+"b,hr:1,more\n") },
	} {
		seen := get[changes.Review](r, "/draft/review").Revision
		meanwhile()
		for _, request := range []*http.Request{
			r.Request("PUT", "/draft/config/max_tags", object{"value": 5}), r.Request("POST", "/draft/apply", nil), r.Request("DELETE", "/draft", nil),
		} {
			request.Header.Set("If-Match", seen)
			status, _ := r.Send(request)
			equal(t, status, http.StatusPreconditionFailed)
		}
	}
}

func TestAnEditOnDiskIsNeverOverwrittenUnawares(t *testing.T) {
	byHand, drafted := "# By hand.\n"+plant, strings.Replace(plant, "1s", "2s", 1)
	for keep, want := range map[string]string{"disk": byHand, "draft": drafted, "both": "# By hand.\n" + drafted} {
		r := start(t)
		set(r, "sources/a/every", "2s")
		write(t, filepath.Join(r.Dir, "gateway.yaml"), byHand)
		equal(t, get[changes.State](r, "/draft").Conflicts, []string{"gateway.yaml"})
		refused(t, r, "POST", "/draft/apply", nil, "changed on disk")
		r.Call("POST", "/draft/resolve", changes.Resolution{File: "gateway.yaml", Keep: keep}, nil)
		equal(t, get[changes.State](r, "/draft").Unloaded, keep == "disk")
		apply(r)
		equal(t, r.File("gateway.yaml"), want)
	}
}

func TestProblemsHaveTheirPlace(t *testing.T) {
	r := start(t)
	set(r, "sources/b/evry", "1s")
	p := get[changes.Review](r, "/draft/review").Problems
	if len(p) != 1 || p[0].File != "gateway.yaml" || p[0].Line != 12 || !strings.Contains(p[0].Text, "evry") {
		t.Errorf("problems: %+v", p)
	}
	refused(t, r, "POST", "/draft/apply", nil, "evry")
	r.Call("DELETE", "/draft", nil, nil)
	equal(t, get[changes.State](r, "/draft").Changed, false)
}

func TestWhatNeedsARestartWaitsAndTheRestDoesNot(t *testing.T) {
	r := start(t)
	r.Call("PATCH", "/draft", changes.Edits{Values: object{"site/id": "line2", "store/when_full": "drop_oldest"}}, nil)
	equal(t, get[changes.Review](r, "/draft/review").Restart, []string{"site.id"})
	apply(r)
	c := r.Gateway.Plan().Config
	equal(t, []any{c.Site.ID, c.Store.WhenFull, strings.Contains(r.File("gateway.yaml"), "line2")}, []any{"line1", "drop_oldest", true})
	equal(t, get[changes.State](r, "/draft").Restart, []string{"site.id"})
}

func TestHandEditsThatAreLoadedEnterTheHistory(t *testing.T) {
	r := start(t)
	loader := pipeline.Loader{Path: filepath.Join(r.Dir, "gateway.yaml"), Log: slog.New(slog.DiscardHandler)}
	for _, comment := range []string{"one", "two"} {
		write(t, loader.Path, webtest.Head+"sources: {} # "+comment+"\n")
		if err := r.Gateway.Reload(loader); err != nil {
			t.Fatal(err)
		}
	}
	versions := get[changes.Versions](r, "/history").Versions
	equal(t, []any{len(versions), versions[0].User, get[changes.State](r, "/draft").Unloaded}, []any{3, "", false})
}

func TestBytesADayFollowThePollingRateAndBatching(t *testing.T) {
	r := start(t)
	estimate := func() traffic.Estimate { return get[changes.Review](r, "/draft/review").Traffic[0] }
	slow := estimate()
	equal(t, slow.Polled, []string{"a", "b"})
	r.Call("PATCH", "/draft", changes.Edits{Values: object{"sources/a/every": "100ms", "sources/b/every": "100ms"}}, nil)
	fast := estimate()
	if ratio := fast.BytesPerDay / slow.BytesPerDay; ratio < 9.9 || ratio > 10.1 || fast.Offer == nil {
		t.Fatalf("at ten times the rate: %+v, from %+v", fast, slow)
	}
	set(r, "sinks/cloud/batch", fast.Offer.Batch)
	if batched := estimate(); batched.Offer != nil || batched.BytesPerDay > fast.BytesPerDay/10 || math.Abs(batched.BytesPerDay/fast.Offer.BytesPerDay-1) > 0.1 {
		t.Errorf("with the offer of %+v: %+v", fast.Offer, batched)
	}
}
