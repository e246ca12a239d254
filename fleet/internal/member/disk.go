package member

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/fleet/internal/release"
	"github.com/taglift/taglift/internal/secret"
	"github.com/taglift/taglift/internal/textfile"
)

// disk is the configuration's folder, in which files go by a release's names.
type disk struct{ main string }

func (d disk) path(name string) string {
	if name == release.Main {
		return filepath.Clean(d.main)
	}
	return filepath.Join(filepath.Dir(d.main), filepath.FromSlash(name))
}

// own returns a path within the member's folder, which is hidden from releases and the API.
func (d disk) own(steps ...string) string {
	return filepath.Join(filepath.Dir(d.main), ".fleet", filepath.Join(steps...))
}

// readFile returns nil only for a file that is missing.
func readFile(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

func union[A, B any](a map[string]A, b map[string]B) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(names)
	return slices.Compact(names)
}

// settings parses a configuration. It returns nil for one that is not YAML.
func settings(data []byte) map[string]any {
	text, _ := textfile.Decode(data, release.MaxSize)
	tree, _ := config.Get(text)
	keys, _ := tree.(map[string]any)
	return keys
}

// digest tells versions of a file apart. For the configuration it goes by the
// settings, other than the box's own.
func digest(name string, data []byte) string {
	if name != release.Main {
		return release.ID(data)
	}
	if tree := settings(data); tree != nil {
		store, _ := tree["store"].(map[string]any)
		if delete(store, "dir"); len(store) == 0 {
			delete(tree, "store")
		}
		delete(tree, "web")
		data, _ = json.Marshal(tree) // It is only text.
	}
	return release.ID(data)
}

// keepOwn gives a release's configuration the settings that are the box's own.
func keepOwn(data []byte, own map[string]any) (_ []byte, err error) {
	text := string(data)
	for _, key := range release.OwnSettings() {
		if text, err = config.Set(text, secret.At(own, key...), key...); err != nil {
			return nil, fmt.Errorf("%s: %w", release.Main, err)
		}
	}
	return []byte(text), nil
}

// edits returns the files that hold something which is in neither the last release
// nor the next, which may be nil. One that is missing holds nothing.
func (d disk) edits(last installed, next map[string][]byte) (names []string) {
	for _, name := range union(last.Files, next) {
		data, err := readFile(d.path(name))
		if data == nil && err == nil || last.Version == 0 && name == release.Main && isBlank(settings(data)) {
			continue
		}
		if now := digest(name, data); now != last.Files[name] && (next[name] == nil || now != digest(name, next[name])) {
			names = append(names, name)
		}
	}
	return names
}

// isBlank reports whether a configuration has no more than `gateway init` writes.
func isBlank(tree map[string]any) bool {
	for key, value := range tree {
		if entries, isMap := value.(map[string]any); !slices.Contains([]string{"version", "site", "store", "web"}, key) && (!isMap || len(entries) > 0) {
			return false
		}
	}
	return tree != nil
}

// allow says why a release may not write its files here, or remove those of the
// last one. It takes from last the files that the membership has come to need.
func (d disk) allow(files map[string][]byte, last installed, m *Membership, storeDir string) error {
	needed := func(path string) bool {
		return slices.ContainsFunc(m.files, func(own string) bool { return within(own, path) })
	}
	for _, name := range union(files, last.Files) {
		switch at := d.path(name); {
		case name == release.Main:
		case d.hasLink(name):
			return fmt.Errorf("%s is, or is behind, a symbolic link on the box", name)
		case within(d.main, at):
			return fmt.Errorf("%s is the name of the box's configuration", name)
		case within(storeDir, at) && within(filepath.Dir(d.main), storeDir):
			return fmt.Errorf("%s would be in the store's folder", name)
		case !needed(at):
		case files[name] == nil:
			delete(last.Files, name)
		default:
			if data, _ := readFile(at); !bytes.Equal(data, files[name]) {
				return fmt.Errorf("%s is what the box reaches the fleet with, so no release may change it", name)
			}
		}
	}
	overlay := config.Overlay{d.path(release.Main): string(files[release.Main])}
	if c := overlay.Load(d.main, new(config.Report)); c != nil { // The reload says what else is wrong.
		for name, sink := range c.Sinks {
			if at := sink.Options.File("path"); at != "" && (needed(at) || within(d.own(), at)) {
				return fmt.Errorf("the sink %s would write to %s, which the box needs for the fleet", name, at)
			}
		}
	}
	return nil
}

func (d disk) hasLink(name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if info, err := os.Lstat(d.path(name)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return true
		}
	}
	return false
}

// within reports whether a path, which need not exist, is another or lies below it.
func within(outer, inner string) bool {
	target, missing := os.Stat(outer)
	outer, _ = filepath.Abs(outer) // It fails only without a working directory.
	for at, _ := filepath.Abs(inner); ; at = filepath.Dir(at) {
		if info, err := os.Stat(at); at == outer || err == nil && missing == nil && os.SameFile(info, target) {
			return true
		} else if at == filepath.Dir(at) {
			return false
		}
	}
}
