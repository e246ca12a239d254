package mapping_test

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/trig"
	"github.com/taglift/taglift/tag"
)

var located = regexp.MustCompile(`^(gateway\.yaml|tags\.csv):[1-9]\d*: `)

// loads checks that every problem has its place, and reports whether all is well.
func loads(t *testing.T, p *plant) bool {
	report := p.load("gateway.yaml")
	for line := range strings.Lines(p.out.String()) {
		if !located.MatchString(line) {
			t.Errorf("a problem has no place: %q", line)
		}
	}
	return report.Err() == nil
}

// wantValidRDF checks that a tag's reading and its context can be read back.
func wantValidRDF(t *testing.T, p *plant, r tag.Reading) {
	lifted, _ := p.lifter("plc").Lift(nil, []tag.Reading{r}, &mapping.Arrival{})
	if len(lifted) != 1 {
		t.Fatalf("%+v was not lifted", r)
	}
	for _, m := range []message.Message{{Readings: lifted}, message.Context(lifted[0].Series)} {
		text, err := message.NewRenderer(message.TriG).AppendDocument(nil, &m)
		if err != nil {
			t.Fatal(err)
		}
		if quads, err := trig.NewReader(bytes.NewReader(text), rdf.Options{}).ReadMessage(); err != nil || len(quads) != len(m.Expand()) {
			t.Fatalf("read %d quads: %v\n%s", len(quads), err, text)
		}
	}
}

func FuzzTable(f *testing.F) {
	f.Add("source,address,name,asset,property,unit,convert_to,scale,offset\nplc,a,n,l/o,sosa:p,degF,K,1/3,-4e1\n")
	f.Add("title\nsource;address;member;states;deadband;heartbeat;datatype;x_a\n# off\nplc;\"a;b\";0;0=a|bit1=b;1,5%;1 min;word;x\n")
	f.Fuzz(func(t *testing.T, table string) {
		if strings.Contains(strings.ToLower(table), "plate") {
			t.Skip("a template column would read other files")
		}
		p := newPlant(t, "-- gateway.yaml --\ntags: tags.csv")
		if writeFile(t, p.dir+"/tags.csv", table); loads(t, p) {
			for _, r := range p.mapping.Requests("plc") {
				wantValidRDF(t, p, tag.Reading{Address: r.Address, Member: r.Member, Value: tag.Int(3)})
			}
		}
	})
}

func FuzzRule(f *testing.F) {
	f.Add("plant/{line}/{m...}#/*", "{line}/{m}", "plant/a/b/c#/d")
	f.Add("{{{a}}}**", "sosa:{a}{address}", "{..}> <")
	f.Fuzz(func(t *testing.T, pattern, value, address string) {
		if strings.Contains(pattern+" "+value, "${") {
			t.Skip("it would read the environment")
		}
		p := newPlant(t, fmt.Sprintf("-- gateway.yaml --\nrules: [{match: %s, set: {name: %s, asset: %[2]s, property: %[2]s, label: %[2]s}}]",
			strconv.Quote(pattern), strconv.Quote(value)))
		if loads(t, p) {
			wantValidRDF(t, p, tag.Reading{Address: address, Value: tag.String(address)})
		}
	})
}
