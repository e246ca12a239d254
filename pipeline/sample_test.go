package pipeline

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/tag"
)

const siteShapesText = `PREFIX sh: <http://www.w3.org/ns/shacl#> PREFIX sosa: <http://www.w3.org/ns/sosa/> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
[] sh:targetClass sosa:Observation ; sh:property
  [sh:path sosa:hasFeatureOfInterest ; sh:minCount 1],
  [sh:path sosa:hasSimpleResult ; sh:datatype xsd:integer ; sh:minInclusive 100] .
[] sh:targetClass sosa:Sensor ; sh:property
  [sh:path <urn:taglift:name> ; sh:pattern "^[a-z0-9/]+$" ; sh:severity sh:Warning ; sh:message "names are in lower case"] .
`

func planWith(t testing.TB, config string, files ...string) (*Plan, error) {
	p := newPlant(t, "tags: tags.csv\n"+config)
	for i := 0; i < len(files); i += 2 {
		p.writeBeside(files[i], files[i+1])
	}
	plan, err := p.loader.Load()
	if err != nil {
		err = fmt.Errorf("%s", strings.ReplaceAll(err.Error(), filepath.Dir(p.loader.Path)+"/", ""))
	}
	return plan, err
}

func expectFaults(t *testing.T, faults []Fault, err error, want ...string) {
	t.Helper()
	check(t, err)
	if len(faults) != len(want) {
		t.Fatalf("got %+v, want %d", faults, len(want))
	}
	for i, f := range faults {
		got := fmt.Sprintf("%d %s warning=%v others=%d: %s", f.Line, f.Tag, f.Warning, f.Others, f.Message)
		if !matchesStars(want[i], got) {
			t.Errorf("got  %s\nwant %s", got, want[i])
		}
	}
}

func TestSamplesAreHeldAgainstTheSitesShapes(t *testing.T) {
	plan, err := planWith(t, "shapes: [sosa, site.ttl]\n", "site.ttl", siteShapesText, "tags.csv",
		"source,address,name,asset,datatype\nfeed,a,any/type,hall,\nfeed,b,homeless,,int16\nfeed,c,float,hall,float32\nfeed,d,Loud,hall,int16\n")
	check(t, err)
	faults, err := plan.Validate(t.Context())
	expectFaults(t, faults, err,
		"3 homeless warning=false others=0: a reading fails the shapes at sosa:hasFeatureOfInterest: *; fill in the tag's asset",
		"4 float warning=false others=0: a reading fails the shapes at sosa:hasSimpleResult: *xsd:integer*",
		"5 Loud warning=true others=0: the tag fails the shapes at taglift:name: names are in lower case")

	// A range only counts for a real value.
	_, faults, err = plan.Sample(t.Context(), mapping.Tag{Source: "feed", Address: "a", Value: tag.Int(99)}, nil)
	expectFaults(t, faults, err, "2 any/type warning=false others=0: a reading fails the shapes at sosa:hasSimpleResult: *100*")
}

func TestEachBuiltinTemplateHasItsOwnShapes(t *testing.T) {
	table := "source,address,name,asset,property,unit,template\n"
	var want []string
	for i, name := range mapping.BuiltinTemplates() {
		table += fmt.Sprintf("feed,a%[1]d,bare%[1]d,,,,%[2]s\nfeed,b%[1]d,full%[1]d,a/b,p,V,%[2]s\n", i, name)
	}
	for i, name := range []string{"sosa", "saref", "saref3"} {
		table += fmt.Sprintf("feed,c%[1]d,%[2]s,,unit:V,V,%[2]s\n", i, name)
		want = append(want, fmt.Sprintf("%d %s warning=false *its property is the same as*", 10+i, name))
	}
	plan, err := planWith(t, "", "own.rq", "CONSTRUCT { ?observation a ?class } WHERE {\nBIND (IRI(CONCAT('urn:', ?name)) AS ?class) }", "tags.csv", table+"feed,d,two words,,,,own.rq\n")
	check(t, err)
	faults, err := plan.Validate(t.Context())
	expectFaults(t, faults, err, append(want, "13 two words warning=true *the BIND of ?class in line 2 of the template has no result*")...)
}

func manyTags(n int, asset string) string {
	var table strings.Builder
	table.WriteString("source,address,name,asset,property,unit,datatype\n")
	for i := range n {
		fmt.Fprintf(&table, "feed,a%d,m%d/t%d,%s,p%d,V,int16\n", i, i/20, i%20, strings.ReplaceAll(asset, "N", fmt.Sprint(i/20)), i%20)
	}
	return table.String()
}

func TestOneMistakeInManyTagsIsSaidOnce(t *testing.T) {
	plan, err := planWith(t, "shapes: site.ttl\n", "site.ttl", siteShapesText, "tags.csv", manyTags(2*samplesAtOnce+1, ""))
	check(t, err)
	faults, err := plan.Validate(t.Context())
	expectFaults(t, faults, err, "2 *others=0*", "3 *others=0*", "4 *others=0*", "5 *others=0*", fmt.Sprintf("6 m0/t4 *others=%d:*", 2*samplesAtOnce-4))
}

func TestBadShapesAreRefusedWithTheirPlace(t *testing.T) {
	for _, c := range [][3]string{
		{"site.ttl", "\n<urn:a> <urn:b> .", "site.ttl:2: column 17: *"},
		{"site.ttl", `PREFIX sh: <http://www.w3.org/ns/shacl#> <urn:s> sh:targetNode <urn:a> ; sh:property [sh:path <urn:p> ; sh:minCount "x"] .`, "site.ttl: *minCount*"},
		{"absent.ttl", "", "gateway.yaml:5: shapes: cannot read absent.ttl*"},
		{"sossa", "", `gateway.yaml:5: shapes: *did you mean "sosa"?`},
	} {
		if _, err := planWith(t, "shapes: "+c[0]+"\n", "site.ttl", c[1], "tags.csv", "source,address\n"); !matchesStars(c[2], fmt.Sprint(err)) {
			t.Errorf("got  %v\nwant %s", err, c[2])
		}
	}
}

func BenchmarkValidate100000Tags(b *testing.B) {
	for _, shapes := range []string{"[]", "site.ttl"} {
		b.Run("shapes="+shapes, func(b *testing.B) {
			plan, err := planWith(b, "shapes: "+shapes+"\n", "site.ttl", siteShapesText, "tags.csv", manyTags(100_000, "line1/mN"))
			check(b, err)
			for b.Loop() {
				if faults, err := plan.Validate(b.Context()); err != nil || faults != nil {
					b.Fatal(faults, err)
				}
			}
		})
	}
}
