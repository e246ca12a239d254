package sparql_test

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/graph"
	"github.com/taglift/taglift/rdf/internal/suitetest"
	"github.com/taglift/taglift/rdf/sparql"
)

const (
	w3cRoot = "https://w3c.github.io/rdf-tests/"
	mf      = suitetest.MF
	qt      = "http://www.w3.org/2001/sw/DataAccess/tests/test-query#"
	rs      = "http://www.w3.org/2001/sw/DataAccess/tests/result-set#"
)

// TestW3C runs every test of the suites. There are no exceptions.
func TestW3C(t *testing.T) {
	t.Parallel()
	files := suitetest.Load(t, testenv.Shared(t, "rdf/w3c-sparql/sparql-tests.tar.gz"), w3cRoot)
	convertRDFXML(t, files)
	for _, suite := range []struct {
		manifest           string
		syntax, evaluation int
	}{
		{"sparql10/manifest-syntax.ttl", 199, 0},
		{"sparql10/manifest-evaluation.ttl", 0, 283},
		{"sparql11/manifest-sparql11-query.ttl", 103, 225},
		{"sparql11/manifest-sparql11-results.ttl", 0, 10},
	} {
		syntax, evaluation, respelled := 0, 0, 0
		files.Entries(t, w3cRoot+"sparql/"+suite.manifest, func(g suitetest.Graph, entry rdf.Term) {
			kind, action := g.One(entry, rdf.RDFType).Value(), g.One(entry, mf+"action")
			_, id, _ := strings.Cut(entry.Value(), "#")
			name := path.Dir(suite.manifest) + "/" + path.Base(path.Dir(entry.Value())) + "/" + id
			if strings.Contains(kind, "Syntax") {
				syntax++
				t.Run(name, func(t *testing.T) { runSyntax(t, files, action.Value(), strings.Contains(kind, "Positive")) })
				return
			}
			evaluation++
			t.Run(name, func(t *testing.T) {
				got, want, ordered := runEvaluation(t, files, g, entry)
				same := sameResults(got, want, ordered, byValue)
				if same && !sameResults(got, want, ordered, asItIs) {
					respelled++
				}
				if !same {
					t.Errorf("%s\n got %v %s\nwant %v %s", files[g.One(action, qt+"query").Value()], got.Variables, show(got), want.Variables, show(want))
				}
			})
		})
		t.Logf("%s: %d of syntax, %d of evaluation, %d of them with a number spelled otherwise", suite.manifest, syntax, evaluation, respelled)
		if syntax != suite.syntax || evaluation != suite.evaluation {
			t.Errorf("want %d and %d", suite.syntax, suite.evaluation)
		}
	}
}

// convertRDFXML replaces each file in RDF/XML with the same in N-Triples.
func convertRDFXML(t *testing.T, files suitetest.Files) {
	var jobs []job
	for _, iri := range slices.Sorted(maps.Keys(files)) {
		if path.Ext(iri) == ".rdf" {
			jobs = append(jobs, job{Data: files[iri], Format: "application/rdf+xml", Base: iri})
		}
	}
	for i, done := range oxigraph(t, jobs) {
		files[jobs[i].Base] = done.Dump
	}
}

func runSyntax(t *testing.T, files suitetest.Files, iri string, valid bool) {
	_, err := sparql.Parse(files.Text(t, iri), iri, nil)
	if _, located := errors.AsType[*rdf.SyntaxError](err); valid && err != nil || !valid && !located {
		t.Errorf("got %v for:\n%s", err, files[iri])
	}
}

func runEvaluation(t *testing.T, files suitetest.Files, g suitetest.Graph, entry rdf.Term) (got, want *sparql.Result, ordered bool) {
	action, expected := g.One(entry, mf+"action"), g.One(entry, mf+"result").Value()
	iri := g.One(action, qt+"query").Value()
	q := suitetest.Must(sparql.Parse(files.Text(t, iri), iri, nil))(t)

	// The default graph is a layer of its own, so that the suite tests layers too.
	b := graph.NewBuilder(nil)
	named := slices.Concat(q.From, q.FromNamed)
	for _, file := range g.All(action, qt+"graphData") {
		named = append(named, file.Value())
	}
	for _, name := range named {
		quads := files.Graph(t, name)
		for i := range quads {
			quads[i].Graph = rdf.IRI(name)
		}
		b.Add(name, rdf.Term{}, quads)
	}
	b = graph.NewBuilder(b.Dataset())
	for _, file := range g.All(action, qt+"data") {
		b.Add("default "+file.Value(), rdf.Term{}, files.Graph(t, file.Value()))
	}
	got = suitetest.Must(q.Eval(t.Context(), b.Dataset(), sparql.Options{}))(t)

	switch text := files.Text(t, expected); path.Ext(expected) {
	case ".srx":
		got, want = readXML(t, written(t, got, sparql.XML)), readXML(t, text)
	case ".srj":
		got, want = readJSON(t, written(t, got, sparql.JSON)), readJSON(t, text)
	case ".csv":
		got, want = readSeparated(t, written(t, got, sparql.CSV), ","), readSeparated(t, text, ",")
	case ".tsv":
		got, want = readSeparated(t, written(t, got, sparql.TSV), "\t"), readSeparated(t, text, "\t")
	default:
		want = readResultGraph(files.Graph(t, expected), q.Form)
	}
	if g.One(entry, mf+"resultCardinality").Value() == mf+"LaxCardinality" {
		slices.SortFunc(want.Rows, func(a, b []rdf.Term) int { return cmp.Compare(a[0].String(), b[0].String()) })
		want.Rows = slices.CompactFunc(want.Rows, slices.Equal)
	}
	return got, want, q.Form == sparql.FormSelect && regexp.MustCompile(`(?i)ORDER\s+BY[^}]*$`).MatchString(files[iri])
}

