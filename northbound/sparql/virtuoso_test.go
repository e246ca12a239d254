package sparql_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"testing"

	"github.com/taglift/taglift/internal/sinktest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/sparql"
	"github.com/taglift/taglift/rdf"
)

// ask returns the values of ?x.
func ask(t *testing.T, store testenv.Virtuoso, query string) (values []string) {
	t.Helper()
	response, err := http.PostForm(store.URL+"/sparql", url.Values{"query": {query}, "format": {"application/sparql-results+json"}})
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var answer struct {
		Results struct {
			Bindings []struct{ X struct{ Value string } }
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		t.Fatalf("%s: %s: %v", query, response.Status, err)
	}
	for _, b := range answer.Results.Bindings {
		values = append(values, b.X.Value)
	}
	return values
}

func TestVirtuoso(t *testing.T) {
	store := testenv.StartVirtuoso(t)
	expect := func(t *testing.T, query string, want ...string) {
		t.Helper()
		if got := ask(t, store, query); !slices.Equal(got, want) {
			t.Errorf("%s gives %q, want %q", query, got, want)
		}
	}
	const everything = "SELECT (COUNT(*) AS ?x) { GRAPH ?g { ?s ?p ?o } }"
	for protocol, path := range map[string]string{"update": "/sparql-auth", "graph_store": "/sparql-graph-crud-auth"} {
		options := fmt.Sprintf("url: %s%s\nprotocol: %s\nauth: digest\nusername: dba\npassword: ", store.URL, path, protocol)
		send := func(t *testing.T, feed *sinktest.Feed, more string) northbound.Books {
			run := sinktest.Start(t, sparql.Connector(), options+"dba\n"+more, feed)
			defer run.Stop()
			return run.WaitDrained().Streams[feed.Name()]
		}
		p := rdf.IRI("https://plant.example/p")

		t.Run(protocol+": a resend adds no triple", func(t *testing.T) {
			plant, feed := sinktest.NewPlant(t), sinktest.NewFeed(sinktest.Site, protocol)
			temp := plant.Series(protocol, "temp", "")
			feed.Append(plant.Messages(20, temp)...)
			feed.Append(plant.Message(slices.Repeat([]*message.Series{temp}, 300)...))
			blank := message.Message{Quads: []rdf.Quad{{Subject: rdf.Blank("a"), Predicate: p, Object: rdf.Blank("b")}}}
			feed.Append(blank, blank, message.Message{})
			send(t, feed, "")
			expect(t, "SELECT (COUNT(*) AS ?x) FROM <urn:taglift:graph:test:"+protocol+"> { ?s ?p ?o }", "642")
			before := ask(t, store, everything)
			feed.Crash()
			if books := send(t, feed, ""); books.Delivered != 24 {
				t.Errorf("the books are %+v", books)
			}
			expect(t, everything, before...)
		})

		t.Run(protocol+": an edited context replaces the old", func(t *testing.T) {
			plant, feed := sinktest.NewPlant(t), sinktest.NewFeed(sinktest.Site, "edits")
			other := plant.Series(protocol, "fan", "Fan")
			// The first labels pass in one request, and the last is an edit undone.
			for _, labels := range [][]string{{"Draft", "Old"}, {"New"}, {"Old"}} {
				var last *message.Series
				for _, label := range labels {
					last = plant.Series(protocol, "speed", label)
					feed.Append(plant.Message(last, other))
				}
				send(t, feed, "")
				expect(t, "SELECT ?x { GRAPH ?g { <"+last.Sensor()+"> ?p ?x } }", last.Label)
				expect(t, "SELECT ?x { GRAPH <"+other.Sensor()+"> { ?s ?p ?x } }", "Fan")
			}
		})

		t.Run(protocol+": text stays text, in an envelope", func(t *testing.T) {
			const text = "\" } } ; DROP ALL # \\u0022 \\\\U00000022 'é€'\n\tend"
			feed := sinktest.NewFeed(sinktest.Site, "text-"+protocol)
			feed.Append(message.Message{Quads: []rdf.Quad{{Subject: p, Predicate: p, Object: rdf.String(text)}}})
			send(t, feed, "envelope: true")
			expect(t, "SELECT ?x { GRAPH <"+feed.Messages()[0].ID.String()+"> { ?s ?p ?x } }", text)
		})

		t.Run(protocol+": what the store cannot parse stops nothing", func(t *testing.T) {
			feed := sinktest.NewFeed(sinktest.Site, "terms-"+protocol)
			for _, object := range []rdf.Term{rdf.String("a"), rdf.TripleTerm(rdf.Triple{Subject: p, Predicate: p, Object: p}), rdf.String("b")} {
				feed.Append(message.Message{Quads: []rdf.Quad{{Subject: p, Predicate: p, Object: object}}})
			}
			if books := send(t, feed, ""); books.Delivered != 2 || books.DeadLettered != 1 {
				t.Errorf("the books are %+v", books)
			}
		})

		t.Run(protocol+": a wrong password pauses", func(t *testing.T) {
			sinktest.Start(t, sparql.Connector(), options+"wrong", sinktest.Stocked(t, 1)).WaitPaused()
		})
	}
	t.Run("an endpoint that only reads pauses", func(t *testing.T) {
		sinktest.Start(t, sparql.Connector(), "url: "+store.URL+"/sparql", sinktest.Stocked(t, 1)).WaitError("may write")
	})
}
