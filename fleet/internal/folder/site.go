package folder

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/fleet/internal/release"
	"github.com/taglift/taglift/internal/secret"
	"github.com/taglift/taglift/internal/textfile"
)

// removeKey lists, in a site's file, the shared settings that it goes without.
const removeKey = "remove"

// Site is what one site gets.
type Site struct {
	ID, Base string
	// Files has the merged configuration and all the others, by their names.
	Files map[string]File

	tree        map[string]any
	shared, own layer
}

// layer is one of the two files that make a site's configuration.
type layer struct {
	*config.Section
	path, text string
	tree       map[string]any
}

func readLayer(path string, report *config.Report) (l layer, ok bool) {
	text, err := textfile.Read(path, 4<<20)
	if err != nil {
		report.Errorf(path, 0, "%v", err)
		return l, false
	}
	l = layer{config.Parse(path, text, report), path, text, map[string]any{}}
	tree, err := config.Get(text)
	if err != nil {
		return l, false // Parse has said why.
	}
	if keys, isMap := tree.(map[string]any); isMap {
		l.tree = keys
	} else if tree != nil {
		report.Errorf(path, 1, "expected keys with values, such as site, sources and sinks")
		return l, false
	}
	for _, key := range release.OwnSettings() {
		if secret.At(tree, key...) != nil {
			l.Errorf(strings.Join(key, "."), "each box keeps its own, so leave it out here")
		}
	}
	for _, key := range literalSecrets(tree) {
		l.Errorf(key, "%s", literalSecret)
	}
	return l, true
}

// Site merges a site's files over the shared ones. It returns nil if it cannot;
// otherwise the report says whether the result may be used.
func (f *Folder) Site(id string, report *config.Report) *Site {
	shared, sharedOK := readLayer(filepath.Join(f.Dir, SharedDir, release.Main), report)
	own, ownOK := readLayer(f.Sites[id], report)
	if !sharedOK || !ownOK {
		return nil
	}
	s := &Site{ID: id, Files: map[string]File{}, shared: shared, own: own}
	f.readTree(filepath.Join(f.Dir, SharedDir), s.Files, report)
	f.readTree(filepath.Join(f.Dir, SitesDir, id), s.Files, report)
	if main := s.Files[release.Main]; main.Path != shared.path && main.Path != "" {
		report.Errorf(main.Path, 0, "a site's own settings go in %s", own.path)
	}
	s.merge()
	text, err := config.Set(shared.text, s.tree)
	if err != nil { // The shared file's layout cannot be kept.
		text, _ = unfold(s.tree, func(_ []string, text string) string { return text })
	}
	s.Files[release.Main] = File{shared.path, []byte(text)}
	s.checkFiles(report)
	return s
}

func (s *Site) merge() {
	base := secret.Map(s.shared.tree, func(_ []string, text string) any { return text }).(map[string]any) // A copy.
	secret.Walk(s.own.tree[removeKey], func(at []string, key string) {
		if !remove(base, key) {
			s.own.Errorf(strings.Join(append([]string{removeKey}, at...), "."), "%s has no key %q; write one as in sinks.cloud", s.shared.path, key)
		}
	})
	over := maps.Clone(s.own.tree)
	delete(over, removeKey)
	s.tree = overlay(base, over)
	if given := secret.At(s.tree, "site", "id"); given != nil && given != s.ID {
		s.layerOf("site.id").Errorf("site.id", "a site's ID is the name of its file, here %s, so leave it out", s.ID)
	}
	if _, isMap := s.tree["site"].(map[string]any); isMap || s.tree["site"] == nil {
		s.tree = overlay(s.tree, map[string]any{"site": map[string]any{"id": s.ID}})
	}
	if s.Base, _ = secret.At(s.tree, "site", "base").(string); secret.References(s.Base) != nil {
		s.layerOf("site.base").Errorf("site.base", "must be written out, so that it can be compared with the other sites'")
	}
}

// overlay merges keys with keys. A list or a value replaces what is under it, and a
// key with no value changes nothing.
func overlay(base, over map[string]any) map[string]any {
	merged := maps.Clone(base)
	for key, value := range over {
		under, wasMap := merged[key].(map[string]any)
		if keys, isMap := value.(map[string]any); isMap && wasMap {
			merged[key] = overlay(under, keys)
		} else if value != nil {
			merged[key] = value
		}
	}
	return merged
}

// remove deletes a key such as "sinks.cloud", and reports whether it was there.
func remove(tree map[string]any, key string) bool {
	if _, has := tree[key]; has {
		delete(tree, key)
		return true
	}
	first, rest, _ := strings.Cut(key, ".")
	below, isMap := tree[first].(map[string]any)
	return isMap && remove(below, rest)
}

// layerOf returns the file that gives a key, or else the nearest key above it. What
// neither file has is the site's to give.
func (s *Site) layerOf(key string) layer {
	for ; key != ""; key = key[:max(strings.LastIndexByte(key, '.'), 0)] {
		if s.own.Has(key) || key == "site" {
			break
		} else if _, given := s.shared.Line(key); given {
			return s.shared
		}
	}
	return s.own
}

func (s *Site) checkFiles(report *config.Report) {
	size := 0
	for name, file := range s.Files {
		if size += len(file.Data); strings.HasPrefix(name, "data/") {
			report.Errorf(file.Path, 0, "data is where a box keeps its store unless told otherwise, so call the folder something else")
		}
		if cause := secretIn(name, file.Data); cause != "" {
			report.Errorf(file.Path, 0, "%s; secrets stay on the box, so put it there and not here", cause)
		}
	}
	for name, key := range secretFiles(s.tree) {
		if file, shipped := s.Files[name]; shipped {
			report.Errorf(file.Path, 0, "%s takes a secret from this file; secrets stay on the box, so put it there and not here", key)
		}
	}
	err := release.CheckNames(slices.Collect(maps.Keys(s.Files)))
	if size > release.MaxSize {
		err = fmt.Errorf("the site's files are larger than the limit of %d MiB", release.MaxSize>>20)
	}
	if err != nil {
		report.Errorf(s.own.path, 0, "%v", err)
	}
}
