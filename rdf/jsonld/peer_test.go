package jsonld_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/formattest"
	"github.com/taglift/taglift/rdf/jsonld"
	"github.com/taglift/taglift/rdf/nquads"
)

func readWithNpm(t *testing.T, log []byte) [][]rdf.Quad {
	t.Helper()
	var stderr strings.Builder
	cmd := testenv.Node(t, "testdata/tordf.cjs")
	cmd.Stdin, cmd.Stderr = bytes.NewReader(log), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("jsonld: %v\n%s", err, &stderr)
	}
	return formattest.Read(t, nquads.NewReader(bytes.NewReader(out), rdf.Options{}))
}

func TestNpmJsonldReadsWhatWeWrite(t *testing.T) {
	t.Parallel()
	messages := formattest.NewDice(5, true).Messages(200)
	var log []byte
	for line := range bytes.Lines(formattest.Log(t, jsonld.NewWriter, messages)) {
		log = jsonld.AppendWithID(log, line, "urn:taglift:msg:1")
	}
	formattest.WantSame(t, formattest.Read(t, jsonld.NewReader(bytes.NewReader(log), rdf.Options{})), messages)
	formattest.WantSame(t, withDoublesRounded(readWithNpm(t, log)), withDoublesRounded(messages))
}

// withDoublesRounded does what npm jsonld does to each xsd:double, even one that
// is a string: it keeps 16 digits, and makes NaN of what is not a number.
func withDoublesRounded(messages [][]rdf.Quad) [][]rdf.Quad {
	for _, quads := range messages {
		for i, q := range quads {
			if q.Object.Datatype() != rdf.XSDDouble {
				continue
			}
			f := math.NaN()
			_, _ = fmt.Sscanf(q.Object.Value(), "%g", &f) // Like parseFloat, it reads what it can.
			quads[i].Object = rdf.Literal(fmt.Sprintf("%.15e", f), rdf.XSDDouble)
		}
	}
	return messages
}

// features has what our writer never uses.
const features = `{"@context":{"@version":1.1,"@vocab":"urn:v:","@base":"http://b.example/a/","@language":"EN"},"@id":"../x","n":[1,-0,2.0,1.5,1e21,true,null,"t",{"@value":3,"@type":"http://www.w3.org/2001/XMLSchema#double"}]}
{"@context":{"l":{"@id":"urn:l","@container":"@list"},"r":{"@reverse":"urn:r"}},"l":[1,[],[{"@id":"_:a b"},{"urn:p":2}]],"r":{"@id":"_:a b"}}
{"@context":{"j":{"@id":"urn:j","@type":"@json"},"m":{"@id":"urn:m","@container":"@language"}},"j":{"b":[1.0,1e-7,null,"<\u001f\u2028\n"],"a":{}},"m":{"de":"ja"}}
{"@context":{"@vocab":"urn:v:","T":{"@context":{"p":"urn:scoped"}},"g":{"@container":"@graph"}},"@type":"T","p":{"p":1},"g":{"q":2},"@included":[{"@id":"urn:i","q":3}]}
[{"@id":"urn:g","@graph":[{"@id":"urn:a","urn:p":{"@set":[1,2]}}]},{"@context":{"x":"urn:x:","n":"@nest"},"n":{"x:a":{"@id":"x:b"}}}]
{"@context":{"@propagate":false,"p":"urn:p"},"p":{"p":1,"urn:q":2}}
`

func TestWeReadWhatNpmJsonldReads(t *testing.T) {
	t.Parallel()
	formattest.WantSame(t, formattest.Read(t, jsonld.NewReader(strings.NewReader(features), rdf.Options{})), readWithNpm(t, []byte(features)))
}

// The cases give the document that each message amounts to, which npm jsonld then
// reads. A remote context stands for one with its URL as the vocabulary.
func TestTheDraftsCasesOfNDJSONLD(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile(testenv.Shared(t, "rdf/rdf-messages/official-tests.json"))
	var cases []struct {
		Kind, Input string
		Documents   []json.RawMessage `json:"effective_documents"`
	}
	if err != nil || json.Unmarshal(text, &cases) != nil {
		t.Fatal("the cases cannot be read: ", err)
	}
	contexts := jsonld.Contexts{}
	for _, url := range []string{"https://schema.org/", "https://example.org/other-vocab/"} {
		contexts[url] = json.RawMessage(`{"@context":{"@vocab":"` + url + `"}}`)
	}
	var got [][]rdf.Quad
	var effective bytes.Buffer
	ran := 0
	for _, c := range cases {
		if c.Kind != "ndjson-ld" {
			continue
		}
		ran++
		got = append(got, formattest.Read(t, contexts.NewReader(strings.NewReader(c.Input), rdf.Options{Version: rdf.Version11Messages}))...)
		for _, document := range c.Documents {
			_ = json.Compact(&effective, document) // It has been parsed.
			effective.WriteByte('\n')
		}
	}
	stubbed := regexp.MustCompile(`"@context":("[^"]+")`).ReplaceAll(effective.Bytes(), []byte(`"@context":{"@vocab":$1}`))
	if formattest.WantSame(t, got, readWithNpm(t, stubbed)); ran != 5 {
		t.Errorf("%d cases ran, want 5", ran)
	}
}
