package query

import (
	"embed"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/sparql"
	"github.com/taglift/taglift/rdf/turtle"
	"github.com/taglift/taglift/web/internal/api"
)

// A page gets no more of a result than this.
const (
	maxCells     = 50_000
	maxCellBytes = 1000
)

//go:embed examples/*.rq
var examples embed.FS

// Example is a query to start from. Its file's first line is "# TITLE", and then
// perhaps "| FROM".
type Example struct {
	Title string `json:"title"`
	Query string `json:"query"`
	Scope
}

// Guide is what a page offers.
type Guide struct {
	Examples []Example `json:"examples"`
	Streams  []string  `json:"streams"`
}

func (s service) guide(*api.Request, api.None) (Guide, error) {
	out := Guide{Streams: s.Gateway.Plan().Config.StreamNames()}
	entries, err := examples.ReadDir("examples")
	for _, entry := range entries {
		text, _ := examples.ReadFile("examples/" + entry.Name()) // It has just been listed.
		head, query, _ := strings.Cut(string(text), "\n")
		title, from, _ := strings.Cut(strings.TrimPrefix(head, "# "), " | ")
		out.Examples = append(out.Examples, Example{title, query, Scope{From: from}})
	}
	return out, err
}

// Text is a query by itself.
type Text struct {
	Query string `json:"query"`
}

// Checked is what a query is, or else what is wrong with it.
type Checked struct {
	Problems []mapping.Problem `json:"problems,omitempty"`
	Form     string            `json:"form,omitempty"`
	// Windowed is true for a continuous query with windows of its own.
	Windowed bool `json:"windowed,omitempty"`
}

func (s service) check(_ *api.Request, in Text) (out Checked, _ error) {
	q, err := s.Gateway.Plan().ParseQuery(in.Query)
	if err == nil {
		return Checked{Form: string(q.Form), Windowed: len(q.Windows) > 0}, nil
	}
	errs := []error{err}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		errs = joined.Unwrap()
	}
	for _, err := range errs {
		p := mapping.Problem{Line: 1, Message: err.Error()}
		if syntax, ok := errors.AsType[*rdf.SyntaxError](err); ok {
			p = mapping.Problem{Line: syntax.Line, Column: syntax.Column, Message: syntax.Message}
		}
		out.Problems = append(out.Problems, p)
	}
	return out, nil
}

// Asking is a query and what it sees.
type Asking struct {
	Text
	Scope
}

// Table is a result for people. An ASK has one cell, and a graph a row for each triple.
type Table struct {
	Columns []string `json:"columns"`
	Rows    [][]Cell `json:"rows"`
	// Total counts the rows, with any that are left out.
	Total        int   `json:"total"`
	Milliseconds int64 `json:"ms"`
}

// Cell is a term, shortened. It is empty for a variable without a value.
type Cell struct {
	Text string `json:"text,omitempty"`
	// Kind is name for an IRI, number, time, or empty.
	Kind string `json:"kind,omitempty"`
}

func (s service) run(r *api.Request, in Asking) (out Table, err error) {
	q, err := in.question(in.Query)
	if err != nil {
		return out, err
	}
	started, base := time.Now(), s.Gateway.Plan().Config.Site.Base
	err = s.Gateway.Query(r.Context(), q, func(a pipeline.Answer) error {
		columns, rows := a.Table()
		if a.Form == sparql.FormAsk {
			columns, rows = []string{"answer"}, [][]rdf.Term{{rdf.String(map[bool]string{true: "Yes", false: "No"}[a.Boolean])}}
		}
		out = Table{Columns: append([]string{}, columns...), Rows: [][]Cell{}, Total: len(rows), Milliseconds: time.Since(started).Milliseconds()}
		for _, row := range rows[:min(len(rows), maxCells/max(len(columns), 1))] {
			cells := make([]Cell, len(row))
			for i, term := range row {
				if cells[i] = cellOf(term, base, a.Prefixes); len(cells[i].Text) > maxCellBytes {
					cells[i] = Cell{Text: strings.ToValidUTF8(cells[i].Text[:maxCellBytes], "") + "…"}
				}
			}
			out.Rows = append(out.Rows, cells)
		}
		return nil
	})
	return out, withStatus(r, err)
}

func cellOf(term rdf.Term, base string, prefixes []rdf.Prefix) Cell {
	text, datatype := term.Value(), strings.TrimPrefix(term.Datatype(), rdf.XSD)
	if local, ok := strings.CutPrefix(text, base); ok && term.Kind() == rdf.KindIRI {
		return Cell{"<" + local + ">", "name"} // As a query may write it.
	}
	switch _, err := strconv.ParseFloat(text, 64); {
	case term.IsZero():
		return Cell{}
	case term.Kind() != rdf.KindLiteral:
		return Cell{string(turtle.AppendTerm(nil, term, prefixes)), "name"}
	case strings.HasPrefix(datatype, "dateTime"):
		return Cell{text, "time"}
	case err == nil && slices.Contains([]string{"integer", "decimal", "float", "double", "int", "long"}, datatype):
		return Cell{text, "number"}
	}
	return Cell{Text: text}
}
