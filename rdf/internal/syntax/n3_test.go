package syntax_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/rdf"
)

// n3Term is a term or a quad as testdata/n3.cjs prints it.
type n3Term struct {
	Type, Value, Language, Direction, Datatype string
	Parts                                      []n3Term
}

func (n n3Term) quad() rdf.Quad {
	return rdf.Quad{Subject: n.Parts[0].term(), Predicate: n.Parts[1].term(), Object: n.Parts[2].term(), Graph: n.Parts[3].term()}
}

func (n n3Term) term() rdf.Term {
	switch {
	case n.Type == "NamedNode":
		return rdf.IRI(n.Value)
	case n.Type == "BlankNode":
		return rdf.Blank(n.Value)
	case n.Type == "Quad":
		q := n.quad()
		return rdf.TripleTerm(rdf.Triple{Subject: q.Subject, Predicate: q.Predicate, Object: q.Object})
	case n.Language != "":
		return rdf.LangString(n.Value, n.Language, rdf.Direction(slices.Index([]string{"", "ltr", "rtl"}, n.Direction)))
	case n.Type == "Literal":
		return rdf.Literal(n.Value, n.Datatype)
	}
	return rdf.Term{}
}

func readWithN3(t *testing.T, f format, text string) [][]rdf.Quad {
	var stderr strings.Builder
	cmd := testenv.Node(t, "testdata/n3.cjs", f.name)
	cmd.Stdin, cmd.Stderr = strings.NewReader(text), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("n3: %v\n%s", err, &stderr)
	}
	var printed [][]n3Term
	must(t, json.Unmarshal(out, &printed))
	messages := make([][]rdf.Quad, len(printed))
	for i, quads := range printed {
		for _, q := range quads {
			messages[i] = append(messages[i], q.quad())
		}
	}
	return messages
}

func TestN3ReadsWhatWeWrite(t *testing.T) {
	for _, f := range formats() {
		t.Run(f.name, func(t *testing.T) {
			messages, o := randomLog(f, 300)
			wantSame(t, readWithN3(t, f, f.write(t, messages, o)), messages)

			document := [][]rdf.Quad{slices.MaxFunc(messages, func(a, b []rdf.Quad) int { return len(a) - len(b) })}
			wantSame(t, readWithN3(t, f, f.write(t, document, rdf.Options{Prefixes: o.Prefixes})), document)
		})
	}
}
