package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/taglift/taglift/message"
)

func inspectOne(t *testing.T, paths ...string) *Log {
	t.Helper()
	logs, err := Inspect(paths, nil)
	if check(t, err); len(logs) != 1 || logs[0].Name() != "plant" {
		t.Fatalf("found %d logs in %q", len(logs), paths)
	}
	return logs[0]
}

func TestInspectBesideARunningStore(t *testing.T) {
	o := written(t, 12, 10_000)
	extend(t, start(t, o).Log("plant"), 1, 0)
	files := filesLike(o.Dir, "*.seg")
	rewrite(t, files[1], func(data []byte) { data[len(data)-1]++ })
	before := listing(t, filepath.Join(o.Dir, logFolder))
	for _, path := range []string{o.Dir, filepath.Join(o.Dir, logFolder)} {
		expectBooks(t, inspectOne(t, path), books{delivered: 12, damaged: 1})
	}
	l := inspectOne(t, o.Dir)
	if err := l.Append(Entry{Messages: []message.Message{numbered(0, 0)}}); !errors.Is(err, ErrClosed) || listing(t, filepath.Join(o.Dir, logFolder)) != before {
		t.Errorf("the store was changed, or could be: %v", err)
	}
	check(t, os.Remove(files[0])) // as for room
	expectBooks(t, l, books{dropped: 4, delivered: 8, damaged: 1})
}

func TestInspectBareAndRenamedFiles(t *testing.T) {
	files := filesLike(written(t, 12, 10_000).Dir, "*.seg")
	want := must(inspectOne(t, files[1]).Read(4).Next()).Messages[0].ID
	expectBooks(t, inspectOne(t, files[2], files[0], files[2]), books{delivered: 8, damaged: 4})

	renamed := filepath.Join(t.TempDir(), "FILE0001.CHK")
	check(t, os.Rename(files[1], renamed))
	l := inspectOne(t, renamed)
	expectBooks(t, l, books{dropped: 4, delivered: 4})
	if got := must(l.Read(4).Next()).Messages[0].ID; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	expectBooks(t, inspectOne(t, files[2], renamed, files[0]), books{delivered: 12})
}

func TestInspectKeepsStoresApart(t *testing.T) {
	var dirs, files []string
	for _, site := range []string{"north", "south"} {
		o := options(t.TempDir())
		o.Site = site
		extend(t, start(t, o).Log("plant"), 2, 0)
		dirs, files = append(dirs, o.Dir), append(files, filesLike(o.Dir, "*.seg")...)
	}
	for _, paths := range [][]string{dirs, files} {
		var numbers []uint64
		for _, l := range must(Inspect(paths, nil)) {
			numbers = append(numbers, numbersIn(t, l)...)
		}
		if !slices.Equal(numbers, []uint64{0, 1, 0, 1}) {
			t.Errorf("%q hold %v", paths, numbers)
		}
	}
}

func TestInspectNamesWhatItCannotRead(t *testing.T) {
	dir := written(t, 1, 0).Dir
	if _, err := Inspect([]string{filepath.Join(dir, "absent")}, nil); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	if _, err := Inspect([]string{filepath.Join(dir, "cursors.db")}, nil); err == nil || !strings.Contains(err.Error(), "cursors.db: this is not a segment") {
		t.Errorf("got %v", err)
	}
}
