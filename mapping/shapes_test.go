package mapping_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/message"
)

// An independent validator passes all that a template yields, and finds the one
// reading that the test spoils.
func TestBuiltinShapesFitTheirTemplates(t *testing.T) {
	for _, name := range builtins {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			shapes, err := mapping.BuiltinShapes(name)
			if err != nil {
				t.Fatal(err)
			}
			file := filepath.Join(t.TempDir(), "shapes.ttl")
			if err := os.WriteFile(file, []byte(shapes), 0o600); err != nil {
				t.Fatal(err)
			}
			p := ovenWith(t, name)
			for _, line := range []string{"read plc t 1 bad", "read plc t 2 retained", "read plc unlisted true"} {
				p.run(line)
			}
			var data []byte
			renderer := message.NewRenderer(message.Turtle)
			for _, m := range p.stored {
				for _, part := range []message.Message{m, message.Context(m.Readings[0].Series)} {
					if data, err = renderer.AppendDocument(data, &part); err != nil {
						t.Fatal(err)
					}
				}
			}
			cmd := testenv.Node(t, "testdata/shacl.cjs", file)
			cmd.Stdin = strings.NewReader(strings.Replace(string(data), "taglift:Bad", "taglift:Odd", 1))
			out, err := cmd.CombinedOutput()
			if err != nil || strings.Count(string(out), "\n") != 1 || !strings.Contains(string(out), "#InConstraintComponent") {
				t.Errorf("want one violation, of sh:in; got %v\n%s", err, out)
			}
		})
	}
}