func written(t testing.TB, r *sparql.Result, f sparql.Format) string {
	t.Helper()
	var out bytes.Buffer
	return suitetest.Must(&out, r.Write(&out, f))(t).String()
}

func readJSON(t testing.TB, text string) *sparql.Result {
	t.Helper()
	return suitetest.Must(sparql.ReadJSON(strings.NewReader(text), 1<<30))(t)
}

func readXML(t testing.TB, text string) *sparql.Result {
	var document struct {
		Variables []struct {
			Name string `xml:"name,attr"`
		} `xml:"head>variable"`
		Boolean *bool `xml:"boolean"`
		Rows    []struct {
			Bindings []struct {
				Name string `xml:"name,attr"`
				Term struct {
					XMLName  xml.Name
					Text     string `xml:",chardata"`
					Datatype string `xml:"datatype,attr"`
					Language string `xml:"lang,attr"`
				} `xml:",any"`
			} `xml:"binding"`
		} `xml:"results>result"`
	}
	if err := xml.Unmarshal([]byte(text), &document); err != nil {
		t.Fatal(err)
	}
	if document.Boolean != nil {
		return &sparql.Result{Form: sparql.FormAsk, Boolean: *document.Boolean}
	}
	r := &sparql.Result{Form: sparql.FormSelect}
	for _, v := range document.Variables {
		r.Variables = append(r.Variables, v.Name)
	}
	for _, result := range document.Rows {
		row := make([]rdf.Term, len(r.Variables))
		for _, b := range result.Bindings {
			switch term, cell := b.Term, &row[slices.Index(r.Variables, b.Name)]; {
			case term.XMLName.Local == "uri":
				*cell = rdf.IRI(term.Text)
			case term.XMLName.Local == "bnode":
				*cell = rdf.Blank(term.Text)
			case term.Language != "":
				*cell = rdf.LangString(term.Text, term.Language, rdf.NoDirection)
			default:
				*cell = rdf.Literal(term.Text, cmp.Or(term.Datatype, rdf.XSDString))
			}
		}
		r.Rows = append(r.Rows, row)
	}
	return r
}

// readSeparated reads TSV's cells as Turtle, and CSV's as they are written.
func readSeparated(t testing.TB, text, separator string) *sparql.Result {
	lines := strings.Split(strings.TrimSuffix(strings.ReplaceAll(text, "\r", ""), "\n"), "\n")
	r := &sparql.Result{Form: sparql.FormSelect, Variables: strings.Split(lines[0], separator)}
	for _, line := range lines[1:] {
		row := make([]rdf.Term, len(r.Variables))
		for i, cell := range strings.SplitN(line, separator, len(row)) {
			if row[i] = rdf.String(cell); strings.HasPrefix(cell, "_:") || separator == "\t" && cell != "" {
				row[i] = quads(t, "[] a "+cell+" .")[0].Object
			}
		}
		r.Rows = append(r.Rows, row)
	}
	return r
}

// readResultGraph reads a graph, or a result set that is described in one.
func readResultGraph(g suitetest.Graph, form sparql.Form) *sparql.Result {
	r := &sparql.Result{Form: form, Boolean: g.One(rdf.Term{}, rs+"boolean").Value() == "true"}
	if form == sparql.FormConstruct {
		for _, q := range g {
			if !slices.Contains(r.Quads, q) {
				r.Quads = append(r.Quads, q)
			}
		}
		return r
	}
	for _, v := range g.All(rdf.Term{}, rs+"resultVariable") {
		r.Variables = append(r.Variables, v.Value())
	}
	solutions := g.All(rdf.Term{}, rs+"solution")
	place := func(solution rdf.Term) int { n, _ := strconv.Atoi(g.One(solution, rs+"index").Value()); return n }
	slices.SortStableFunc(solutions, func(a, b rdf.Term) int { return place(a) - place(b) })
	for _, solution := range solutions {
		row := make([]rdf.Term, len(r.Variables))
		for _, binding := range g.All(solution, rs+"binding") {
			row[slices.Index(r.Variables, g.One(binding, rs+"variable").Value())] = g.One(binding, rs+"value")
		}
		r.Rows = append(r.Rows, row)
	}
	return r
}
