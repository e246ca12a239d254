package history

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOldVersionsGoAndTheRestOutlastARestart(t *testing.T) {
	dir := t.TempDir()
	h := Open(dir)
	for _, n := range []int{1, 2, 2} {
		if err := h.Record(map[string]string{"a": fmt.Sprint(n), "b": "same"}, "ann", ""); err != nil {
			t.Fatal(err)
		}
	}
	for len(h.entries) < maxVersions {
		next := h.entries[len(h.entries)-1]
		next.Number++
		h.entries = append(h.entries, next)
	}
	if err := h.Record(map[string]string{"a": "last", "b": "same"}, "", ""); err != nil {
		t.Fatal(err)
	}
	h = Open(dir)
	versions, _ := h.Versions()
	gone, _ := h.Texts(1)
	kept, _ := h.Texts(2)
	files, _ := os.ReadDir(dir)
	if len(versions) != maxVersions || versions[0].Number != maxVersions+1 || fmt.Sprint(versions[0].Changed) != "[a]" || gone != nil || kept["a"] != "2" || len(files) != 4 {
		t.Errorf("%d versions, the last %+v; 1 is %v, 2 is %v; %d files", len(versions), versions[0], gone, kept, len(files))
	}
}

func TestALaterFormatIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "index.json"), []byte(`{"version":2}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := Open(dir).Record(map[string]string{"a": "1"}, "", ""); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("got %v", err)
	}
}
