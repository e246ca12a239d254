package file_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
)

// count returns how many messages a log holds before its end or its first error.
func count(format message.Format, log []byte) (n int, err error) {
	for r := format.NewReader(bytes.NewReader(log), rdf.Options{Version: rdf.Version12Messages}); err == nil; n++ {
		_, err = r.ReadMessage()
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return n - 1, err
}

func TestTornTailIsMendedWithoutAHeader(t *testing.T) {
	for _, format := range []message.Format{message.JSONLD, message.Jelly} {
		f, options := newFixture(t), "format: "+format.String()
		f.store(2)
		f.drain(options)
		whole := f.text(f.path)
		for size := len(whole); size >= 0; size -= min(1+size/20, 1+len(whole)-size) {
			kept, _ := count(format, whole[:size])
			if format == message.JSONLD {
				kept = bytes.Count(whole[:size], []byte("\n"))
			}
			f.check(os.WriteFile(f.path, append(whole[:size:size], make([]byte, size%2*70_000)...), 0o600))
			f.Crash()
			f.drain(options)
			if n, err := count(format, f.text(f.path)); err != nil || n != kept+3 {
				t.Fatalf("%s, torn at %d of %d bytes: %d messages, want %d and 3 again; %v", format, size, len(whole), n, kept, err)
			}
		}
	}
}

func TestForeignFilesAreLeftAloneWithoutAHeader(t *testing.T) {
	for _, options := range []string{"format: ndjsonld", "format: jelly"} {
		for _, text := range []string{"VERSION \"1.2-messages\"\n", `{"a":1}`, "notes", "a\x00\x00\x00" + string(make([]byte, 40)) + "b"} {
			f := newFixture(t)
			f.check(os.MkdirAll(filepath.Dir(f.path), 0o700))
			f.check(os.WriteFile(f.path, []byte(text), 0o600))
			if f.start(options).WaitPaused(); string(f.text(f.path)) != text {
				t.Errorf("%s: %q was changed", options, text)
			}
		}
	}
}
