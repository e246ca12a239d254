package stream_test

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/sparql"
	"github.com/taglift/taglift/rdf/trig"
	"github.com/taglift/taglift/stream"
)

const base = "https://p.example/"

var prefixes = []rdf.Prefix{{Name: "xsd", IRI: rdf.XSD}, {Name: "sosa", IRI: "http://www.w3.org/ns/sosa/"}}

// compile gives a definition the files q.rq, or else s.ttl, and d.ttl.
func compile(definition, text, data string, from ...string) *stream.Definition {
	if len(from) == 0 {
		from = []string{"plant"}
	}
	shapes := "PREFIX sh: <http://www.w3.org/ns/shacl#> PREFIX : <" + base + "> " + text
	d, mistakes := define("{%s}", definition).Compile(&stream.Material{
		Stream: "q", From: from, Base: base, Vocabulary: base, Prefixes: prefixes, Texts: map[string]string{"q.rq": text, "s.ttl": shapes, "d.ttl": data},
	}, func(string) bool { return true })
	if len(mistakes) > 0 {
		panic(fmt.Sprint(mistakes))
	}
	return d
}

func templateOf(text string) *message.Template {
	parsed, err := sparql.ParseConstruct(text, append(prefixes, rdf.Prefix{IRI: base}))
	if err != nil {
		panic(err)
	}
	template, err := message.NewTemplate(nil, parsed.Triples, nil)
	if err != nil {
		panic(err)
	}
	return template
}

// lifted is a script whose readings have :of and :is, and whose sensors have :name.
// Its messages are in the stream plant, or in other if their first tag starts with "o".
func lifted(text string) []message.Message {
	template := templateOf("CONSTRUCT { ?observation :of ?sensor ; :is ?value . ?sensor :name ?name }")
	messages := script(text)
	for i := range messages {
		m := &messages[i]
		m.ID = message.ID{Site: "site", Stream: "plant", Offset: uint64(i)}
		for j := range m.Readings {
			described := m.Readings[j].Series.Tag
			described.Base = base
			m.Readings[j].Series, m.Readings[j].Index = message.NewSeries(template, described), uint16(j)
		}
		if len(m.Readings) > 0 && m.Readings[0].Series.Name[0] == 'o' {
			m.ID.Stream = "other"
		}
		if len(m.Quads) > 0 {
			m.Quads[0].Subject, m.Quads[0].Predicate = rdf.IRI("urn:gap"), rdf.IRI(rdf.RDFType)
		}
	}
	return messages
}

// plain makes a message of each text, a second apart.
func plain(texts ...string) (messages []message.Message) {
	for i, text := range texts {
		quads, err := trig.NewReader(strings.NewReader("PREFIX : <"+base+"> PREFIX xsd: <"+rdf.XSD+"> "+text), rdf.Options{}).ReadMessage()
		if err != nil {
			panic(err)
		}
		messages = append(messages, message.Message{ID: message.ID{Stream: "plant", Offset: uint64(i)}, Source: "feed", Received: today + int64(i)*second, Quads: quads})
	}
	return messages
}

func short(t rdf.Term) string {
	if at, err := time.Parse(time.RFC3339, t.Value()); err == nil {
		return fmt.Sprint(at.Sub(time.Unix(0, today)).Round(time.Millisecond).Seconds())
	}
	return path.Base(strings.NewReplacer("#", "/", ":", "/").Replace(t.Value()))
}

// told lists what a rig has yielded: a row as its times and columns, a report as
// its number of results, and other quads as they are.
func told(w *rig) string {
	var texts []string
	for _, r := range w.results {
		var text string
		switch c := r.Copy; {
		case c != nil && c.Reading != nil:
			text = fmt.Sprintf("%s=%s %s", r.Of.Name, c.Reading.Value, c.Check)
		case c != nil:
			text = fmt.Sprint("#", c.From.ID.Offset)
		case r.IsReport:
			text = fmt.Sprint("report of ", len(slices.DeleteFunc(slices.Clone(r.Quads), func(q rdf.Quad) bool { return short(q.Predicate) != "result" })))
		default:
			text = describeQuads(r.Quads)
		}
		if text = strings.TrimSpace(text); r.Copy != nil && r.Copy.Invalid != "" {
			text += " invalid"
		}
		texts = append(texts, text)
	}
	if len(w.late) > 0 {
		texts = append(texts, fmt.Sprint(len(w.late), " late"))
	}
	return strings.Join(texts, "; ")
}

