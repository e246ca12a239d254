package state

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

func reload(t *testing.T, path string, want map[string][]byte) *File {
	t.Helper()
	f := &File{Path: path}
	t.Cleanup(func() { f.Close() })
	if got, err := f.Load(); err != nil || !maps.EqualFunc(got, want, bytes.Equal) {
		t.Fatalf("loaded %d of %d keys: %v", len(got), len(want), err)
	}
	return f
}

func save(t *testing.T, f *File, changes map[string][]byte) {
	t.Helper()
	if err := f.Save(changes); err != nil {
		t.Fatal(err)
	}
}

// The sizes give inline buckets, overflowing pages and trees of three levels.
func TestWhatBboltWritesIsReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	path, want := filepath.Join(t.TempDir(), "cursors.db"), map[string][]byte{}
	f := reload(t, path, want)
	for _, n := range []int{0, 1, 5, 100, 20_000, 100, 5} {
		changes := map[string][]byte{}
		for range n {
			key := fmt.Sprintf("%060d", random.IntN(2*n))
			changes[key] = [][]byte{nil, {}, []byte(key)}[random.IntN(3)]
		}
		changes["long"] = make([]byte, n*n%30_001)
		save(t, f, changes)
		maps.Copy(want, changes)
		maps.DeleteFunc(want, func(_ string, value []byte) bool { return value == nil })
		if next := reload(t, path, want); n == 100 {
			f.Close()
			f = next
		}
	}
}

func TestDamageNeverGivesAWrongValueOrGoesUnnoticed(t *testing.T) {
	for _, keys := range []int{2, 40} {
		path, want := filepath.Join(t.TempDir(), "cursors.db"), map[string][]byte{}
		f := reload(t, path, want)
		for i := range keys {
			want[fmt.Sprint("key", i)] = fmt.Appendf(nil, "%0100d", i)
		}
		save(t, f, want)
		file, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		judge := func(what string, file []byte) {
			got, err := read(file)
			for key, value := range got {
				if !bytes.Equal(value, want[key]) {
					t.Fatalf("%s: %s is %q", what, key, value)
				}
			}
			if len(got) != keys && err == nil {
				t.Fatalf("%s: only %d keys are left, and no error", what, len(got))
			}
		}
		for at := range file {
			if at%pageSize < 160 {
				judge(fmt.Sprint("cut at ", at), file[:at])
				for bit := range 8 {
					file[at] ^= 1 << bit
					judge(fmt.Sprint("bit ", bit, " of byte ", at), file)
					file[at] ^= 1 << bit
				}
			}
		}
	}
}
