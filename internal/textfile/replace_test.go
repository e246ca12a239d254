package textfile

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

// The power cut is a stand-in: the test stops after each step of Replace.
func TestAfterAPowerCutAllFilesAreNewOrNone(t *testing.T) {
	for cut, want := range []string{"oldold", "newnew", "newnew", "newnew", "newhand"} {
		dir := t.TempDir()
		a, b := filepath.Join(dir, "a"), filepath.Join(dir, "b")
		check := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		mode := func(string) fs.FileMode { return 0o600 }
		check(Replace(a, map[string][]byte{a: []byte("old"), b: []byte("old")}, mode))
		j, err := stage(map[string][]byte{a: []byte("new"), b: []byte("new")}, mode)
		check(err)
		if data, _ := json.Marshal(j); cut > 0 {
			check(os.WriteFile(hidden(a, ".journal"), data, 0o600))
		}
		for _, path := range []string{a, b}[:[]int{0, 0, 1, 2, 0}[cut]] {
			check(os.Rename(hidden(path, ".new"), path))
		}
		if cut == 4 {
			check(os.WriteFile(b, []byte("hand"), 0o600))
		}
		check(Finish(a))
		first, _ := Read(a, 10)
		second, _ := Read(b, 10)
		if files, _ := os.ReadDir(dir); first+second != want || cut > 0 && len(files) != 2 {
			t.Errorf("cut %d: got %s and %s among %v", cut, first, second, files)
		}
	}
}

func TestEncodeLike(t *testing.T) {
	for _, c := range [][3]string{
		{"", "°\n", "°\n"}, {"\uFEFFa\r\n", "°\n", "\uFEFF°\r\n"}, {"\xb0\r\n", "°C\n", "\xb0C\r\n"}, {"\xb0\n", "温\n", "\uFEFF温\n"},
		{"\xb0\n", "Ã©", "\uFEFFÃ©"}, {"\xff\xfea\x00\r\x00\n\x00", "b\n", "\xff\xfeb\x00\r\x00\n\x00"},
	} {
		if got := string(EncodeLike([]byte(c[0]), c[1])); got != c[2] {
			t.Errorf("%q like %q: got %q", c[1], c[0], got)
		}
	}
}