func describeQuads(quads []rdf.Quad) (text string) {
	for _, q := range quads {
		switch property := short(q.Predicate); {
		case !strings.Contains(q.Subject.Value(), "/row/"):
			text += fmt.Sprintf(" (%s %s %s)", short(q.Subject), property, short(q.Object))
		case property == "since":
			text += " " + short(q.Object) + "-"
		case property == "generatedAtTime" && strings.HasSuffix(text, "-"):
			text += short(q.Object)
		case property == "generatedAtTime":
			text += " " + short(q.Object)
		case property != "type" && property != "rank":
			text += " " + property + "=" + short(q.Object)
		}
	}
	return text
}

// expect also restarts the engine from a snapshot after each message.
func expect(t *testing.T, d *stream.Definition, messages []message.Message, wanted string) {
	t.Helper()
	wanted = strings.Join(strings.Fields(wanted), " ")
	want(t, told(play(t, d, messages, nil, nil)), wanted)
	want(t, told(play(t, d, messages, nil, func(int64) int64 { return 0 })), wanted)
}

func TestQueries(t *testing.T) {
	const (
		hot     = "{ ?o :of ?s ; :is ?v . ?s :name ?n FILTER (?v > 5) }"
		inTens  = " FROM NAMED WINDOW :w ON :plant [RANGE PT10S] "
		hotOnes = inTens + "{ WINDOW :w { ?o :of ?s ; :is ?v } ?s :name ?n FILTER (?v > 5) }"
		sum     = "SELECT (SUM(?v) AS ?sum) { ?o :is ?v }"
		rising  = "1 a=9 b=1; 11 a=9 b=9; 21 a=1 b=9; 51 b=9"
	)
	for _, x := range []struct{ name, keys, query, script, want string }{
		{"a filter passes whole messages and gaps", "", "ASK" + hot, "1 a=1 b=9; 2 a=1; 3 gap", "a=1; b=9; #2"},
		{"or single readings", "per: reading", "ASK" + hot, "1 a=1 b=9 c=7", "b=9; c=7"},
		{"select comes first", "select: {tags: a}", "ASK" + hot, "1 a=1 b=9; 2 a=7 b=1", "a=7"},
		{"a map", "", "CONSTRUCT { ?s :hot ?v }" + hot, "1 a=1 b=9; 2 a=1", "(b hot 9)"},
		{"rows", "", "SELECT ?n ?none (NOW() AS ?now)" + hot + "ORDER BY ?n", "3 a=7@1 b=9@2", "2 n=a now=3 2 n=b now=3"},
		{"describe", "", "DESCRIBE ?s" + hot, "1 a=1 b=9", "(b name b)"},
		{"static data", "data: d.ttl", "SELECT ?v { ?o :of/:limit ?l ; :is ?v FILTER (?v > ?l) }", "1 a=3 b=3; 2 a=1", "1 v=3"},
		{"RSTREAM", "", "SELECT ?n" + hotOnes + "ORDER BY ?n", rising, "0-10 n=a; 10-20 n=a 10-20 n=b; 20-30 n=b; 50-60 n=b"},
		{"ISTREAM", "", "SELECT ISTREAM ?n" + hotOnes, rising, "0-10 n=a; 10-20 n=b; 50-60 n=b"},
		{"DSTREAM", "", "SELECT DSTREAM ?n" + hotOnes, rising, "20-30 n=a; 30-40 n=b; 60-70 n=b"},
		{"ISTREAM of triples", "", "CONSTRUCT ISTREAM { ?s a :Hot }" + hotOnes, rising, "(a type Hot); (b type Hot); (b type Hot)"},
		{"ISTREAM of an ASK", "", "REGISTER ISTREAM :x AS ASK" + hotOnes, rising, "0-10; 50-60"},
		{"the bounds", "", "CONSTRUCT { :w :from ?window_start ; :to ?window_end }" + inTens + "{}", "11 a=1", "(w from 10) (w to 20)"},
		{"the context has tags of earlier windows", "", "SELECT ?n" + inTens + "{ ?s :name ?n FILTER NOT EXISTS { WINDOW :w { ?o :of ?s } } }", "1 a=1 b=1; 11 a=1", "10-20 n=b"},
		{"a message is not split", "window: {size: 10s}", sum, "1 a=1; 11 a=2@9 b=4@10", "0-10 sum=1; 10-20 sum=6"},
		{"a late message", "window: {size: 10s}", sum, "1 a=1; 12 a=2@8; 30 a=4; 31 a=8@9 b=8@9", "0-10 sum=3; 30-40 sum=4; 2 late"},
		{"processing time", "window: {size: 10s}, time: processing", sum, "1 a=1@500; 2 a=2@-70", "0-10 sum=3"},
		{"sliding", "window: {type: sliding, size: 20s, step: 10s}", sum, "1 a=1; 11 a=2", "-10-10 sum=1; 0-20 sum=3; 10-30 sum=2"},
		{"sessions", "window: {type: session, gap: 3s}", sum, "1 a=1; 2 a=2; 9 a=4", "1-5 sum=3; 9-12 sum=4"},
		{"counts", "window: {type: count, size: 2, of: messages}", sum, "1 a=1 b=1; 2 a=2; 3 a=4", "1-2 sum=4"},
		{"a window without room fails alone", "window: {size: 10s}, limits: {triples: 4}", sum, "1 a=1; 2 a=1; 3 a=1; 21 a=5", "20-30 sum=5"},
	} {
		t.Run(x.name, func(t *testing.T) {
			expect(t, compile("query: q.rq, "+x.keys, x.query, "<sensor/a> <limit> 2 . <sensor/b> <limit> 4 ."), lifted(x.script), x.want)
		})
	}
}

