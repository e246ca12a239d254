package file_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/taglift/taglift/internal/sourcetest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/southbound/file"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func add(t *testing.T, path string, text []byte) {
	f, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	testenv.Must(t, err)
	defer f.Close()
	_, err = f.Write(text)
	testenv.Must(t, err)
}

// expect waits until the source has yielded as many values as want has.
func expect(t *testing.T, run *sourcetest.Run, want string) {
	t.Helper()
	var got []string
	testenv.Eventually(t, want, func() bool {
		got = nil
		for _, e := range run.Events() {
			for _, q := range e.Quads {
				got = append(got, q.Object.Value())
			}
			for _, r := range e.Readings {
				got = append(got, r.Value.String())
			}
		}
		return len(got) >= len(strings.Fields(want))
	})
	if strings.Join(got, " ") != want {
		t.Fatalf("got %v, want %s", got, want)
	}
}

func TestALogIsFollowedAndResumedInEveryFormat(t *testing.T) {
	for _, format := range message.Formats() {
		t.Run(format.String(), func(t *testing.T) {
			dir, renderer := t.TempDir(), message.NewRenderer(format)
			path := filepath.Join(dir, "log"+format.Extension())
			write := func(start []byte, n int) {
				m := message.Message{Quads: []rdf.Quad{{Subject: rdf.IRI("urn:s"), Predicate: rdf.IRI("urn:p"), Object: rdf.Literal(fmt.Sprint(n), rdf.XSDString)}}}
				text, err := renderer.AppendToLog(start, &m)
				testenv.Must(t, err)
				add(t, path, text)
			}
			start := func() *sourcetest.Run {
				return sourcetest.Start(t, file.Connector(), sourcetest.Config{Options: "path: " + filepath.Base(path), Dir: dir})
			}
			write(renderer.StartLog(nil), 0)
			run := start()
			expect(t, run, "0")
			write(nil, 1)
			expect(t, run, "0 1")
			run.Stop()

			write(nil, 2)
			run = start()
			expect(t, run, "2")
			testenv.Must(t, os.Rename(path, path+".1"))
			write(renderer.StartLog(nil), 3)
			expect(t, run, "2 3")
			run.Stop()

			testenv.Must(t, os.Remove(path)) // Its successor is as long, and starts alike.
			write(renderer.StartLog(nil), 4)
			expect(t, start(), "4")
		})
	}
}

func TestLines(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "oven.csv")
	config := sourcetest.Config{Options: "path: oven.csv\nmax_payload: 20\ndelimited: {header: true, separator: ';'}", Dir: dir}
	add(t, path, []byte("\ufefftemp;fan\r\n1;2\r\n\r\n"+strings.Repeat("9", 100_000)+"\n3;4\n5"))
	run := sourcetest.Start(t, file.Connector(), config)
	run.HoldAcks(true)
	expect(t, run, "1 2 3 4")
	add(t, path, []byte("0;6\n"))
	expect(t, run, "1 2 3 4 50 6")
	if r := run.Rejects(); len(r) != 1 || !r[0].Truncated || len(run.Readings("oven.csv#/temp")) != 3 {
		t.Errorf("got %v and %v", r, run.Readings(""))
	}
	run.Stop()

	for start, want := range map[string]string{"3": "50 6", "latest": "7 8"} {
		other := t.TempDir()
		add(t, filepath.Join(other, "oven.csv"), []byte("a;b\n1;2\n1;2\n3;4\n50;6\n"))
		run = sourcetest.Start(t, file.Connector(), sourcetest.Config{Options: config.Options + "\nstart: " + start, Dir: other})
		if run.WaitUp(true); start == "latest" {
			add(t, filepath.Join(other, "oven.csv"), []byte("7;8\n"))
		}
		expect(t, run, want)
	}
}

func TestAFileThatIsWrittenAnewIsReadWhole(t *testing.T) {
	config := sourcetest.Config{Options: "path: values", Dir: t.TempDir()}
	path := filepath.Join(config.Dir, "values")
	add(t, path, []byte("1\n2\n"))
	run := sourcetest.Start(t, file.Connector(), config)
	expect(t, run, "1 2")
	f, err := os.OpenFile(path, os.O_WRONLY, 0) // It is never seen to shrink.
	testenv.Must(t, err)
	defer f.Close()
	_, err = f.WriteString("3\n4\n5\n")
	testenv.Must(t, err)
	expect(t, run, "1 2 3 4 5")
}

func TestWhatNeverReachedTheDiskIsReadAgain(t *testing.T) {
	config := sourcetest.Config{Options: "path: values", Dir: t.TempDir()}
	add(t, filepath.Join(config.Dir, "values"), nil)
	run := sourcetest.Start(t, file.Connector(), config)
	run.HoldAcks(true)
	add(t, filepath.Join(config.Dir, "values"), []byte("1\n2\n"))
	expect(t, run, "1 2")
	run.Stop()
	expect(t, sourcetest.Start(t, file.Connector(), config), "1 2")
}

func TestStandardInput(t *testing.T) {
	var packed bytes.Buffer
	z := gzip.NewWriter(&packed)
	_, _ = io.WriteString(z, "VERSION \"1.2-messages\"\n<urn:s> <urn:p> 1 .\nMESSAGE\n<urn:s> <urn:p> .\n")
	z.Close()
	run := sourcetest.Start(t, file.Stdin(&packed), sourcetest.Config{Options: "format: turtle"})
	expect(t, run, "1")
	testenv.Eventually(t, "the error", func() bool {
		return strings.Contains(run.Supervisor.Status().Error, "standard input: as turtle: line 4, column 17")
	})
	expect(t, sourcetest.Start(t, file.Stdin(strings.NewReader("1\n2")), sourcetest.Config{Options: "{}"}), "1 2")
}
