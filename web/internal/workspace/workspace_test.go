package workspace

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/modbus"
)

const (
	head = "version: 1\nsite: {id: a, base: \"https://x/\"}\nsources: {m: {type: modbus, url: \"tcp://127.0.0.1:1\"}}\n"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func save(path, text string) string {
	must(0, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func content(path string) string { return string(must(os.ReadFile(path))) }

func site(t *testing.T, text string) pipeline.Loader {
	return pipeline.Loader{
		Path: save(filepath.Join(t.TempDir(), "gateway.yaml"), text), Log: slog.New(slog.DiscardHandler),
		Connectors: pipeline.Connectors{Sources: []southbound.Connector{modbus.Connector()}},
	}
}

func addRow(column, text string) func(*Draft) error {
	return func(d *Draft) error {
		t, err := d.Table()
		if err != nil {
			return err
		}
		row := t.Add()
		t.Set(row, "source", "m")
		t.Set(row, "address", "hr:1")
		t.Set(row, column, text)
		return d.SetTable(t)
	}
}

func accept(*Draft) error { return nil }

func TestTheDraftOutlastsARestartAndNoticesAnEditMeanwhile(t *testing.T) {
	loader := site(t, head)
	must(Open(loader).Change("*", addRow("name", "kept")))
	if d := Open(loader).Draft(); must(d.Table()).Get(0, "name") != "kept" || d.Conflicts() != nil {
		t.Errorf("after a restart: %v, conflicts %v", d.Changed(), d.Conflicts())
	}
	save(loader.Path, head+"# Git\n")
	w := Open(loader)
	if _, err := w.Apply("*", accept); err == nil || !slices.Equal(w.Draft().Conflicts(), []string{"gateway.yaml"}) {
		t.Errorf("applied over an edit: %v", err)
	}
}

func TestAHandWrittenTableKeepsItsPlaceLinkModeAndEncoding(t *testing.T) {
	elsewhere := t.TempDir()
	target, link := save(filepath.Join(elsewhere, "real.dat"), "source,address,unit\r\nm,hr:0,\xb0C\r\n"), filepath.Join(elsewhere, "tags.dat")
	must(0, errors.Join(os.Chmod(target, 0o664), os.Symlink(target, link)))
	w := Open(site(t, head+"tags: "+link+"\n"))
	must(w.Change("*", addRow("unit", "°F")))
	must(w.Apply("*", accept))
	if got := content(target); got != "source,address,unit\r\nm,hr:0,\xb0C\r\nm,hr:1,\xb0F\r\n" {
		t.Errorf("saved %q", got)
	}
	if must(os.Lstat(link)).Mode()&fs.ModeSymlink == 0 || must(os.Stat(target)).Mode().Perm() != 0o664 || len(must(os.ReadDir(elsewhere))) != 2 {
		t.Error("the link or the mode is lost, or something is left behind")
	}
	if _, err := w.Draft().Read(target); err == nil {
		t.Error("a file that the configuration does not name was read")
	}
}

func TestARefusedReloadPutsTheFilesBack(t *testing.T) {
	loader := site(t, head)
	w := Open(loader)
	revision := must(w.Change("*", addRow("name", "n"))).Revision()
	if _, err := w.Apply(revision, func(*Draft) error { return errors.New("no") }); err == nil {
		t.Fatal("no error")
	}
	if _, err := os.Stat(filepath.Join(filepath.Dir(loader.Path), "tags.csv")); err == nil || content(loader.Path) != head {
		t.Error("the files are not as they were")
	}
	must(w.Apply(revision, accept))
	if !strings.Contains(content(loader.Path), "tags.csv") || len(Open(loader).Draft().Changed()) > 0 {
		t.Error("the draft was not applied at the second try")
	}
}

func TestAForkCannotReachOtherFiles(t *testing.T) {
	outside := save(filepath.Join(t.TempDir(), "t.rq"), "hush")
	d := Open(site(t, head)).Draft().Fork()
	for _, name := range []string{outside, "../t.rq", "data/web/x.csv", "key.pem", ".git/x.csv"} {
		if _, err := d.Read(name); err == nil || errors.Is(err, fs.ErrNotExist) || d.Write(name, "x") == nil {
			t.Errorf("%s can be read or written", name)
		}
	}
	if err := addRow("template", outside)(d); err == nil || !strings.Contains(err.Error(), "outside") {
		t.Errorf("a row's template: %v", err)
	}
	must(0, errors.Join(d.Write("other.csv", "source,address,Template\nm,hr:0,"+outside+"\n"), d.Set("other.csv", "tags")))
	if _, err := d.Probe(); err == nil || !strings.Contains(err.Error(), "outside") {
		t.Errorf("a table written as text: %v", err)
	}
}
