package file_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/taglift/taglift/internal/sinktest"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/file"
)

type fixture struct {
	*testing.T
	*sinktest.Feed
	plant *sinktest.Plant
	path  string
}

func newFixture(t *testing.T) *fixture {
	return &fixture{t, sinktest.NewFeed(sinktest.Site, "plant"), sinktest.NewPlant(t), filepath.Join(t.TempDir(), "new", "out.trig")}
}

func (f *fixture) store(n int) []message.Message {
	messages := f.plant.Messages(n, f.plant.Series("oven", "temp", "a\nMESSAGE\nb"))
	f.Append(messages...)
	return messages
}

func (f *fixture) start(options string) *sinktest.Run {
	return sinktest.Start(f.T, file.Connector(), "path: "+f.path+"\n"+options, f.Feed)
}

func (f *fixture) drain(options string) {
	run := f.start(options)
	run.WaitDrained()
	run.Stop()
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) text(path string) []byte {
	f.Helper()
	text, err := os.ReadFile(path)
	f.check(err)
	return text
}

func (f *fixture) decode(text []byte) []sinktest.Arrival {
	return sinktest.Decode(f.T, []northbound.Record{{Body: text}})
}

func TestAppendsAcrossRestarts(t *testing.T) {
	for _, format := range []string{"trig", "turtle", "nquads", "ntriples"} {
		f := newFixture(t)
		for range 2 {
			f.store(300)
			f.drain("format: " + format)
		}
		sinktest.Check(t, f.decode(f.text(f.path)), sinktest.Numbers(f.Messages()...), true)
	}
}

func TestTornTailIsMended(t *testing.T) {
	f := newFixture(t)
	f.store(2)
	f.drain("")
	whole := f.text(f.path)
	torn := [][]byte{make([]byte, 10), append(bytes.Clone(whole), make([]byte, 64<<10-4)...)}
	for size := 0; size < len(whole); size += 7 {
		torn = append(torn, whole[:size], whole[:len(whole)-1-size%9])
	}
	for _, text := range torn {
		f.check(os.WriteFile(f.path, text, 0o600))
		f.Crash()
		f.drain("")
		mended := f.text(f.path)
		if kept := bytes.LastIndex(text, []byte("\nMESSAGE\n")); kept > 0 && !bytes.HasPrefix(mended, text[:kept]) {
			t.Fatalf("whole messages were dropped from %d bytes", len(text))
		}
		sinktest.Check(t, f.decode(mended), []int64{0, 1}, false)
	}
}

func TestRotation(t *testing.T) {
	f := newFixture(t)
	f.store(200)
	f.drain("max_size: 8KiB")
	f.store(200)
	f.drain("max_size: 8KiB")
	pattern := filepath.Join(filepath.Dir(f.path), "out.0*.trig")
	old, _ := filepath.Glob(pattern)
	var arrivals []sinktest.Arrival
	for _, path := range append(old, f.path) {
		text := f.text(path)
		if len(text) > 8<<10 || path != f.path && len(text) < 7<<10 {
			t.Errorf("%s has %d bytes", path, len(text))
		}
		arrivals = append(arrivals, f.decode(text)...) // Each has its own context.
	}
	sinktest.Check(t, arrivals, sinktest.Numbers(f.Messages()...), true)

	f.Append(f.plant.Bulky(20<<10, f.plant.Series("oven", "log", "")))
	f.drain("max_size: 8KiB\nkeep: 2")
	kept, _ := filepath.Glob(pattern)
	if len(kept) != 2 || filepath.Base(kept[1]) != fmt.Sprintf("out.%06d.trig", len(old)+1) {
		t.Errorf("%v were kept", kept)
	}
	sinktest.Check(t, f.decode(f.text(f.path)), []int64{400}, true)
}

func TestFileThatIsTakenAwayStartsAgain(t *testing.T) {
	f := newFixture(t)
	run := f.start("")
	for _, take := range []func() error{
		func() error { return nil },
		func() error { return os.Rename(f.path, f.path+".1") },
		func() error { return os.Truncate(f.path, 0) },
	} {
		f.check(take())
		messages := f.store(5)
		run.WaitDrained()
		sinktest.Check(t, f.decode(f.text(f.path)), sinktest.Numbers(messages...), true)
	}
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	f := newFixture(t)
	f.check(os.Mkdir(filepath.Dir(f.path), 0o700))
	f.check(os.WriteFile(f.path, []byte("my notes\n"), 0o600))
	f.store(1)
	run := f.start("")
	if s := run.WaitPaused(); !strings.Contains(s.Error, "not an RDF Message Log") || string(f.text(f.path)) != "my notes\n" {
		t.Errorf("the status is %+v", s)
	}
	f.check(os.Remove(f.path))
	run.WaitDrained()

	second := sinktest.Start(t, file.Connector(), "path: "+f.path, sinktest.NewFeed(sinktest.Site, "plant"))
	if s := second.WaitDown(); !strings.Contains(s.Error, "another sink") {
		t.Errorf("the second writer's status is %+v", s)
	}
}

func TestOptionsAreChecked(t *testing.T) {
	for _, c := range []struct {
		connector     northbound.Connector
		options, want string
	}{
		{file.Connector(), "", "path: is required"},
		{file.Connector(), "path: .", "not a regular file"},
		{file.Connector(), "{path: x, max_size: 1}", "max_size: must be"},
		{file.Connector(), "{path: x, keep: 1}", "needs max_size"},
		{file.Connector(), "{path: x, batch: 10}", "batch: does not apply"},
		{file.Stdout(io.Discard), "path: x", `unknown key "path"`},
	} {
		if _, _, err := sinktest.New(t, c.connector, c.options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gave %v, want %s", c.options, err, c.want)
		}
	}
}

func TestStdoutWaitsForASlowReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.store(300)
		r, w := io.Pipe()
		run := sinktest.Start(t, file.Stdout(w), "", f.Feed)
		time.Sleep(time.Hour)
		run.CheckBooks("plant", northbound.Books{Stored: 300, Waiting: 300})
		read := make(chan []byte)
		go func() {
			text, _ := io.ReadAll(r)
			read <- text
		}()
		run.WaitDrained()
		w.Close()
		sinktest.Check(t, f.decode(<-read), sinktest.Numbers(f.Messages()...), true)
	})
}
