package workspace

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/taglift/taglift/internal/ddl"
	"github.com/taglift/taglift/internal/secret"
	"github.com/taglift/taglift/pipeline"
)

// Loader returns a loader that reads the draft.
func (d *Draft) Loader() pipeline.Loader {
	loader := d.loader
	loader.Overlay = d.files
	return loader
}

// statements returns the definitions in the draft's files, as far as they can be read.
func (d *Draft) statements() (all []*ddl.Statement) {
	tree, _ := d.tree()
	secret.Walk(secret.At(tree, "sql", "files"), func(_ []string, name string) {
		text, _ := d.read(d.folders.locate(name))
		held, _ := ddl.ParseFile(text)
		all = append(all, held...)
	})
	return all
}

// SourceTypes returns the type of each source in the configuration or in a statement.
func (d *Draft) SourceTypes() map[string]string {
	types := map[string]string{}
	for _, s := range d.statements() {
		types[s.Name] = s.Type()
	}
	tree, _ := d.tree() // Checking says what is wrong with it.
	sources, _ := secret.At(tree, "sources").(map[string]any)
	for name, keys := range sources {
		types[name], _ = secret.At(keys, "type").(string)
	}
	return types
}

// sourcesOf returns the keys that statements themselves give their sources, as a
// configuration would have them. What CONF_KEY adds is judged where it stands.
func (d *Draft) sourcesOf(statements ...*ddl.Statement) any {
	sources := map[string]any{}
	for i, s := range statements {
		keys := map[string]any{}
		extra, _ := s.Extra() // The parser has read it.
		maps.Copy(keys, extra)
		for _, c := range d.loader.Connectors.Sources {
			if c.Type == s.Type() && c.Datasource != "" {
				keys[c.Datasource] = s.Get("DATASOURCE")
			}
		}
		name := s.Name
		if keys["type"] = s.Type(); sources[name] != nil {
			name = fmt.Sprint(name, " ", i)
		}
		sources[name] = keys
	}
	return secret.Map(map[string]any{"sources": sources}, func(_ []string, text string) any { return strings.ReplaceAll(text, "${", "$${") })
}

// namedInStatements returns the certificates, keys and schemas that EXTRA names.
func (d *Draft) namedInStatements() []Named {
	return slices.DeleteFunc(namedIn(d.sourcesOf(d.statements()...)), func(n Named) bool { return n.Use == Text })
}

// Admit judges a definition that came through the API.
func (d *Draft) Admit(s *ddl.Statement) error { return d.admitAll(s) }

func (d *Draft) admitAll(statements ...*ddl.Statement) (err error) {
	if len(statements) == 0 {
		return nil
	}
	g, tree := d.guard(), d.sourcesOf(statements...)
	g.trees = append(g.trees, d.sourcesOf(d.OnDisk().statements()...))
	secret.Walk(tree, func(path []string, text string) {
		if cause := g.checkValue(tree, path, text); cause != nil {
			err = cmp.Or(err, fmt.Errorf("the stream %s: %s: %w", path[1], strings.Join(path[2:], "."), cause))
		}
	})
	return err
}

// checkDefinitions judges the draft's statements and its changed schemas, however
// they came to be there, before anything that they name is read.
func (d *Draft) checkDefinitions() error {
	for _, o := range d.origins {
		if _, err := d.folders.confine(o.name); err == nil && hasExtension(o.name, ".proto") {
			if err := d.folders.allowSchema(o.name, map[string]bool{}, d.files); err != nil {
				return err
			}
		}
	}
	return d.admitAll(d.statements()...)
}

// schemas returns the .proto files within the gateway's folders that the draft
// names, and those that they import, by their names.
func (d *Draft) schemas() map[string]string {
	names, texts := map[string]bool{}, map[string]string{}
	for _, n := range d.Named() {
		if (n.Use == Text || n.Use == Public) && hasExtension(n.Name, ".proto") {
			_ = d.folders.allowSchema(n.Name, names, d.files) // Each is confined below.
		}
	}
	for name := range names {
		if _, err := d.folders.confine(name); err == nil {
			if text, err := d.read(d.folders.locate(name)); err == nil {
				texts[name] = text
			}
		}
	}
	return texts
}
