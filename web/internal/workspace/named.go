package workspace

import (
	"regexp"
	"slices"
	"strings"

	"github.com/taglift/taglift/fleet"
	"github.com/taglift/taglift/internal/secret"
	"github.com/taglift/taglift/mapping"
)

// Use is what the gateway does with a file that its configuration names.
type Use int

// The uses.
const (
	// Text is a tag table, a template, a query, statements or a schema of theirs, which the API shows and edits.
	Text Use = iota + 1
	// Public is a certificate or a schema.
	Public
	// Private is a key or a file of credentials.
	Private
	// Value is read by ${file:...}.
	Value
	// Imports is a folder of schemas.
	Imports
	// Output is written to.
	Output
)

// Named is a file that a configuration names.
type Named struct {
	Name string // as written
	Use  Use
	Key  string // where, as in sinks.cloud.tls.ca
}

// otherPath is for the options of connectors that others add.
var otherPath = regexp.MustCompile(`(^|_)(file|dir|folder)$|_path$`)

// useOf returns 0 for a value that is not a path.
func useOf(path []string, text string) Use {
	if len(path) > 4 && path[0] == "sql" && path[1] == "conf" { // A section is part of a source.
		path = append([]string{"sources"}, path[3:]...)
	}
	keys := secret.Keys(path)
	if len(keys) == 0 || text == "" || path[0] == "prefixes" {
		return 0
	}
	switch key := keys[len(keys)-1]; {
	case key == "tags" && len(path) == 1, (key == "template" || path[0] == "shapes") && strings.ContainsAny(text, "./"):
		return Text
	case path[0] == "sql" && (key == "files" || key == "schemas"):
		return Text
	case path[0] == "rules" || path[0] == "equipment":
		return 0
	case len(path) > 3 && (path[len(path)-2] == "headers" || path[len(path)-2] == "user" && path[len(path)-3] == "properties"):
		return 0 // The user has named these keys.
	case path[0] == "streams" && (key == "query" || key == "data" || key == "shapes" && strings.ContainsAny(text, "./")):
		return Text
	case path[0] == "streams" && slices.Contains(keys, "pattern") && (strings.HasSuffix(text, ".rq") || strings.HasSuffix(text, ".sparql")) && !strings.ContainsAny(text, "?$"):
		return Text
	case key == "ca" || key == "cert" || key == "user_cert" || key == "schema_file" || key == "file" && slices.Contains(keys, "protobuf"):
		return Public
	case key == "imports":
		return Imports
	case key == "path" && path[0] == "sinks":
		return Output
	case key == "key" || key == "user_key" || key == "credentials" || otherPath.MatchString(key) && path[0] != "store":
		return Private
	}
	return 0
}

// namedIn returns the files that a configuration names itself.
func namedIn(tree any) (all []Named) {
	secret.Walk(tree, func(path []string, text string) {
		refs := secret.References(text)
		for _, ref := range refs {
			if name, ok := strings.CutPrefix(ref, "file:"); ok {
				all = append(all, Named{name, Value, strings.Join(path, ".")})
			}
		}
		if use := useOf(path, text); use != 0 && refs == nil {
			all = append(all, Named{strings.ReplaceAll(text, "$${", "${"), use, strings.Join(path, ".")})
		}
	})
	return all
}

// templatesIn returns the template files that a tag table names.
func templatesIn(table string) (all []Named, err error) {
	if !strings.Contains(strings.ToLower(table), "template") {
		return nil, nil
	}
	t, err := mapping.ParseTable(table)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for row := range t.Rows {
		if name := strings.TrimSpace(t.Get(row, "template")); strings.ContainsAny(name, "./") && !seen[name] {
			seen[name] = true
			all = append(all, Named{name, Text, "template"})
		}
	}
	return all, nil
}

// Named returns the files that the draft names, as far as it can be read.
func (d *Draft) Named() []Named {
	tree, _ := d.tree()
	all := slices.Concat(namedIn(tree), d.namedInStatements(), d.namedInMembership(fleet.MembershipFile))
	if name, ok := secret.At(tree, "tags").(string); ok {
		table, _ := d.read(d.folders.locate(name))
		templates, _ := templatesIn(table)
		all = append(all, templates...)
	}
	return all
}
