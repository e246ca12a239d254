package mapping_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/tag"
)

var update = flag.Bool("update", false, "rewrite the results in testdata/cases")

// TestCases runs the files that testdata/README.md describes.
func TestCases(t *testing.T) {
	paths, _ := filepath.Glob("testdata/cases/*.txt")
	if len(paths) == 0 {
		t.Fatal("found no cases")
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			text := readFile(t, path)
			files, script, _ := strings.Cut(text, "-- script --\n")
			p := newPlant(t, files)
			var got strings.Builder
			for line := range strings.Lines(script) {
				if !strings.HasPrefix(line, ">") {
					got.WriteString(line)
					for result := range strings.Lines(p.run(line)) {
						got.WriteString("> " + result)
					}
				}
			}
			if *update {
				writeFile(t, path, files+"-- script --\n"+got.String())
			}
			have, want := strings.Split(got.String()+"\x00", "\n"), strings.Split(script+"\x00", "\n")
			for i := 0; !*update && i < len(want); i++ {
				if have[i] != want[i] {
					t.Fatalf("%s:%d:\ngot  %s\nwant %s", path, strings.Count(files, "\n")+i+2, have[i], want[i])
				}
			}
		})
	}
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func writeFile(t testing.TB, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// plant is a mapping with its lifters, and a stand-in for the store.
type plant struct {
	t       testing.TB
	dir     string
	mapping *mapping.Mapping
	names   *mapping.Names
	lifters map[string]*mapping.Lifter

	claims   map[string][]byte
	stored   []message.Message
	problems map[string]bool
	out      strings.Builder
}

// start is the time from which scripts count seconds.
var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// frame is what a configuration gets if it has no version of its own.
const frame = `
version: 1
site: {id: line1, base: "https://plant.example/"}
sources: {plc: {}, mq: {}}
streams: {minute: {}}
`

func newPlant(t testing.TB, files string) *plant {
	p := &plant{t: t, dir: t.TempDir(), claims: map[string][]byte{}}
	for _, file := range strings.Split("\n"+files, "\n-- ")[1:] {
		name, text, _ := strings.Cut(file+"\n", " --\n")
		if strings.HasSuffix(name, ".yaml") && !strings.Contains(text, "version:") {
			text += frame
		}
		writeFile(t, filepath.Join(p.dir, name), text)
	}
	p.restart()
	return p
}

func (p *plant) load(file string) (report config.Report) {
	if c := config.Load(filepath.Join(p.dir, file), &report); c != nil {
		p.mapping = mapping.Load(mapping.Setup{
			Site: c.Site.ID, Base: c.Site.Base, Vocabulary: c.Site.Vocabulary,
			Sources: []string{"mq", "plc"}, Streams: []string{"minute"}, Options: c.Rest, Report: &report,
		})
	}
	for _, l := range p.lifters {
		l.SetMapping(p.mapping)
	}
	lines := report.Warnings()
	if err := report.Err(); err != nil {
		lines = slices.Insert(lines, 0, err.Error())
	}
	for _, line := range lines {
		fmt.Fprintln(&p.out, strings.ReplaceAll(line, p.dir+"/", ""))
	}
	return report
}

func (p *plant) restart() {
	saved := map[string][]byte{}
	for name, claim := range p.claims {
		saved[name] = slices.Clone(claim)
	}
	p.names = mapping.NewNames(saved, func(name string, claim []byte) { p.claims[name] = claim })
	p.lifters, p.problems = map[string]*mapping.Lifter{}, map[string]bool{}
	for _, m := range p.stored {
		p.lifter(m.Source).Recall(&m.Readings[0])
	}
}

func (p *plant) lifter(source string) *mapping.Lifter {
	if p.lifters[source] == nil {
		p.lifters[source] = mapping.NewLifter(source, p.mapping, p.names, func(subject string, err error) {
			if err != nil {
				fmt.Fprintf(&p.out, "problem: %s: %v\n", strings.ToValidUTF8(subject, "?"), err)
			} else if p.problems[subject] {
				fmt.Fprintf(&p.out, "cleared: %s\n", subject)
			}
			p.problems[subject] = err != nil
		})
	}
	return p.lifters[source]
}

var word = regexp.MustCompile(`(?:"(?:\\.|[^"\\])*"|[^\s"])+`)

func unquote(text string) string {
	if plain, err := strconv.Unquote(text); err == nil {
		return plain
	}
	return text
}

// run performs one line of a script, and returns its results.
func (p *plant) run(line string) string {
	p.out.Reset()
	switch words := word.FindAllString(line, -1); {
	case len(words) == 0 || words[0] == "#":
	case words[0] == "load":
		p.load(words[1])
	case words[0] == "restart":
		p.restart()
	case words[0] == "read":
		p.read(words[1], tag.Reading{Address: unquote(words[2]), Value: p.value(words[3])}, words[4:])
	case words[0] == "stale":
		p.store(words[1], p.lifter(words[1]).Stale(nil, p.received(), func(address string) bool { return len(words) == 2 || address == words[2] }))
	case words[0] == "aggregate":
		series := p.mapping.Aggregate("minute", words[1], p.last().Readings[0].Series.Tag)
		p.store("minute", []message.Reading{{Series: series, Value: p.value(words[2]), Time: start.UnixNano() + 60e9, Span: 60e9}})
	case words[0] == "rdf":
		p.render(p.last())
	case words[0] == "context":
		context := message.Context(p.last().Readings[0].Series)
		p.render(&context)
	case words[0] == "counts":
		fmt.Fprintf(&p.out, "%+v\n", p.lifter(words[1]).Counts())
	case words[0] == "requests":
		for _, r := range p.mapping.Requests(words[1]) {
			r.File = filepath.Base(r.File)
			fmt.Fprintf(&p.out, "%+v\n", r)
		}
	default:
		p.t.Fatalf("unknown command %q", line)
	}
	return p.out.String()
}

func (p *plant) last() *message.Message { return &p.stored[len(p.stored)-1] }

func (p *plant) received() int64 { return start.Add(1000 * time.Second).UnixNano() }

func (p *plant) value(text string) tag.Value {
	if i, err := strconv.ParseInt(text, 10, 64); err == nil {
		return tag.Int(i)
	}
	if u, err := strconv.ParseUint(text, 10, 64); err == nil {
		return tag.Uint(u)
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil {
		return tag.Float64(f)
	}
	if f, err := strconv.ParseFloat(strings.TrimSuffix(text, "f"), 32); err == nil {
		return tag.Float32(float32(f))
	}
	switch text {
	case "none":
		return tag.Value{}
	case "true", "false":
		return tag.Bool(text == "true")
	}
	return tag.String(unquote(text))
}

func (p *plant) read(source string, r tag.Reading, options []string) {
	a := mapping.Arrival{Received: p.received()}
	var meta tag.Meta
	texts := map[string]*string{"member": &r.Member, "name": &meta.Name, "label": &meta.Label, "asset": &meta.Asset, "unit": &meta.Unit}
	flags := map[string]*bool{"redelivered": &a.Redelivered, "retained": &a.Retained, "current": &a.Current, "receipt": &a.UseReceipt, "historical": &r.Historical}
	for _, option := range options {
		key, text, _ := strings.Cut(option, "=")
		switch text = unquote(text); {
		case flags[key] != nil:
			*flags[key] = true
		case texts[key] != nil:
			*texts[key], r.Meta = text, &meta
		case key == "states":
			meta.States, r.Meta = map[int64]string{0: "Idle", 1: "Busy"}, &meta
		case key == "at":
			seconds, _ := strconv.ParseFloat(text, 64)
			r.Time = time.UnixMilli(start.UnixMilli() + int64(seconds*1000))
		case key == "status":
			r.Status = uint32(p.value(text).Int())
		case key == "bad":
			r.Quality = tag.Bad
		case strings.HasPrefix(key, "p_"):
			a.Properties = append(a.Properties, tag.Property{Name: key[2:], Value: text})
		default:
			p.t.Fatalf("unknown option %q", option)
		}
	}
	lifted, refused := p.lifter(source).Lift(nil, []tag.Reading{r}, &a)
	if len(refused) > 0 {
		p.out.WriteString("over the limit\n")
	}
	p.store(source, lifted)
}

// store keeps each reading as a message, and sums it up in a line.
func (p *plant) store(source string, readings []message.Reading) {
	for _, r := range readings {
		id := message.ID{Offset: uint64(len(p.stored))}
		p.stored = append(p.stored, message.Message{ID: id, Source: source, Received: p.received(), Readings: []message.Reading{r}})
		shown := []string{"none", "%s", "%s", "%s", "%sf", "%sd", "%q"}[r.Value.Kind()]
		if r.Value.Kind() != tag.KindNone {
			shown = fmt.Sprintf(shown, r.Value)
		}
		at := fmt.Sprint("at ", float64(r.Time-start.UnixNano())/1e9)
		if r.Flags&message.OnReceipt != 0 {
			at = "on receipt"
		}
		s := r.Series
		fields := []string{strings.ToValidUTF8(strings.ReplaceAll(s.Name, "\n", " "), "?"), "=", shown, cmp.Or(s.Symbol, s.Unit), r.Quality.String(), at}
		if s.Label != s.Name {
			fields = append(fields, strconv.Quote(s.Label))
		}
		fields = append(fields, strings.TrimPrefix(s.Feature, s.Base), strings.TrimPrefix(s.Property, s.Base))
		fmt.Fprintln(&p.out, strings.Join(slices.DeleteFunc(fields, func(f string) bool { return f == "" }), " "))
	}
}

func (p *plant) render(m *message.Message) {
	text, err := message.NewRenderer(message.Turtle).AppendDocument(nil, m)
	if err != nil {
		p.t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if !strings.HasPrefix(line, "@prefix") && line != "\n" {
			p.out.WriteString(line)
		}
	}
}
