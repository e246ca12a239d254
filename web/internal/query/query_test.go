package query_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
	"github.com/taglift/taglift/web/internal/query"
	"github.com/taglift/taglift/web/internal/webtest"
)

// feed stands in for a source. It delivers a few readings once.
type feed struct{}

func (feed) Run(ctx context.Context, out *southbound.Output) error {
	if out.Up(ctx, false) == nil {
		_ = out.Emit(ctx, southbound.Event{Readings: []tag.Reading{
			{Address: "t", Value: tag.Int(1)}, {Address: "t", Value: tag.Int(42)}, {Address: "note", Value: tag.String("=Öl <b>")},
		}})
	}
	<-ctx.Done()
	return nil
}

const values = "SELECT ?v { ?o sosa:hasSimpleResult ?v } ORDER BY STR(?v)"

func start(t *testing.T) *webtest.Rig {
	connector := southbound.Connector{Type: "feed", Listens: true, New: func(southbound.Setup) southbound.Source { return feed{} }}
	r := webtest.Start(t, map[string]string{"gateway.yaml": webtest.Head + "sources: {s: {type: feed}}\n", "taken.rq": "ASK {}"}, pipeline.Connectors{Sources: []southbound.Connector{connector}})
	testenv.Eventually(t, "the readings", func() bool {
		var table query.Table
		r.Call("POST", "/query", query.Text{Query: values}, &table)
		return table.Total == 2
	})
	return r
}

func do(t *testing.T, request *http.Request) (status int, header http.Header, body string) {
	t.Helper()
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, response.Header, string(data)
}

func TestTheProtocol(t *testing.T) {
	t.Parallel()
	r := start(t)
	const direct, form, graph = "application/sparql-query", "application/x-www-form-urlencoded", "CONSTRUCT WHERE { ?o sosa:hasSimpleResult 42 }"
	q := func(text string) string { return "query=" + url.QueryEscape(text) }
	for _, c := range []struct{ parameters, contentType, body, accept, want, inBody string }{
		{q(values), "", "", "", "200 application/sparql-results+json", `"42"`},
		{q(values), "", "", "text/html, */*;q=0.1, application/sparql-results+xml;q=0.9", "200 application/sparql-results+xml", "=Öl &lt;b"},
		{q(values), "", "", "text/*, text/tab-separated-values;q=0", "200 text/csv; charset=utf-8", "v\r\n42\r\n'=Öl <b>\r\n"},
		{"tag=s/t&from=1h", direct + "; charset=UTF-8", values, "text/csv", "200 text/csv; charset=utf-8", "v\r\n1\r\n42\r\n"},
		{"", form, q("ASK { ?s ?p 42 }"), "application/json", "200 application/json", "true"},
		{"", form, q("ASK { ?s ?p 42 }") + "&default-graph-uri=urn:taglift:graph:context", "", "200 application/sparql-results+json", "false"},
		{q("SELECT DISTINCT ?g { GRAPH ?g { ?s ?p ?o } }") + "&named-graph-uri=urn:taglift:graph:latest", "", "", "text/csv", "200 text/csv; charset=utf-8", "g\r\nurn:taglift:graph:latest\r\n"},
		{q(graph), "", "", "*/*", "200 text/turtle; charset=utf-8", "sosa:hasSimpleResult"},
		{q("DESCRIBE <sensor/s/t>"), "", "", "application/n-triples", "200 application/n-triples", `<urn:taglift:name> "s/t"`},
		{"", "", "", "", "200 text/turtle; charset=utf-8", "sd:endpoint <" + r.URL + "/api/v1/sparql>"},

		{q(graph), "", "", "text/csv", "406 application/json", "text/turtle"},
		{q("SELECT * {\n  ?s nope:p ?o }"), "", "", "", "400 application/json", "line 2, column 6"},
		{q(values) + "&" + q(values), "", "", "", "400 application/json", "exactly one"},
		{q(values) + "&from=yesterday", "", "", "", "400 application/json", "is not a time"},
		{q(values) + "&from=1h&to=2h", "", "", "", "422 application/json", "not before"},
		{q(values) + "&stream=plnat", "", "", "", "422 application/json", "did you mean"},
		{"", form, "update=CLEAR+ALL", "", "400 application/json", "read-only"},
		{"", "application/sparql-update", "CLEAR ALL", "", "400 application/json", "read-only"},
		{"", "text/plain", values, "", "415 application/json", direct},
		{"", direct + "; charset=utf-16", values, "", "415 application/json", "UTF-8"},
		{"", direct, strings.Repeat(" ", 3<<20+1), "", "413 application/json", "too large"},
	} {
		request := r.Request("GET", "/sparql?"+c.parameters, nil)
		if c.contentType != "" {
			request = r.Request("POST", "/sparql?"+c.parameters, []byte(c.body))
			request.Header.Set("Content-Type", c.contentType)
		}
		request.Header.Set("Accept", c.accept)
		status, header, body := do(t, r.AsViewer(request))
		if got := fmt.Sprint(status, " ", header.Get("Content-Type")); got != c.want || !strings.Contains(body, c.inBody) {
			t.Errorf("%s %.80s: got %s\n%s\nwant %s and %q", c.parameters, c.body, got, body, c.want, c.inBody)
		}
	}
	for _, f := range message.Formats() {
		request := r.Request("GET", "/sparql?"+q(graph), nil)
		request.Header.Set("Accept", f.MediaType())
		_, _, body := do(t, request)
		if quads, err := f.NewReader(strings.NewReader(body), rdf.Options{}).ReadMessage(); err != nil || len(quads) != 1 {
			t.Errorf("%s: %v, %v", f, quads, err)
		}
	}
}

