package release

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
)

func TestOpenRefusesAllButAnIntactReleaseForTheSite(t *testing.T) {
	key, _ := ParseKey(NewKey())
	other, _ := ParseKey(NewKey())
	good := Release{Fleet: "f", Site: "s", Version: 2, Files: map[string][]string{Main: {ID([]byte("<a>"))}, "a&b/é.csv": {}}}
	with := func(name string) []byte {
		return Release{Fleet: "f", Site: "s", Version: 2, Files: map[string][]string{Main: {}, name: {}}}.Sign(key)
	}
	changed := func(old, replacement string) []byte {
		return bytes.Replace(good.Sign(key), []byte(old), []byte(replacement), 1)
	}
	for _, c := range []struct {
		signed []byte
		want   string
	}{
		{good.Sign(key), "<nil>"},
		{good.Sign(other), "not signed"},
		{changed(`"version":2`, `"version":3`), "not signed"},
		{changed(`"version":2`, `"version":2,"overwrite":true`), "not signed"},
		{changed(good.Files[Main][0], ID(nil)), "not signed"},
		{changed(`"format":1`, `"format":2`), "has format 2"},
		{[]byte("{}"), "not a release"},
		{Release{Fleet: "g", Site: "s"}.Sign(key), `of the fleet "g"`},
		{Release{Fleet: "f", Site: "t"}.Sign(key), `for the site "t"`},
		{Release{Fleet: "f", Site: "s", Version: 1}.Sign(key), "lacks"},
		{with("../a"), "within the configuration's folder"},
		{with("/etc/a"), "within the configuration's folder"},
		{with(`a\b`), "within the configuration's folder"},
		{with("."), "hidden"},
		{with(".fleet/state.json"), "hidden"},
		{with("Membership.YAML"), "belongs to the box"},
		{with("membership.yaml.restored"), "belongs to the box"},
	} {
		r, err := Open(c.signed, []PublicKey{{}, Public(key)}, "f", "s")
		if !strings.Contains(fmt.Sprint(err), c.want) || (err == nil) != (r.Files != nil) {
			t.Errorf("%s: %v, want %s", c.signed, err, c.want)
		}
	}
}

func TestPiecesAreBoundedAndMakeUpTheFile(t *testing.T) {
	for _, data := range [][]byte{nil, []byte("a"), bytes.Repeat([]byte("x"), 3*MaxPiece+1), bytes.Repeat([]byte("a row\n"), MaxPiece)} {
		pieces := Pieces{}
		var joined []byte
		for _, id := range pieces.Add(data) {
			if joined = append(joined, pieces[id]...); len(pieces[id]) > MaxPiece {
				t.Errorf("a piece has %d bytes", len(pieces[id]))
			}
		}
		if !bytes.Equal(joined, data) {
			t.Errorf("%d bytes came back as %d others", len(data), len(joined))
		}
	}
}
