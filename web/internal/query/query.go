// Package query serves SPARQL: the standard protocol, and what the Query tab needs.
package query

import (
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/taglift/taglift/internal/quantity"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/sparql"
	"github.com/taglift/taglift/web/internal/api"
)

type service struct{ *api.Env }

// Routes returns the package's part of the API.
func Routes(env *api.Env) []api.Route {
	s := service{env}
	return []api.Route{
		api.Raw("GET /sparql", api.Viewer, "Run a query, by the SPARQL 1.1 Protocol", string(sparql.JSON), s.protocol),
		api.Raw("POST /sparql", api.Viewer, "Run a query that is in the body or in a form", string(sparql.JSON), s.protocol).Taking(queryType).Looking(),
		api.JSON("GET /query", api.Viewer, "Example queries, and the streams that a query may see", s.guide),
		api.JSON("POST /query/check", api.Viewer, "The mistakes in a query", s.check).Looking(),
		api.JSON("POST /query", api.Viewer, "Run a query, for a table or a chart", s.run).Looking(),
		api.JSON("POST /query/keep", api.Admin, "Add a query to the draft, as a file and a derived stream", s.keep),
	}
}

// Scope says what a query sees; see pipeline.Question.
type Scope struct {
	// From and To are times in RFC 3339, or how long ago, such as "15m".
	From     string   `json:"from,omitempty"`
	To       string   `json:"to,omitempty"`
	Received bool     `json:"received,omitempty"`
	Streams  []string `json:"streams,omitempty"`
	Tags     []string `json:"tags,omitempty"`
}

func (s Scope) question(text string) (pipeline.Question, error) {
	isEmpty := func(text string) bool { return text == "" }
	q := pipeline.Question{Query: text, Streams: slices.DeleteFunc(s.Streams, isEmpty), Tags: slices.DeleteFunc(s.Tags, isEmpty)}
	var fromErr, toErr error
	now := time.Now()
	q.Period.Received = s.Received
	q.Period.From, fromErr = moment("from", s.From, now)
	q.Period.To, toErr = moment("to", s.To, now)
	return q, errors.Join(fromErr, toErr)
}

func moment(name, text string, now time.Time) (t time.Time, err error) {
	if text == "" {
		return t, nil
	}
	if ago, err := quantity.ParseDuration(text); err == nil {
		return now.Add(-ago), nil
	}
	if t, err = time.Parse(time.RFC3339, text); err != nil {
		err = api.Errorf(http.StatusBadRequest, "%s: %.60q is not a time such as 2026-01-31T08:00:00Z, or how long ago, such as 15m", name, text)
	}
	return t, err
}

// withStatus gives a query's error the status that the protocol asks for.
func withStatus(r *api.Request, err error) error {
	if _, ok := errors.AsType[*rdf.SyntaxError](err); ok {
		return api.Errorf(http.StatusBadRequest, "%v", err)
	}
	if errors.Is(err, pipeline.ErrBusy) {
		r.Reply.Header().Set("Retry-After", "5")
		return api.Errorf(http.StatusServiceUnavailable, "%v", err)
	}
	return err
}
