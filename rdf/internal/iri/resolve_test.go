package iri

import "testing"

// The W3C suites cover RFC 3986's own examples; these are the other bases.
func TestResolve(t *testing.T) {
	for _, c := range [][3]string{
		{"http://h", "a", "http://h/a"},
		{"http://h/a?q#f", "", "http://h/a?q"},
		{"http://h/a?q", "?", "http://h/a?"},
		{"http://h/é/b", "../../ü/.", "http://h/ü/"},
		{"http://h/a", "//g/b/../c", "http://g/c"},
		{"http://h/a", "x:/b/../c", "x:/b/../c"},
		{"urn:a:b", "#f", "urn:a:b#f"},
		{"urn:a:b", "../c", "urn:c"},
	} {
		if got := Resolve(c[0], c[1]); got != c[2] {
			t.Errorf("<%s> against <%s> is <%s>, want <%s>", c[1], c[0], got, c[2])
		}
	}
}
