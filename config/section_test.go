package config_test

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/config"
)

type options struct {
	Text    string            `yaml:"text"`
	Port    uint16            `yaml:"port"`
	On      *bool             `yaml:"on"`
	Ratio   float64           `yaml:"ratio"`
	Every   time.Duration     `yaml:"every"`
	Limit   int32             `yaml:"limit,size"`
	Address netip.Addr        `yaml:"address"`
	Topics  []string          `yaml:"topics"`
	Names   map[string]string `yaml:"names"`
}

func decode[T any](text string) (result T, section *config.Section, report *config.Report) {
	report = new(config.Report)
	if section = config.Parse("g.yaml", text, report); section != nil {
		section.Decode(&result)
	}
	return result, section, report
}

func TestStringsKeepTheirSourceText(t *testing.T) {
	for _, text := range []string{"010", "0x1F", "1.10", "1e3", "1_000", "+1", "no", "True", ".inf", "12:30:45", "2026-01-01", "a#b", "ns=2;s=A.B", "123456789012345678901234567890"} {
		got, _, report := decode[options](fmt.Sprintf("text: %s # comment\ntopics: [%[1]s]\nnames:\n  %[1]s: x", text))
		wantErrors(t, errorsOf(report))
		wantEqual(t, got, options{Text: text, Topics: []string{text}, Names: map[string]string{text: "x"}})
	}
	for source, want := range map[string]string{`"a\tb"`: "a\tb", `'it''s'`: "it's", "|\n  a\n  b\n": "a\nb\n", ">-\n  a\n  b\n": "a b", "!!str 010": "010", `"null"`: "null"} {
		got, _, _ := decode[options]("text: " + source)
		wantEqual(t, got.Text, want)
	}
}

func TestDecodeKinds(t *testing.T) {
	got, _, report := decode[options]("{port: 010, on: yes, ratio: 1e-1, every: 5 min, limit: 1MiB, address: 127.0.0.1, topics: a}")
	wantErrors(t, errorsOf(report))
	wantEqual(t, got, options{
		Port: 10, On: new(true), Ratio: 0.1, Every: 5 * time.Minute, Limit: 1 << 20, Address: netip.MustParseAddr("127.0.0.1"), Topics: []string{"a"},
	})

	_, section, report := decode[options]("port: 65536\nratio: .nan\nlimit: 2GiB\ntext: {a}\nnames: a\ntopic: a\nzzz: 1\n")
	section.Errorf("port", "is required")
	section.Errorf("tls.ca", "is required")
	wantErrors(t, errorsOf(report),
		`g.yaml:1: port: "65536" is not a whole number from 0 to 65535`, `g.yaml:1: tls.ca: is required`, `g.yaml:2: ratio: ".nan" is not a number`,
		`g.yaml:3: limit: "2GiB" is too large`, `g.yaml:4: text: expected one value, but found keys`, `g.yaml:5: names: expected names`,
		`g.yaml:6: unknown key "topic"; did you mean "topics"?`, `g.yaml:7: unknown key "zzz"; the choices are address, every,`)
}

func TestAnchorsAndMerges(t *testing.T) {
	got, _, report := decode[map[string]options](`
a: &a {text: &t first, port: 1}
b: &b {port: 2, ratio: 2, topics: [*t]}
c: {text: &t second}
d:
  port: 4
  <<: [*a, *b]
e: {<<: [*b, *a], text: *t}
`)
	wantErrors(t, errorsOf(report))
	wantEqual(t, got["d"], options{Text: "first", Port: 4, Ratio: 2, Topics: []string{"first"}})
	wantEqual(t, got["e"], options{Text: "second", Port: 2, Ratio: 2, Topics: []string{"first"}})

	_, _, report = decode[map[string]options]("a: &a {port: x}\nb: *a\n")
	wantErrors(t, errorsOf(report), "g.yaml:1: a.port: ", "g.yaml:1: b.port: ")
}

func TestExpansion(t *testing.T) {
	t.Setenv("TEXT", "a: [b] #${PORT}")
	t.Setenv("PORT", "502")
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "password"), []byte("p w\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	var report config.Report
	var got options
	config.Parse(filepath.Join(dir, "g.yaml"), "text: ${TEXT}\nport: ${PORT}\ntopics: ['<${file:password}>', '$${PORT}', $PORT]", &report).Decode(&got)
	wantErrors(t, errorsOf(&report))
	wantEqual(t, got, options{Text: "a: [b] #${PORT}", Port: 502, Topics: []string{"<p w>", "${PORT}", "$PORT"}})

	_, _, failed := decode[options]("text: ${TAGLIFT_UNSET}\nport: ${file:absent}")
	wantErrors(t, errorsOf(failed), "g.yaml:1: text: the environment variable TAGLIFT_UNSET is not set", "g.yaml:2: port: cannot read absent: no such file")
}

func TestNoErrorShowsWhatAReferenceStoodFor(t *testing.T) {
	t.Setenv("SECRET", `hunter"2`)
	t.Setenv("PIN", "q7")
	got, section, report := decode[options](`
port: ${SECRET}
every: ${SECRET}
address: ${SECRET}
text: mqtt://user:${SECRET}@host
topics: ["${PIN}"]
`)
	section.Errorf("text", "%q is wrong", got.Text)
	section.Errorf("", "%s is wrong", got.Text)
	section.Errorf("topics.0", "%q is wrong", got.Topics[0])
	section.Warnf("text", "%q is odd", got.Text[7:])
	_, frame := load(t, minimal+"store: {when_full: '${SECRET}'}\nweb: {listen: '${PIN}'}")
	all := fmt.Sprint(errorsOf(report), report.Warnings(), frame)
	if strings.Contains(all, "hunter") || strings.Contains(all, "q7") || strings.Count(all, "g.yaml:") != 9 || !strings.Contains(all, `"mqtt://user:${SECRET}@host" is wrong`) {
		t.Error(all)
	}
}

func TestEqualIgnoresLayoutButNotSecrets(t *testing.T) {
	t.Setenv("SECRET", "old")
	_, first, _ := decode[options]("{text: '${SECRET}', topics: [a, b]}")
	for text, want := range map[string]bool{
		"topics:\n- a # comment\n- \"b\"\ntext: ${SECRET}": true, "{text: '${SECRET}', topics: [b, a]}": false, "{text: '${SECRET}'}": false,
	} {
		_, other, _ := decode[options](text)
		wantEqual(t, first.Equal(other), want)
	}
	t.Setenv("SECRET", "new")
	_, rotated, _ := decode[options]("{text: '${SECRET}', topics: [a, b]}")
	wantEqual(t, first.Equal(rotated), false)
}
