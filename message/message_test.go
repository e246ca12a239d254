package message_test

import (
	"fmt"
	"hash/fnv"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/sparql"
	"github.com/taglift/taglift/tag"
)

func tryCompile(t testing.TB, triples string, extras ...string) (*message.Template, error) {
	t.Helper()
	parsed, err := sparql.ParseConstruct("PREFIX ex: <urn:ex:> CONSTRUCT {"+triples+"}", nil)
	if err != nil {
		t.Fatal(err)
	}
	return message.NewTemplate(parsed.Prefixes, parsed.Triples, extras)
}

func compile(t testing.TB, triples string, extras ...string) *message.Template {
	t.Helper()
	template, err := tryCompile(t, triples, extras...)
	if err != nil {
		t.Fatal(err)
	}
	return template
}

func oven() message.Tag {
	return message.Tag{
		Base: "urn:p:", Name: "oven1/temp", Label: "Oven", Unit: "http://qudt.org/vocab/unit/DEG_C",
		Asset: "site/line 1/oven1", Feature: "urn:p:asset/site/line%201/oven1",
	}
}

func wantQuads(t *testing.T, got []rdf.Quad, want string) {
	t.Helper()
	var lines []string
	for _, q := range got {
		lines = append(lines, fmt.Sprint(q.Subject, " ", q.Predicate, " ", q.Object))
	}
	if text := strings.Join(lines, "\n"); text != strings.TrimSpace(want) {
		t.Errorf("got\n%s\nwant%s", text, want)
	}
}

// Each vector is computed by the code, computed from the manual's definition
// with hash/fnv, and looked up in the manual's table.
func TestObservationHashVectors(t *testing.T) {
	manual, err := os.ReadFile("../docs/templates.md")
	if err != nil {
		t.Fatal(err)
	}
	const place = "\x01\x23\x45\x67\x89\xab\xcd\xef" + "\x00\x00\x00\x00\x00\x00\x00\x2a" + "\x00\x03"
	series := message.NewSeries(compile(t, "?observation a ex:O"), oven())
	for _, c := range []struct {
		reading           message.Reading
		lexical, datatype string
		rest              string
	}{
		{message.Reading{Value: tag.Float64(181.5)}, "181.5", "double", "\x00\x00\x00\x00\x00"},
		{message.Reading{Value: tag.Float32(0.1)}, "0.1", "float", "\x00\x00\x00\x00\x00"},
		{message.Reading{Value: tag.Int(-40)}, "-40", "integer", "\x00\x00\x00\x00\x00"},
		{message.Reading{Value: tag.Uint(math.MaxUint64)}, "18446744073709551615", "integer", "\x00\x00\x00\x00\x00"},
		{message.Reading{Value: tag.Bool(true), Quality: tag.Uncertain, Status: 0x40000000}, "true", "boolean", "\x01\x40\x00\x00\x00"},
		{message.Reading{Value: tag.String("Störung")}, "Störung", "string", "\x00\x00\x00\x00\x00"},
		{message.Reading{Value: tag.Bytes([]byte{1, 2})}, "AQI=", "base64Binary", "\x00\x00\x00\x00\x00"},
		{message.Reading{Value: tag.Time(time.Unix(1767225600, 12e7))}, "2026-01-01T00:00:00.12Z", "dateTime", "\x00\x00\x00\x00\x00"},
		{message.Reading{Quality: tag.Bad, Status: 0x80340000}, "", "", "\x02\x80\x34\x00\x00"},
		{message.Reading{Value: tag.Float64(181.5), Flags: message.OnReceipt}, "181.5", "double", "\x00\x00\x00\x00\x00" + place},
	} {
		h := fnv.New32a()
		h.Write([]byte(c.lexical + "\x00" + c.datatype + "\x00" + c.rest))
		hash := fmt.Sprintf("%08x", h.Sum32())

		c.reading.Series, c.reading.Time, c.reading.Index = series, 1767225600120000000, 3
		m := message.Message{ID: message.ID{Epoch: 0x0123456789abcdef, Offset: 42, Part: 2}, Received: 5, Readings: []message.Reading{c.reading}}
		if got, want := m.Expand()[0].Subject.Value(), "urn:p:obs/oven1/temp/1767225600120000000-"+hash; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if !regexp.MustCompile(`(?m)^\|.*` + regexp.QuoteMeta(c.lexical) + `.*\|.*` + c.datatype + `.*` + hash).Match(manual) {
			t.Errorf("the manual has no row for %q %s with the hash %s", c.lexical, c.datatype, hash)
		}
	}
}

func TestMessageIDs(t *testing.T) {
	id := message.ID{Site: "line1", Stream: "plant", Epoch: 0xab, Offset: 7}
	if got := id.String(); got != "urn:taglift:msg:line1:plant:00000000000000ab:7" || id.IsContext() {
		t.Error(got)
	}
	if id.Part = 2; id.String() != "urn:taglift:msg:line1:plant:00000000000000ab:7:2" {
		t.Error(id)
	}
}

