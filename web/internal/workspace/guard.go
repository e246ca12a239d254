package workspace

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/fleet"
	"github.com/taglift/taglift/internal/secret"
)

// The extensions of the files that the API may start to use in each way. They
// keep a key from being shown as a template, or written over by a sink.
const (
	textExtensions   = ".csv .tsv .rq .sparql .ttl .n3 .sql"
	outputExtensions = ".trig .trigs .ttl .nq .nqs .nquads .nt .ntriples .jsonld .ndjson .ndjsonld .jsonl .jelly .log .rdf .rdfm .out .txt"
)

// offeredVariables starts the names of the environment variables that a secret
// may be set to through the API.
const offeredVariables = "TAGLIFT_SECRET_"

var serialPort = regexp.MustCompile(`^rtu:///dev/(tty[A-Za-z][\w.-]*|serial\d|serial/by-(id|path)/[^/]+|pts/\d+|(rs|RS)[\w-]+)$`)

// guard judges what arrives through the API. Whatever is already on disk or in
// the draft passes, as a person wrote it by hand or it was judged before.
type guard struct {
	folders
	trees []any
	named []Named
	files config.Overlay
}

func (d *Draft) guard() guard {
	g := guard{folders: d.folders, files: d.files, named: append(d.OnDisk().namedInStatements(), d.namedInMembership(fleet.MembershipFile)...)}
	for _, from := range []*Draft{d.OnDisk(), d} {
		tree, _ := from.tree() // One that cannot be read vouches for nothing.
		g.trees, g.named = append(g.trees, tree), append(g.named, namedIn(tree)...)
	}
	return g
}

// allow says why a file may not be put to a use.
func (g guard) allow(name string, use Use) error {
	if slices.ContainsFunc(g.named, func(n Named) bool { return n.Use == use && use != Value && n.Name == name }) {
		return nil
	}
	path, err := g.confine(name)
	if err != nil {
		return err
	}
	for _, n := range g.named {
		isSchema := use == Text && n.Use == Public && hasExtension(path, ".proto")
		shown := use == Text && !isSchema || use == Value || use == Output
		if shown && (n.Use != use || use == Value) && realPath(g.locate(n.Name)) == path {
			return fmt.Errorf("%q is in use for %s, and cannot be used for this too", name, n.Key)
		}
	}
	switch use {
	case Text:
		if hasExtension(path, ".proto") {
			return g.allowSchema(name, map[string]bool{}, g.files)
		} else if !hasExtension(path, textExtensions) {
			return fmt.Errorf("%q must end in one of %s .proto", name, textExtensions)
		}
	case Output:
		if !hasExtension(path, outputExtensions) {
			return fmt.Errorf("%q must end in one of %s", name, outputExtensions)
		}
	case Value:
		data, _ := os.ReadFile(path) // Loading will say why it cannot be read.
		if hasExtension(path, ".key .creds .nk .der") || strings.Contains(filepath.Base(path), ".y") || bytes.Contains(data, []byte("-----BEGIN")) {
			return fmt.Errorf("%q is a key or a configuration, which cannot be used as a password", name)
		}
	case Public:
		if hasExtension(path, ".proto") {
			return g.allowSchema(name, map[string]bool{}, g.files)
		}
	}
	return nil
}

// check judges a configuration that is to replace the draft's.
func (g guard) check(tree any) (err error) {
	if dir := secret.At(tree, "store", "dir"); !slices.ContainsFunc(g.trees, func(t any) bool { return reflect.DeepEqual(secret.At(t, "store", "dir"), dir) }) {
		return errors.New("store.dir: the store, which also holds the users, can only be moved by hand while the gateway is stopped")
	}
	secret.Walk(tree, func(path []string, text string) {
		if cause := g.checkValue(tree, path, text); cause != nil {
			err = cmp.Or(err, fmt.Errorf("%s: %w", strings.Join(path, "."), cause))
		}
	})
	return err
}

func (g guard) checkValue(tree any, path []string, text string) error {
	refs, use := secret.References(text), useOf(path, text)
	port := strings.HasPrefix(strings.ToLower(strings.TrimSpace(text)), "rtu:") && path[len(path)-1] == "url"
	switch {
	case refs == nil && use != 0:
		if path[len(path)-1] == "file" && use == Public && !hasExtension(text, ".proto") && !g.knows(tree, path, text) {
			return fmt.Errorf("%q must end in .proto", text)
		}
		// Its text goes to a registry, so it must not be a key or a password.
		if path[len(path)-1] == "schema_file" && !hasExtension(text, ".proto") && !strings.HasSuffix(text, ".schema.json") && !g.knows(tree, path, text) {
			return fmt.Errorf("%q must end in .proto or .schema.json", text)
		}
		return g.allow(strings.ReplaceAll(text, "$${", "${"), use)
	case refs == nil && (!port || serialPort.MatchString(text)), g.knows(tree, path, text):
		return nil
	case refs == nil:
		return fmt.Errorf("only a serial port such as rtu:///dev/ttyUSB0 can be given here; name any other in %s by hand", filepath.Base(g.main))
	}
	for _, ref := range refs {
		name, isFile := strings.CutPrefix(ref, "file:")
		switch {
		case !secret.IsKey(path) || use != 0:
			return fmt.Errorf("${...} can be given here only for a password or a token; for anything else write it in %s by hand", filepath.Base(g.main))
		case isFile:
			if err := g.allow(name, Value); err != nil {
				return err
			}
		case !strings.HasPrefix(name, offeredVariables):
			return fmt.Errorf("${%s} would be sent to a server that it was not meant for; type the secret, use a variable whose name starts with %s, or edit %s by hand",
				name, offeredVariables, filepath.Base(g.main))
		}
	}
	return nil
}

// knows reports whether a value already stands under the same keys, and if it is
// a login, for the same server. Its source or sink may have been renamed.
func (g guard) knows(tree any, path []string, text string) (known bool) {
	role := func(path []string) []string {
		if len(path) > 2 && (path[0] == "sources" || path[0] == "sinks") {
			return append(secret.Keys(path[2:]), path[0])
		}
		return secret.Keys(path)
	}
	for _, earlier := range g.trees {
		secret.Walk(earlier, func(at []string, was string) {
			known = known || was == text && slices.Equal(role(at), role(path)) &&
				(!secret.IsKey(path) && path[len(path)-1] != "username" || secret.Destination(earlier, at) == secret.Destination(tree, path))
		})
	}
	return known
}

// checkTable judges the templates that a tag table names.
func (d *Draft) checkTable(text string) error {
	templates, err := templatesIn(text)
	for _, t := range templates {
		if _, cause := d.textPath(t.Name); cause != nil {
			return fmt.Errorf("the tag table's template %w", cause)
		}
	}
	return err
}

// textPath returns where a file is that the API may show and edit.
func (d *Draft) textPath(name string) (string, error) {
	err := d.guard().allow(name, Text)
	if err != nil && !slices.ContainsFunc(d.OnDisk().Named(), func(n Named) bool { return n.Use == Text && n.Name == name }) {
		return "", err
	}
	return d.folders.locate(name), nil
}

// checkMerged is check for a configuration that has its secrets.
func (g guard) checkMerged(tree any) error {
	var lost []string
	secret.Walk(tree, func(path []string, text string) {
		if secret.IsKey(path) && !g.knows(tree, path, text) {
			lost = append(lost, strings.Join(path, "."))
		}
	})
	return errors.Join(lostError(lost), g.check(tree))
}
