package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/sparql"
	"github.com/taglift/taglift/rdf/turtle"
)

var resultFormats = map[string]sparql.Format{"json": sparql.JSON, "xml": sparql.XML, "csv": sparql.CSV, "tsv": sparql.TSV}

// answerPrinter returns what prints in the named format, or in the one that suits stdout.
func answerPrinter(name string, stdout io.Writer) (func(io.Writer, pipeline.Answer) error, error) {
	graphFormat, _, err := message.FormatOf(cmp.Or(name, "turtle"))
	isGraphFormat := err == nil
	if !isGraphFormat && resultFormats[name] == "" && name != "table" {
		names := append(sortedKeys(resultFormats), "table")
		for _, f := range message.Formats() {
			names = append(names, f.String())
		}
		return nil, usageError(fmt.Sprintf("unknown format %q%s", name, suggest.Hint(name, names)))
	}
	return func(w io.Writer, a pipeline.Answer) error {
		switch isGraph := a.Form == sparql.FormConstruct || a.Form == sparql.FormDescribe; {
		case name == "table", name == "" && !isGraph && isTerminal(stdout):
			return printTable(w, a)
		case isGraph && isGraphFormat:
			return graphFormat.NewWriter(w, rdf.Options{Prefixes: a.UsedPrefixes()}).WriteMessage(a.Quads)
		case isGraph:
			return usageError(fmt.Sprintf("a %s yields a graph, which %s cannot hold; use turtle, or table", a.Form, name))
		case name != "" && isGraphFormat:
			return usageError(fmt.Sprintf("only CONSTRUCT and DESCRIBE yield a graph for %s; use table, json, xml, csv or tsv", name))
		}
		return a.Write(w, resultFormats[cmp.Or(name, "tsv")])
	}, nil
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

// printTable shows literals by their text alone, and IRIs with the query's prefixes.
func printTable(w io.Writer, a pipeline.Answer) error {
	if a.Form == sparql.FormAsk {
		_, err := fmt.Fprintln(w, a.Boolean)
		return err
	}
	columns, rows := a.Table()
	cells := make([]any, len(columns))
	for i, name := range columns {
		cells[i] = name
	}
	t := newTable(w, cells...)
	for _, row := range rows {
		for i, term := range row {
			if cells[i] = term.Value(); term.Kind() != rdf.KindLiteral && !term.IsZero() {
				cells[i] = string(turtle.AppendTerm(nil, term, a.Prefixes))
			}
		}
		t.row(cells...)
	}
	if err := t.flush(); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w, "(%s)\n", count(len(rows), "row"))
	return err
}