func TestAContextIsNamedByItsContent(t *testing.T) {
	idOf := func(triples string, edit func(*message.Tag)) message.ID {
		described := oven()
		edit(&described)
		return message.Context(message.NewSeries(compile(t, triples), described)).ID
	}
	const labelled = "?sensor ex:label ?label ."
	id := idOf(labelled, func(*message.Tag) {})
	if !id.IsContext() || !regexp.MustCompile(`^urn:taglift:context:[0-9a-f]{32}$`).MatchString(id.String()) {
		t.Errorf("the ID is %s", id)
	}
	if idOf(labelled+"?observation ex:v ?value", func(t *message.Tag) { t.Address = "elsewhere" }) != id {
		t.Error("what the context does not say changed its ID")
	}
	if idOf(labelled, func(t *message.Tag) { t.Label = "Kiln" }) == id {
		t.Error("a new label kept the ID")
	}
}

func TestTheAssetTree(t *testing.T) {
	template := compile(t, "?asset ex:label ?assetLabel ; ex:in ?parent .")
	sibling, external := oven(), oven()
	sibling.Asset, sibling.Feature = "site/mixer", message.AssetIRI("urn:p:", "site/mixer")
	external.Asset, external.Feature = "", "urn:erp:4711"
	var series []*message.Series
	for _, described := range []message.Tag{oven(), sibling, external, {Base: "urn:p:", Name: "none"}} {
		series = append(series, message.NewSeries(template, described))
	}
	wantQuads(t, message.Context(series...).Quads, `
<urn:p:asset/site> <urn:ex:label> "site"
<urn:p:asset/site/line%201> <urn:ex:label> "line 1"
<urn:p:asset/site/line%201> <urn:ex:in> <urn:p:asset/site>
<urn:p:asset/site/line%201/oven1> <urn:ex:label> "oven1"
<urn:p:asset/site/line%201/oven1> <urn:ex:in> <urn:p:asset/site/line%201>
<urn:p:asset/site/mixer> <urn:ex:label> "mixer"
<urn:p:asset/site/mixer> <urn:ex:in> <urn:p:asset/site>`)
}

func TestBlankNodesBelongToOneReadingTagOrLevel(t *testing.T) {
	described := oven()
	described.Asset, described.Feature = "a/b", "urn:p:asset/a/b"
	series := message.NewSeries(compile(t, `?sensor ex:has _:s . ?asset ex:has _:a . _:a ex:is ?assetLabel .
		_:r ex:is ?value . _:r ex:has _:u . _:u ex:is ?label`), described)
	wantQuads(t, message.Context(series).Quads, `
<urn:p:sensor/oven1/temp> <urn:ex:has> _:b0_0
<urn:p:asset/a> <urn:ex:has> _:b1_0_0
_:b1_0_0 <urn:ex:is> "a"
<urn:p:asset/a/b> <urn:ex:has> _:b1_0_1
_:b1_0_1 <urn:ex:is> "b"`)
	m := message.Message{Readings: []message.Reading{{Series: series, Value: tag.String("x")}, {Series: series}}}
	wantQuads(t, m.Expand(), `
_:b2_0 <urn:ex:is> "x"
_:b2_0 <urn:ex:has> _:b3_0
_:b3_0 <urn:ex:is> "Oven"
_:b2_1 <urn:ex:has> _:b3_1
_:b3_1 <urn:ex:is> "Oven"`)
}

func TestTemplatesThatCouldYieldBadRDFAreRefused(t *testing.T) {
	many := "?observation ex:p ?v0"
	for i := range 64 {
		many += fmt.Sprint(", ?v", i)
	}
	for triples, want := range map[string]string{
		"?value ex:p ex:o . ex:s ?x_own ex:o":     "?value is a literal, so it can only be the object of a triple\n?x_own is a literal",
		"ex:s ex:p <<( ?label ex:p ex:o )>>":      "?label is a literal",
		"?observation ex:p [ ex:of ?assetLabel ]": "?assetLabel describes the asset tree",
		many: "?v63 is one too many",
	} {
		if _, err := tryCompile(t, triples); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", triples, err, want)
		}
	}
}

func TestEveryFieldIsPartOfASeriesKey(t *testing.T) {
	template := compile(t, "?observation a ex:O")
	keys := [][16]byte{message.NewSeries(compile(t, "?observation a ex:P"), oven()).Key(), message.NewSeries(template, oven()).Key()}
	if message.NewSeries(compile(t, "?observation a ex:O"), oven()).Key() != keys[1] {
		t.Error("equal series have different keys")
	}
	for i := range new(message.Tag).Fields() {
		edited := oven()
		*edited.Fields()[i] += "x"
		keys = append(keys, message.NewSeries(template, edited).Key())
	}
	for i, key := range keys {
		if slices.Index(keys, key) < i {
			t.Errorf("series %d has the key of an earlier one", i)
		}
	}
}

func TestEscapePath(t *testing.T) {
	for name, want := range map[string]string{
		"oven1/temp": "oven1/temp", "a b/ü": "a%20b/%C3%BC", "../a/./b..": "%2E%2E/a/%2E/b..", "50%#?<>": "50%25%23%3F%3C%3E", "@[`{": "%40%5B%60%7B",
	} {
		if got := message.EscapePath(name); got != want {
			t.Errorf("%q: got %s, want %s", name, got, want)
		}
	}
}
