package sparql_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/taglift/taglift/rdf/graph"
	"github.com/taglift/taglift/rdf/sparql"
)

type service func(ctx context.Context, endpoint, query string) (*sparql.Result, error)

func (f service) Select(ctx context.Context, endpoint, query string) (*sparql.Result, error) {
	return f(ctx, endpoint, query)
}

// TestService uses this engine as a stand-in for the endpoint :up.
func TestService(t *testing.T) {
	local := graph.New(nil, quads(t, ":a :at :up . :b :at :up . :c :at :down . _:x :v 9 ."))
	remote := graph.New(nil, quads(t, ":a :v 1 . :b :v 2 . :z :v 3 . _:x :v 9 ."))
	var asked []string
	o := sparql.Options{Service: service(func(_ context.Context, endpoint, text string) (*sparql.Result, error) {
		if asked = append(asked, text); endpoint != "urn:e:up" {
			return nil, errors.New("refused")
		}
		q, err := sparql.Parse(text, "", nil)
		if err != nil {
			return nil, err
		}
		r, err := q.Eval(t.Context(), remote, sparql.Options{})
		if err != nil {
			return nil, err
		}
		return readJSON(t, written(t, r, sparql.JSON)), nil
	})}
	for _, c := range []struct {
		pattern, want string
		calls         int
	}{
		{"?s :at [] SERVICE :up { ?s :v ?v FILTER (?v < xsd:integer('3')) }", ":a 1 | :b 2", 1},
		{"?s :at ?e SERVICE SILENT ?e { ?s :v ?v }", ":a 1 | :b 2 | :c -", 2},
		{"?s :at ?e OPTIONAL { SERVICE SILENT ?e { ?s :v ?v } }", ":a 1 | :b 2 | :c -", 2},
		{"?s :v ?v SERVICE :up { ?s :v ?v }", "", 1},
		{"SERVICE :down { ?s :v ?v }", "SERVICE <urn:e:down>: refused", 1},
		{"SERVICE ?e { ?s :v ?v }", "SERVICE ?e: the variable must be bound to an IRI before it is used", 0},
	} {
		asked = nil
		r, err := parse(t, "SELECT ?s ?v {"+c.pattern+"}").Eval(t.Context(), local, o)
		got := fmt.Sprint(err)
		if err == nil {
			got = show(r)
		}
		if got != c.want || len(asked) != c.calls {
			t.Errorf("%s: got %s after %q", c.pattern, got, asked)
		}
	}

	const text = "\uFEFFASK { SERVICE :up { ?é :v '}' # }\n } SERVICE SILENT :up { SERVICE :far {} } }"
	asked = nil
	eval(t, text, nil, o)
	if want := "PREFIX : <urn:e:>\nSELECT * WHERE { ?é :v '}' # }\n }"; asked[0] != want || !slices.Equal(parse(t, text).Services, []string{"urn:e:up"}) {
		t.Errorf("asked %q of %v", asked, parse(t, text).Services)
	}
}

func TestAServiceThatHangsMeetsTheTimeLimit(t *testing.T) {
	o := sparql.Options{Limits: graph.Limits{Time: time.Millisecond}}
	o.Service = service(func(ctx context.Context, _, _ string) (*sparql.Result, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	})
	if _, err := parse(t, "ASK { SERVICE :e {} }").Eval(t.Context(), nil, o); !errors.Is(err, graph.ErrTime) {
		t.Errorf("got %v", err)
	}
}
