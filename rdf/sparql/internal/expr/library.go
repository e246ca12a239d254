package expr

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"math"
	"strings"
	"time"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/xsd"
)

// Function is a built-in function or a cast.
type Function struct {
	Name     string
	Min, Max int // how many arguments it takes

	body     body
	volatile bool
	compile  func(args []*Expr) (*Expr, error) // in place of body
}

// Call returns a call with the right number of arguments. An error says why it
// could never have a value; the expression can be used all the same.
func (f Function) Call(args []*Expr) (*Expr, error) {
	if f.compile != nil {
		return f.compile(args)
	}
	x := strict(f.Name, args, f.body)
	x.Volatile = x.Volatile || f.volatile
	return x, nil
}

// Named returns the function with an IRI. If there is none, ok is false, and
// the function is one that never has a value.
func Named(iri string) (f Function, ok bool) {
	if cast := xsd.Caster(iri); cast != nil {
		return unary("xsd:"+strings.TrimPrefix(iri, rdf.XSD), cast), true
	}
	return Function{Name: iri, Max: math.MaxInt, body: func(*Env, []xsd.Value) xsd.Value { return xsd.Value{} }}, false
}

// Library returns the built-in functions, but for BOUND and EXISTS, which take
// no expressions. IRI resolves against base.
func Library(base string) []Function {
	return []Function{
		{Name: "IF", Min: 3, Max: 3, compile: func(args []*Expr) (*Expr, error) { return conditional(args), nil }},
		{Name: "COALESCE", Max: math.MaxInt, compile: func(args []*Expr) (*Expr, error) { return coalesce(args), nil }},
		{Name: "SAMETERM", Min: 2, Max: 2, body: sameTerm},

		test("ISIRI", isIRI),
		test("ISURI", isIRI),
		test("ISBLANK", func(v *xsd.Value) bool { return v.Kind == xsd.Blank }),
		test("ISLITERAL", (*xsd.Value).IsLiteral),
		test("ISNUMERIC", (*xsd.Value).IsNumber),
		unary("STR", str),
		unary("LANG", lang),
		unary("DATATYPE", datatype),
		unary("IRI", resolver(base)),
		unary("URI", resolver(base)),
		{Name: "STRDT", Min: 2, Max: 2, body: withDatatype},
		{Name: "STRLANG", Min: 2, Max: 2, body: withLanguage},
		{Name: "BNODE", Max: 1, body: blank, volatile: true},
		{Name: "UUID", body: uuidIRI, volatile: true},
		{Name: "STRUUID", body: uuidText, volatile: true},

		unary("STRLEN", length),
		{Name: "SUBSTR", Min: 2, Max: 3, body: substring},
		unary("UCASE", recase(strings.ToUpper)),
		unary("LCASE", recase(strings.ToLower)),
		{Name: "STRSTARTS", Min: 2, Max: 2, body: search(strings.HasPrefix)},
		{Name: "STRENDS", Min: 2, Max: 2, body: search(strings.HasSuffix)},
		{Name: "CONTAINS", Min: 2, Max: 2, body: search(strings.Contains)},
		{Name: "STRBEFORE", Min: 2, Max: 2, body: cut(true)},
		{Name: "STRAFTER", Min: 2, Max: 2, body: cut(false)},
		unary("ENCODE_FOR_URI", encodeForURI),
		{Name: "CONCAT", Max: math.MaxInt, body: concat},
		{Name: "LANGMATCHES", Min: 2, Max: 2, body: languageMatches},
		withRegex("REGEX", 2, matches),
		withRegex("REPLACE", 3, replace),

		unary("ABS", (*xsd.Value).Abs),
		unary("ROUND", (*xsd.Value).Round),
		unary("CEIL", (*xsd.Value).Ceil),
		unary("FLOOR", (*xsd.Value).Floor),
		{Name: "RAND", body: random, volatile: true},

		{Name: "NOW", body: now, volatile: true},
		unary("YEAR", civil(xsd.Date, time.Time.Year)),
		unary("MONTH", civil(xsd.Date, func(t time.Time) int { return int(t.Month()) })),
		unary("DAY", civil(xsd.Date, time.Time.Day)),
		unary("HOURS", civil(xsd.Time, time.Time.Hour)),
		unary("MINUTES", civil(xsd.Time, time.Time.Minute)),
		unary("SECONDS", seconds),
		unary("TIMEZONE", (*xsd.Value).Zone),
		unary("TZ", zoneText),

		unary("MD5", digest(md5.New)),
		unary("SHA1", digest(sha1.New)),
		unary("SHA256", digest(sha256.New)),
		unary("SHA384", digest(sha512.New384)),
		unary("SHA512", digest(sha512.New)),
	}
}

func unary(name string, f func(*xsd.Value) xsd.Value) Function {
	return Function{Name: name, Min: 1, Max: 1, body: func(_ *Env, args []xsd.Value) xsd.Value { return f(&args[0]) }}
}

func test(name string, f func(*xsd.Value) bool) Function {
	return unary(name, func(v *xsd.Value) xsd.Value { return xsd.Bool(f(v)) })
}