func TestPlainRDFKeepsItsBlankNodesAndHasATime(t *testing.T) {
	stamp := func(seconds int64, layout string) string {
		return `"` + time.Unix(seconds, today).UTC().Format(layout) + `"^^xsd:dateTime`
	}
	messages := plain(
		"_:x :is 1 ; :at "+stamp(12, time.RFC3339)+", "+stamp(3, time.RFC3339)+" .",
		"_:x :is 2 ; :at "+stamp(13, "2006-01-02T15:04:05")+" .",
		`:g { _:x :is <<( :a :b "c"@en--rtl )>> ; :at "soon"^^xsd:dateTime }`)
	d := compile("query: q.rq, time_from: ':at', lateness: 20s",
		"SELECT (COUNT(DISTINCT ?x) AS ?n) FROM NAMED WINDOW :w ON :plant [RANGE PT10S] { WINDOW :w { ?x :is ?v } }", "")
	expect(t, d, messages, "0-10 n=1; 10-20 n=2")
	expect(t, compile("query: q.rq", "ASK { ?x :is 2 }", ""), messages, "#1")
	expect(t, compile("query: q.rq", `ASK { ?x :at "soon"^^xsd:dateTime GRAPH :g { ?x :is ?v } }`, ""), messages, "#2")
}

func TestGraphPatterns(t *testing.T) {
	const steps = `steps: ["[] :of ?s ; :is ?high FILTER (?high > 5)", "[] :of ?s ; :is ?low FILTER (?low < ?high - 5)"], within: 10s`
	for _, x := range []struct{ name, keys, script, want string }{
		{"variables are shared", "", "1 a=9; 2 b=1; 3 a=5; 4 a=1; 5 a=1", "1-4 high=9 low=1 s=a"},
		{"in order of time", "", "2 a=1; 2.5 a=9@1.8", "1.8-2 high=9 low=1 s=a"},
		{"not within one message", "", "1 a=9 a=1", ""},
		{"the last instant is within", "", "1 a=9 b=9; 11 a=1; 11.001 b=1", "1-11 high=9 low=1 s=a"},
		{"the latest of those that are alike", "", "1 a=9; 8 a=9; 9 a=8; 15 a=1", "8-15 high=9 low=1 s=a; 9-15 high=8 low=1 s=a"},
		{"unless", `unless: "[] :of ?s ; :is 5"`, "1 a=9 b=9; 2 a=5; 3 a=1 b=1", "1-3 high=9 low=1 s=b"},
		{"the oldest are dropped", "max_partial: 2", "1 a=9; 2 b=9; 3 c=9; 4 a=1 b=1", "2-4 high=9 low=1 s=b"},
	} {
		t.Run(x.name, func(t *testing.T) {
			expect(t, compile("pattern: {type: graph, "+steps+", "+x.keys+"}", "", ""), lifted(x.script), x.want)
		})
	}
}

