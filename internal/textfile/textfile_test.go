package textfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func read(t *testing.T, content string) (string, error) {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read(path, 1<<20)
}

func TestEncodingsAndLineEnds(t *testing.T) {
	for _, content := range []string{
		"a°\n", "\uFEFFa°\r\n", "a°\r", "a\xb0\r\n", "\xff\xfea\x00\xb0\x00\r\x00\n\x00", "\xfe\xff\x00a\x00\xb0\x00\n", "a\x00\xb0\x00\n\x00",
	} {
		if got, err := read(t, content); got != "a°\n" || err != nil {
			t.Errorf("%q: got %q, %v", content, got, err)
		}
	}
}

func TestWhatIsRefused(t *testing.T) {
	for content, want := range map[string]string{"PK\x03\x04\x00\x00": "not a text file", strings.Repeat("a", 1<<20+1): "limit of 1 MiB"} {
		if _, err := read(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := Read(filepath.Join(t.TempDir(), "absent"), 1); !errors.Is(err, fs.ErrNotExist) || strings.Contains(err.Error(), "absent") {
		t.Errorf("a missing file: %v", err)
	}
}
