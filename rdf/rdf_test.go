package rdf_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/taglift/taglift/rdf"
)

func TestAppend(t *testing.T) {
	inner := rdf.Triple{Subject: rdf.Blank("b"), Predicate: rdf.IRI("urn:p"), Object: rdf.Variable("v")}
	buf := make([]byte, 0, 256)
	for want, term := range map[string]rdf.Term{
		``:                                 {},
		`<urn:é>`:                          rdf.IRI("urn:é"),
		`"1"^^<urn:t>`:                     rdf.Literal("1", "urn:t"),
		`"x"@en-gb`:                        rdf.LangString("x", "en-GB", rdf.NoDirection),
		`"x"@ar--rtl`:                      rdf.LangString("x", "ar", rdf.RightToLeft),
		`<<( _:b <urn:p> ?v )>>`:           rdf.TripleTerm(inner),
		`"\"\\\b\t\n\f\r'é"`:               rdf.String("\"\\\b\t\n\f\r'é"),
		`"\u0000\u000B\u007F\uFFFE\uFFFF"`: rdf.String("\x00\v\x7f\uFFFE\uFFFF"),
		"\"a\uFFFD\uFFFDb\uFFFD\"":         rdf.String("a\xff\xc3b\uFFFD"),
	} {
		if got := term.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if n := testing.AllocsPerRun(10, func() { buf = term.Append(buf[:0]) }); n > 0 {
			t.Errorf("%s takes %v allocations", want, n)
		}
	}
}

func FuzzAppendQuoted(f *testing.F) {
	f.Add("a\"\\\n\x00\xff\uFFFF😀")
	f.Fuzz(func(t *testing.T, text string) {
		var got string
		if err := json.Unmarshal(rdf.AppendQuoted(nil, text), &got); err != nil || got != string([]rune(text)) {
			t.Errorf("%q reads back as %q, %v", text, got, err)
		}
	})
}

func TestParseIRI(t *testing.T) {
	for _, text := range []string{
		"urn:a", "a:", "https://u:p@plant.example:8080/a/b;c?d=e/?#f/?", "http://[::1]:80/", "http://[::1]",
		"opc.tcp://h/%C3%A9/é😀", "file:///a", "a:?\uE000",
	} {
		if got, err := rdf.ParseIRI(text); err != nil || got != rdf.IRI(text) {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"":               "must start with a scheme",
		"plant/a:b":      "must start with a scheme",
		"1a:b":           "must start with a scheme",
		"urn:a b":        "' ' must be written as %20",
		"urn:a>":         "%3E",
		"urn:a[0]":       "%5B",
		"urn:a#b#c":      "%23",
		"urn:a?\n":       "%0A",
		"urn:\uE000":     "%EE%80%80",
		"urn:100%":       "two hexadecimal digits",
		"urn:%1g":        "two hexadecimal digits",
		"urn:\xff":       "UTF-8",
		"http://h:http/": "port",
		"http://a b@h/":  "%20",
		"http://a@b@h/":  "%40",
		"http://a:b:1/":  "%3A",
		"http://[h]/":    "IPv6",
	} {
		if _, err := rdf.ParseIRI(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", text, err, want)
		}
	}
}

func TestMediaTypes(t *testing.T) {
	for _, v := range []rdf.Version{
		"", rdf.Version11, rdf.Version12Basic, rdf.Version12,
		rdf.Version11Messages, rdf.Version12BasicMessages, rdf.Version12Messages,
	} {
		mediaType, got, err := rdf.ParseMediaType(rdf.FormatMediaType("text/turtle", v))
		if mediaType != "text/turtle" || got != v || err != nil {
			t.Errorf("%q: got %q, %q, %v", v, mediaType, got, err)
		}
	}
	for _, bad := range []string{"", "text/turtle; version", "text/turtle; version=2-messages"} {
		if _, _, err := rdf.ParseMediaType(bad); err == nil {
			t.Errorf("%q is accepted", bad)
		}
	}
}
