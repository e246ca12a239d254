package rdf_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/nquads"
	"github.com/taglift/taglift/rdf/trig"
	"github.com/taglift/taglift/rdf/turtle"
)

// Convert a log from TriG to N-Quads, a message at a time.
func Example() {
	r := trig.NewReader(strings.NewReader(`
		VERSION "1.2-messages"
		PREFIX : <urn:plant:>
		:line1 { :oven :state "heating" }
		MESSAGE
		:oven :state "ready" .`), rdf.Options{})
	w := nquads.NewWriter(os.Stdout, rdf.Options{Version: rdf.Version11Messages})
	for {
		quads, err := r.ReadMessage()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			log.Fatal(err)
		}
		if err := w.WriteMessage(quads); err != nil {
			log.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// VERSION "1.1-messages"
	// <urn:plant:oven> <urn:plant:state> "heating" <urn:plant:line1> .
	// MESSAGE
	// <urn:plant:oven> <urn:plant:state> "ready" .
	// MESSAGE
}

// Read a quad at a time, in constant memory.
func ExampleReader() {
	r := turtle.NewReader(strings.NewReader(`<oven> <state> "idle", "ready" .`), rdf.Options{Base: "https://plant.example/"})
	for {
		switch q, err := r.ReadQuad(); {
		case errors.Is(err, io.EOF):
			return
		case errors.Is(err, rdf.ErrEndOfMessage):
			fmt.Println("end of message")
		case err != nil:
			log.Fatal(err)
		default:
			fmt.Println(q.Subject, q.Object)
		}
	}
	// Output:
	// <https://plant.example/oven> "idle"
	// <https://plant.example/oven> "ready"
	// end of message
}

func ExampleSyntaxError() {
	_, err := turtle.NewReader(strings.NewReader("<urn:oven>\n  a sosa:Platform ."), rdf.Options{}).ReadMessage()
	fmt.Println(err)
	// Output: line 2, column 5: the prefix "sosa:" is not declared
}

func ExampleParseMediaType() {
	mediaType, version, err := rdf.ParseMediaType(`Text/Turtle; charset=utf-8; Version="1.2-messages"`)
	fmt.Println(mediaType == turtle.MediaType, version.IsLog(), err)
	fmt.Println(rdf.FormatMediaType(trig.MediaType, version))
	// Output:
	// true true <nil>
	// application/trig; version=1.2-messages
}