func TestOneGatewayAsksAnother(t *testing.T) {
	t.Parallel()
	far := start(t)
	token := strings.TrimPrefix(far.AsViewer(far.Request("GET", "/", nil)).Header.Get("Authorization"), "Bearer ")
	endpoint := far.URL + "/api/v1/sparql"
	near := webtest.Start(t, map[string]string{"gateway.yaml": webtest.Head + fmt.Sprintf("sources: {}\nservices: {far: {url: %q, username: token, password: %q}}\n", endpoint, token)})
	var table query.Table
	near.Call("POST", "/query", query.Text{Query: "SELECT ?v { SERVICE <" + endpoint + "> { ?o sosa:hasSimpleResult ?v } FILTER (?v > 1) }"}, &table)
	if got := fmt.Sprint(table.Rows); got != "[[{42 number}]]" {
		t.Errorf("got %s", got)
	}
	status, body := near.Send(near.Request("POST", "/query", query.Text{Query: "ASK { SERVICE <" + endpoint + "?from=1h> { ?s ?p ?o } }"}))
	if status != http.StatusUnprocessableEntity || !strings.Contains(string(body), "not under services") {
		t.Errorf("an endpoint that is not listed: %d %s", status, body)
	}
}

func TestThePagesRoutes(t *testing.T) {
	t.Parallel()
	r := start(t)
	var table query.Table
	r.Call("POST", "/query", query.Text{Query: "SELECT ?s ?v ?q ?none { ?o sosa:madeBySensor ?s ; sosa:hasSimpleResult ?v ; sosa:resultQuality ?q } ORDER BY ?s"}, &table)
	if got := fmt.Sprint(table.Rows); got != "[[{<sensor/s/note> name} {=Öl <b> } {taglift:Good name} { }] [{<sensor/s/t> name} {42 number} {taglift:Good name} { }]]" {
		t.Errorf("got %s", got)
	}
	var checked query.Checked
	r.Call("POST", "/query/check", query.Text{Query: "ASK {\n ?s nope:p ?o }"}, &checked)
	if p := checked.Problems; len(p) != 1 || p[0].Line != 2 || p[0].Column != 5 {
		t.Errorf("got %v", p)
	}
}

func TestEveryExampleCanBeKeptRunning(t *testing.T) {
	t.Parallel()
	r := start(t)
	var guide query.Guide
	r.Call("GET", "/query", nil, &guide)
	for i, e := range guide.Examples {
		r.Call("POST", "/query/keep", query.Keeping{Name: fmt.Sprint("q", i), Text: query.Text{Query: e.Query}, Window: e.From}, nil)
	}
	for name, want := range map[string]string{"q0": "already a stream", "taken": "already a file", "../up": "name is", "plant": "its own results"} {
		status, body := r.Send(r.Request("POST", "/query/keep", query.Keeping{Name: name, Text: query.Text{Query: values}}))
		if status == http.StatusOK || !strings.Contains(string(body), want) {
			t.Errorf("%s: %d %s", name, status, body)
		}
	}
	r.Call("POST", "/draft/apply", nil, nil)
	if got := len(r.Gateway.Plan().Config.Streams); got != len(guide.Examples) || r.File("q0.rq") != guide.Examples[0].Query {
		t.Errorf("%d streams run, of %d examples", got, len(guide.Examples))
	}
}
