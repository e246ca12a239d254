package expr

import (
	"encoding/hex"
	"hash"
	"math"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/xsd"
)

// like returns text in the language of v, if that has one.
func like(v *xsd.Value, text string) xsd.Value {
	if t := v.Term(); v.Kind == xsd.LangString {
		return xsd.Of(rdf.LangString(text, t.Language(), t.Direction()))
	}
	return xsd.Text(text)
}

// compatible reports whether b may be sought in a.
func compatible(a, b *xsd.Value) bool {
	return a.IsText() && (b.Kind == xsd.String || b.Kind == xsd.LangString && a.Term().Language() == b.Term().Language())
}

func length(v *xsd.Value) xsd.Value {
	if !v.IsText() {
		return xsd.Value{}
	}
	return xsd.Int(utf8.RuneCountInString(v.Lexical()))
}

func substring(_ *Env, args []xsd.Value) xsd.Value {
	if !args[0].IsText() || !args[1].IsNumber() || !args[len(args)-1].IsNumber() {
		return xsd.Value{}
	}
	rounded := func(v *xsd.Value) float64 { return new(v.Round()).Float64() }
	first, end := rounded(&args[1]), math.Inf(1)
	if len(args) == 3 {
		end = first + rounded(&args[2])
	}
	var part strings.Builder
	position := 0.0
	for _, r := range args[0].Lexical() {
		if position++; first <= position && position < end {
			part.WriteRune(r)
		}
	}
	return like(&args[0], part.String())
}

func recase(f func(string) string) func(*xsd.Value) xsd.Value {
	return func(v *xsd.Value) xsd.Value {
		if !v.IsText() {
			return xsd.Value{}
		}
		return like(v, f(v.Lexical()))
	}
}

func search(f func(text, part string) bool) body {
	return func(_ *Env, args []xsd.Value) xsd.Value {
		if !compatible(&args[0], &args[1]) {
			return xsd.Value{}
		}
		return xsd.Bool(f(args[0].Lexical(), args[1].Lexical()))
	}
}

func cut(wantBefore bool) body {
	return func(_ *Env, args []xsd.Value) xsd.Value {
		switch before, after, found := strings.Cut(args[0].Lexical(), args[1].Lexical()); {
		case !compatible(&args[0], &args[1]):
			return xsd.Value{}
		case !found:
			return xsd.Text("")
		case wantBefore:
			return like(&args[0], before)
		default:
			return like(&args[0], after)
		}
	}
}

func encodeForURI(v *xsd.Value) xsd.Value {
	if !v.IsText() {
		return xsd.Value{}
	}
	return xsd.Text(strings.ReplaceAll(url.QueryEscape(v.Lexical()), "+", "%20"))
}

func concat(env *Env, args []xsd.Value) xsd.Value {
	size, oneLanguage := int64(0), len(args) > 0
	for i := range args {
		if !args[i].IsText() {
			return xsd.Value{}
		}
		size += int64(len(args[i].Lexical()))
		oneLanguage = oneLanguage && args[i].Term().Language() == args[0].Term().Language()
	}
	env.Meter.Need(size)
	var text strings.Builder
	text.Grow(int(size))
	for i := range args {
		text.WriteString(args[i].Lexical())
	}
	if oneLanguage {
		return like(&args[0], text.String())
	}
	return xsd.Text(text.String())
}

func languageMatches(_ *Env, args []xsd.Value) xsd.Value {
	if args[0].Kind != xsd.String || args[1].Kind != xsd.String {
		return xsd.Value{}
	}
	return xsd.Bool(xsd.LanguageMatches(args[0].Lexical(), args[1].Lexical()))
}

func digest(newHash func() hash.Hash) func(*xsd.Value) xsd.Value {
	return func(v *xsd.Value) xsd.Value {
		if v.Kind != xsd.String {
			return xsd.Value{}
		}
		h := newHash()
		h.Write([]byte(v.Lexical()))
		return xsd.Text(hex.EncodeToString(h.Sum(nil)))
	}
}
