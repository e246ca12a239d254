package sparql_test

import (
	"bytes"
	"net/http"
	"testing"

	"github.com/taglift/taglift/internal/sinktest"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/sparql"
)

// A store keeps no order, so the suite runs against a server that keeps the
// triples of each request. Both protocols share all but their wording.
func TestSuite(t *testing.T) {
	sinktest.Suite(t, sparql.Connector(), sinktest.WebPeer(t, "", func(_ *http.Request, update []byte) (r northbound.Record) {
		for line := range bytes.Lines(update) {
			if line[0] == '<' || line[0] == ' ' {
				r.Body = append(r.Body, line...)
			}
		}
		return r
	}))
}

func TestWrongOptions(t *testing.T) {
	sinktest.Refuses(t, sparql.Connector(), map[string]string{
		"protocol: update":     "url: is required",
		"protocol: graphstore": "graph_store",
		"graph: plant":         "must be an IRI",
		"graph: 'urn:a> b'":    "must be an IRI",
		"graph: ''":            "must be an IRI",
		"format: turtle":       "does not apply",
		"batch: 10":            "does not apply",
	})
}
