package query

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/taglift/taglift/internal/textfile"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/sparql"
	"github.com/taglift/taglift/web/internal/api"
)

const (
	queryType  = "application/sparql-query"
	updateType = "application/sparql-update"
	formType   = "application/x-www-form-urlencoded"

	maxQuerySize = 1 << 20
	// sendTimeout frees the turn of a query whose client does not read its result.
	sendTimeout = time.Minute
)

// parameters describes those of the protocol, which a form may also carry. It is
// only for the API's description.
type parameters struct {
	Query        string   `query:"query" json:"-"`
	DefaultGraph []string `query:"default-graph-uri" json:"-"`
	NamedGraph   []string `query:"named-graph-uri" json:"-"`
	From         string   `query:"from" json:"-"`
	To           string   `query:"to" json:"-"`
	Received     bool     `query:"received" json:"-"`
	Stream       []string `query:"stream" json:"-"`
	Tag          []string `query:"tag" json:"-"`
}

// protocol serves the query operation of the SPARQL 1.1 Protocol.
func (s service) protocol(r *api.Request, _ parameters) error {
	r.Reply.Header().Add("Vary", "Accept")
	values, err := valuesOf(r)
	switch {
	case err != nil:
		return err
	case values.Has("update"):
		return api.Errorf(http.StatusBadRequest, "the endpoint is read-only, and takes no update")
	case len(values["query"]) == 0 && r.Method != http.MethodPost:
		return describe(r)
	case len(values["query"]) != 1:
		return api.Errorf(http.StatusBadRequest, "send exactly one query")
	}
	scope := Scope{From: values.Get("from"), To: values.Get("to"), Received: values.Get("received") == "true", Streams: values["stream"], Tags: values["tag"]}
	q, err := scope.question(values.Get("query"))
	if err != nil {
		return err
	}
	q.Graphs, q.NamedGraphs = values["default-graph-uri"], values["named-graph-uri"]
	return withStatus(r, s.Gateway.Query(r.Context(), q, func(a pipeline.Answer) error { return send(r, a) }))
}

// valuesOf returns the parameters in the URL and in the body.
func valuesOf(r *api.Request) (url.Values, error) {
	values, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, api.Errorf(http.StatusBadRequest, "the URL's parameters cannot be read: %v", err)
	}
	if r.Method != http.MethodPost {
		return values, nil
	}
	mediaType, options, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if !slices.Contains([]string{queryType, updateType, formType}, mediaType) || !strings.EqualFold(cmp.Or(options["charset"], "utf-8"), "utf-8") {
		return nil, api.Errorf(http.StatusUnsupportedMediaType, "send the query in UTF-8, as %s or %s", queryType, formType)
	}
	body, err := io.ReadAll(http.MaxBytesReader(r.Reply, r.Body, 3*maxQuerySize)) // A form may need three bytes for one.
	if err != nil {
		return nil, fmt.Errorf("the body cannot be read: %w", err)
	}
	switch mediaType {
	case updateType:
		values.Add("update", "")
	case queryType:
		text, err := textfile.Decode(body, maxQuerySize)
		if err != nil {
			return nil, api.Errorf(http.StatusBadRequest, "the query cannot be read: %v", err)
		}
		values.Add("query", text)
	default:
		form, err := url.ParseQuery(string(body))
		if err != nil {
			return nil, api.Errorf(http.StatusBadRequest, "the form cannot be read: %v", err)
		}
		for name, texts := range form {
			values[name] = append(values[name], texts...)
		}
	}
	return values, nil
}

// send writes an answer in the format that the client likes best.
func send(r *api.Request, a pipeline.Answer) error {
	isGraph := a.Form == sparql.FormConstruct || a.Form == sparql.FormDescribe
	offers := []string{string(sparql.JSON), string(sparql.XML), string(sparql.TSV), string(sparql.CSV), "application/json", "application/xml"}
	if isGraph {
		offers = []string{message.Turtle.MediaType()}
		for _, f := range message.Formats() {
			if f != message.Turtle {
				offers = append(offers, f.MediaType())
			}
		}
	}
	chosen := negotiate(strings.Join(r.Header.Values("Accept"), ","), offers)
	if chosen == "" {
		return api.Errorf(http.StatusNotAcceptable, "the result of a %s can be had as %s", a.Form, strings.Join(offers, ", "))
	}
	contentType := chosen
	if strings.HasPrefix(chosen, "text/") {
		contentType += "; charset=utf-8"
	}
	r.Reply.Header().Set("Content-Type", contentType)
	control := http.NewResponseController(r.Reply)
	_ = control.SetWriteDeadline(time.Now().Add(sendTimeout)) // Not every writer has one.
	defer control.SetWriteDeadline(time.Time{})               //nolint:errcheck // As above.
	out := bufio.NewWriter(r.Reply)
	var err error
	if isGraph {
		format, _, _ := message.FormatOf(chosen) // It has just been offered.
		err = format.NewWriter(out, rdf.Options{Prefixes: a.UsedPrefixes()}).WriteMessage(a.Quads)
	} else {
		err = a.Write(out, cmp.Or(map[string]sparql.Format{"application/json": sparql.JSON, "application/xml": sparql.XML}[chosen], sparql.Format(chosen)))
	}
	if err != nil {
		return err
	}
	return out.Flush()
}

// describe answers a request without a query with a SPARQL 1.1 Service Description.
func describe(r *api.Request) error {
	const sd, formats = "http://www.w3.org/ns/sparql-service-description#", "http://www.w3.org/ns/formats/"
	endpoint := url.URL{Scheme: "http", Host: r.Host, Path: r.URL.Path}
	if r.TLS != nil {
		endpoint.Scheme = "https"
	}
	var quads []rdf.Quad
	say := func(predicate, object string) {
		quads = append(quads, rdf.Quad{Subject: rdf.Blank("service"), Predicate: rdf.IRI(predicate), Object: rdf.IRI(object)})
	}
	say(rdf.RDFType, sd+"Service")
	say(sd+"endpoint", endpoint.String())
	say(sd+"supportedLanguage", sd+"SPARQL11Query")
	for name := range strings.FieldsSeq("SPARQL_Results_JSON SPARQL_Results_XML SPARQL_Results_TSV SPARQL_Results_CSV Turtle TriG N-Triples N-Quads") {
		say(sd+"resultFormat", formats+name)
	}
	return send(r, pipeline.Answer{
		Result:   &sparql.Result{Form: sparql.FormDescribe, Quads: quads},
		Prefixes: []rdf.Prefix{{Name: "sd", IRI: sd}, {Name: "formats", IRI: formats}},
	})
}