func TestValidation(t *testing.T) {
	const small = ":S sh:targetSubjectsOf :is ; sh:property [ sh:path :is ; sh:maxInclusive 5 ], [ sh:path :is ; sh:minInclusive 1 ; sh:severity sh:Warning ], " +
		"[ sh:path ( :of :name ) ; sh:minCount 1 ] ."
	const once = ":S sh:targetObjectsOf :of ; sh:property [ sh:path [ sh:inversePath :of ] ; sh:maxCount 1 ] ."
	for _, x := range []struct{ name, keys, shapes, script, want string }{
		{"a dead letter", "", small, "1 a=1; 2 a=9 b=1; 3 gap", "a=1; #1 invalid; report of 1; #2"},
		{"routed by reading", "on_fail: route, per: reading", small, "1 a=9 b=1", "a=9 invalid; report of 1; b=1"},
		{"flagged", "on_fail: flag", small, "1 a=9 b=1", "a=9 invalid; b=1; report of 1"},
		{"a warning is only reported", "", small, "1 a=0", "a=0; report of 1"},
		{"unless it counts", "severity: warning", small, "1 a=0", "#0 invalid; report of 1"},
		{"windows", "window: {size: 10s}, on_fail: route", once, "1 a=1; 2 b=2; 11 a=3; 12 a=4", "a=1; b=2; a=3 invalid; a=4 invalid; report of 1"},
		{"what cannot be checked fails", "limits: {work: 1}", small, "1 a=1", "#0 invalid; report of 0"},
		{"also for want of room", "window: {size: 10s}, limits: {triples: 2}", small, "1 a=1; 2 a=2", "#1 invalid; report of 0; #0 invalid; report of 0"},
	} {
		t.Run(x.name, func(t *testing.T) {
			expect(t, compile("shapes: s.ttl, "+x.keys, x.shapes, ""), lifted(x.script), x.want)
		})
	}
}

func TestARunawayQueryIsSparedLargeMessagesButNotSmallOnes(t *testing.T) {
	var large strings.Builder
	for i := range 20 {
		fmt.Fprintf(&large, " t%d=1", i)
	}
	messages := lifted(strings.Repeat("1"+large.String()+";", 9) + strings.Repeat("2 a=1;", 20))
	w := play(t, compile("query: q.rq, limits: {work: 5000}", "SELECT (COUNT(*) AS ?n) { ?a :is ?b . ?c :is ?d . ?e :is ?f }", ""), messages, nil, nil)
	if counts := w.Counts(); counts.FailedRuns != 9 || counts.Failing || len(w.results) != 20 || !strings.Contains(counts.LastError, "message 8 of plant: not tried") {
		t.Errorf("%d results, and %+v", len(w.results), counts)
	}
}
