package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/bufbuild/protocompile/ast"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/fsutil"
)

// MaxAttachment bounds a certificate, a key or a schema.
const MaxAttachment = 1 << 20

const (
	uploadFolder         = "files"
	attachmentExtensions = ".pem .crt .cer .cert .der .key .creds .nk .jwt .txt .proto"
)

var unsafeInName = regexp.MustCompile(`^\.+|[^\pL\pN._-]+`)

// Upload saves a certificate, a key or a schema in the configuration's folder,
// and returns its name there. It never replaces a file, so nothing changes until
// a configuration that names it is applied.
func (w *Workspace) Upload(name string, data []byte) (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	name = unsafeInName.ReplaceAllString(path.Base(strings.ReplaceAll(name, `\`, "/")), "_")
	if !hasExtension(name, attachmentExtensions) || len(name) > 100 {
		return "", fmt.Errorf("the file's name must have at most 100 characters, and end in one of %s", attachmentExtensions)
	}
	if len(data) == 0 {
		return "", errors.New("the file is empty")
	}
	if _, err := schemaImports(name, data); err != nil {
		return "", err
	}
	for n := 1; ; n++ {
		free := path.Join(uploadFolder, name)
		if ext := path.Ext(free); n > 1 {
			free = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(free, ext), n, ext)
		}
		at, err := w.draft.folders.confine(free)
		if err != nil {
			return "", err
		}
		switch old, err := os.ReadFile(at); {
		case errors.Is(err, fs.ErrNotExist):
			return free, fsutil.WriteFile(at, data, 0o600)
		case err != nil:
			return "", err
		case bytes.Equal(old, data) && !hasExtension(name, ".txt"): // A match would confirm a guessed password.
			return free, nil
		}
	}
}

// schemaImports returns what a .proto file imports. Its compiler would read any
// path, so they must be schemas at or below the file's folder.
func schemaImports(name string, data []byte) (imports []string, err error) {
	if !hasExtension(name, ".proto") {
		return nil, nil
	}
	file, err := parser.Parse(name, bytes.NewReader(data), reporter.NewHandler(nil))
	if err != nil {
		return nil, err
	}
	for _, declaration := range file.Decls {
		if node, ok := declaration.(*ast.ImportNode); ok {
			imported := node.Name.AsString()
			if !filepath.IsLocal(imported) || !hasExtension(imported, ".proto") {
				return nil, fmt.Errorf("%s imports %q, which is not a .proto file at or below its own folder", name, imported)
			}
			imports = append(imports, imported)
		}
	}
	return imports, nil
}

// allowSchema confines a schema and all that it imports, and adds them to seen.
func (f folders) allowSchema(name string, seen map[string]bool, changed config.Overlay) error {
	for queue := []string{name}; len(queue) > 0; queue = queue[1:] {
		if seen[queue[0]] {
			continue
		}
		seen[queue[0]] = true
		at, err := f.confine(queue[0])
		if err != nil {
			return err
		}
		data, _ := os.ReadFile(at) // Loading will say why it cannot be read.
		if text, ok := changed[f.locate(queue[0])]; ok {
			data = []byte(text)
		}
		imports, err := schemaImports(queue[0], data)
		if err != nil {
			return err
		}
		for _, imported := range imports {
			queue = append(queue, filepath.Join(filepath.Dir(name), imported))
		}
	}
	return nil
}
