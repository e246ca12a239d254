package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/config"
)

const minimal = "version: 1\nsite: {id: line1}\nsources: {plc: {type: modbus}}\n"

// load returns a file's frame, and its errors without the folder's name.
func load(t *testing.T, text string) (*config.Config, string) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "g.yaml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	var report config.Report
	c := config.Load(filepath.Join(dir, "g.yaml"), &report)
	return c, strings.ReplaceAll(errorsOf(&report), dir+"/", "")
}

func errorsOf(report *config.Report) string {
	if err := report.Err(); err != nil {
		return err.Error()
	}
	return ""
}

// wantErrors compares each error with the start of one.
func wantErrors(t *testing.T, got string, want ...string) {
	t.Helper()
	lines := strings.FieldsFunc(got, func(r rune) bool { return r == '\n' })
	ok := len(lines) == len(want)
	for i := 0; ok && i < len(want); i++ {
		ok = strings.HasPrefix(lines[i], want[i])
	}
	if !ok {
		t.Errorf("got\n%s\nwant\n%s", got, strings.Join(want, "\n"))
	}
}

func wantEqual(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestTheFullExample(t *testing.T) {
	var report config.Report
	c := config.Load("testdata/example.yaml", &report)
	wantErrors(t, errorsOf(&report))
	wantEqual(t, c.Site, config.Site{ID: "line1", Base: "https://plant.example/"})
	wantEqual(t, c.Store, config.Store{Dir: "testdata/data", MaxSize: 4 << 30, WhenFull: "block", CommitEvery: 200 * time.Millisecond})
	wantEqual(t, c.StreamNames(), []string{"dead-letters", "hot", "hot-late", "minute", "minute-late", "plant"})
	wantEqual(t, []any{len(c.Sources), c.Sinks["cloud"].From, c.Sinks["aws"].From}, []any{5, []string{"plant", "minute"}, []string{"plant"}})

	press := struct {
		URL      string `yaml:"url"`
		Security string `yaml:"security"`
	}{}
	c.Sources["press"].Options.Decode(&press)
	wantEqual(t, fmt.Sprint(press), "{opc.tcp://127.0.0.1:4840 none}")
	wantEqual(t, c.Sinks["rabbit"].Options.Has("exchange"), true)
	wantErrors(t, errorsOf(&report))
}

func TestDefaults(t *testing.T) {
	t.Setenv("STATE_DIRECTORY", "/var/lib/taglift:/other")
	c, errs := load(t, minimal)
	wantErrors(t, errs)
	wantEqual(t, c.Store, config.Store{Dir: "/var/lib/taglift", WhenFull: "block", CommitEvery: 200 * time.Millisecond})
	wantEqual(t, []string{c.Web.Listen, c.Sources["plc"].To, c.Sources["plc"].Timestamps}, []string{"127.0.0.1:8080", "plant", "device"})
}

func TestEveryErrorOfTheFrameIsListed(t *testing.T) {
	_, errs := load(t, `version: 2
site: {id: "line 1", bse: x}
store:
  max_size: 4G
  when_full: blok
  commit_every: 200
web: {listen: 8080}
sources:
  a b: {type: x}
  plc: {type: x, to: loop, timestamps: [a]}
  plc: {type: y}
streams:
  loop: {from: loop}
sinks:
  out: {from: [plant, plnt, plant], start: yesterday, hold: maybe}
`)
	wantErrors(t, errs,
		`g.yaml:1: version: must be 1`,
		`g.yaml:2: site.id: must be 1 to 64`,
		`g.yaml:2: site: unknown key "bse"; did you mean "base"?`,
		`g.yaml:4: store.max_size: "4G" is not a size`,
		`g.yaml:5: store.when_full: unknown value "blok"; did you mean "block"?`,
		`g.yaml:6: store.commit_every: "200" is not a duration with a unit`,
		`g.yaml:7: web.listen: "8080" is not an address`,
		`g.yaml:9: sources.a b: the name "a b" must be`,
		`g.yaml:10: sources.plc.timestamps: expected one value, but found a list`,
		`g.yaml:10: sources.plc.to: the gateway itself writes the stream loop`,
		`g.yaml:11: "plc" is already given on line 10`,
		`g.yaml:13: streams.loop.from: the stream would read its own results`,
		`g.yaml:15: sinks.out.from.1: nothing writes a stream "plnt"; did you mean "plant"?`,
		`g.yaml:15: sinks.out.from.2: plant is given twice`,
		`g.yaml:15: sinks.out.hold: "maybe" is neither true nor false`,
		`g.yaml:15: sinks.out.start: "yesterday" is not earliest`)
}

func TestAnEmptyOrBrokenPartStillHasOptions(t *testing.T) {
	for _, body := range []string{"", "{}", "~", "text", "[a]", "*absent"} {
		var report config.Report
		path := filepath.Join(t.TempDir(), "g.yaml")
		text := fmt.Sprintf("version: 1\nsite: {id: a}\nsources:\n  a: %s\nsinks:\n  b: %[1]s\nstreams:\n  c: %[1]s\n", body)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		c := config.Load(path, &report)
		for _, options := range []*config.Section{c.Sources["a"].Options, c.Sinks["b"].Options, c.Streams["c"].Options} {
			options.Errorf("type", "is required")
		}
		wantErrors(t, errorsOf(&report), path+":4: ", path+":6: ", path+":8: ")
	}
}

func TestFilesThatAreNoConfiguration(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := range 9 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 8))
	}
	const tooBig = "g.yaml:1: the file has more than 1048576 values or 32 levels"
	for name, c := range map[string][]string{
		"empty":          {"# nothing\n", "g.yaml:1: site.id", "g.yaml:1: sources: at least one", "g.yaml:1: version"},
		"prose":          {"hello", "g.yaml:1: expected keys with values"},
		"alias":          {"*a", "g.yaml:1: *a names no anchor"},
		"own anchor":     {minimal + "web: &w {listen: *w}", "g.yaml:4: *w names no anchor"},
		"merged text":    {minimal + "web: {<<: text}", "g.yaml:4: << takes keys with values"},
		"tab":            {minimal + "web:\n\tlisten: off", "g.yaml:5: this is not valid YAML"},
		"no-break space": {"version:\u00A01\nsite:\n  id: a\n", "g.yaml:1: this is not valid YAML: unexpected key name; line 1 has a no-break space"},
		"broken name":    {minimal + `sinks: {"a\nb": {}}`, `g.yaml:4: sinks.a\nb: the name`},
		"two documents":  {minimal + "---\nweb: {}", "g.yaml:5: a second document"},
		"aliases":        {bomb, tooBig},
		"deep":           {"a: " + strings.Repeat("[", 40) + strings.Repeat("]", 40), tooBig},
		"very deep":      {"a: " + strings.Repeat("[", 20_000), tooBig},
		"deep dashes":    {strings.Repeat("- ", 20_000), tooBig},
		"large":          {strings.Repeat("#", 4<<20+1), "g.yaml: the file is larger than the limit of 4 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			_, errs := load(t, c[0])
			wantErrors(t, errs, c[1:]...)
		})
	}
}

func FuzzLoad(f *testing.F) {
	example, err := os.ReadFile("testdata/example.yaml")
	if err != nil {
		f.Fatal(err)
	}
	for _, text := range []string{string(example), minimal + "sinks:\n  a: &a {type: !!str x}\n  b:\n    <<: [*a]\n    ? start\n    : |\n      latest\n"} {
		f.Add(text)
	}
	located := regexp.MustCompile(`^g\.yaml(:[1-9]\d*)?: `)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "file:") {
			t.Skip("it would read other files")
		}
		c, errs := load(t, text)
		if c == nil && errs == "" {
			t.Error("there is neither a result nor an error")
		}
		for line := range strings.Lines(errs) {
			if !located.MatchString(line) {
				t.Errorf("an error has no place: %q", line)
			}
		}
	})
}
