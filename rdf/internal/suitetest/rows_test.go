package suitetest

import "testing"

func TestSameRows(t *testing.T) {
	rows := func(text string) Graph { return Parse(t, text, "urn:x") }
	for text, want := range map[string]bool{
		"_:y a _:z . <> a 1 . _:x a _:y .":          true,
		"_:x a _:y . _:y a _:x . <> a 1 .":          false,
		"_:x a _:y . _:z a _:w . <> a 1 .":          false,
		"_:x a _:y . _:y a _:z . <> a 2 .":          false,
		"_:x a _:y . _:y a _:z . <> a 1 . <> a 1 .": false,
	} {
		a, b := Rows(rows("_:a a _:b . _:b a _:c . <> a 1 .")), Rows(rows(text))
		if SameRows(a, b, false) != want || SameRows(a, b, true) {
			t.Errorf("%s: want %v, and false in order", text, want)
		}
	}
}
