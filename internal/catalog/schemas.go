package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/ddl"
	"github.com/taglift/taglift/internal/protofile"
	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/internal/textfile"
)

// schemaFolder takes the schemas that are added, so that they can import each other.
const schemaFolder = "schemas"

var schemaName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

// ProtoFile is a Protobuf schema. A SCHEMAID is its name, a point, and one of its messages.
type ProtoFile struct {
	Name     string   `json:"name"`
	File     string   `json:"file"`
	Messages []string `json:"messages,omitempty"`
	Text     string   `json:"text"`
	// Error says why it cannot be compiled.
	Error string `json:"error,omitempty"`
}

// Schemas lists the Protobuf schemas.
func (c *Catalog) Schemas() ([]ProtoFile, error) {
	loaded, err := c.config()
	if err != nil {
		return nil, err
	}
	all, files := []ProtoFile{}, c.Files.Loader().Overlay
	for i, name := range loaded.SQL.SchemaNames() {
		s := ProtoFile{Name: name, File: loaded.SQL.Schemas[i]}
		s.Text, _ = files.Read(loaded.Rest.Path(s.File), ddl.MaxSize) // Compiling says why it cannot be read.
		if compiled, err := protofile.Compile(loaded.Rest.Path(s.File), nil, files.Read); err != nil {
			s.Error = err.Error()
		} else {
			s.Messages = compiled.Names()
		}
		all = append(all, s)
	}
	return all, nil
}

// SetSchema adds a Protobuf schema to the Files, or replaces it, and checks the outcome.
func (c *Catalog) SetSchema(name, text string) (none ProtoFile, err error) {
	if !schemaName.MatchString(name) {
		return none, fmt.Errorf(`the schema's name %.80q must be 1 to 64 ASCII letters, digits, "-" and "_"`, name)
	}
	if text, err = textfile.Decode([]byte(text), ddl.MaxSize); err != nil {
		return none, err
	}
	loaded, err := c.config()
	if err != nil {
		return none, err
	}
	file := cmp.Or(loaded.SQL.SchemaFile(name), path.Join(schemaFolder, name+".proto"))
	if err := c.Files.Write(file, text); err != nil {
		return none, err
	}
	if loaded.SQL.SchemaFile(name) == "" {
		if err := c.editSchemas(func(files []any) []any { return append(files, file) }); err != nil {
			return none, err
		}
	}
	if _, err := c.Files.Probe(); err != nil {
		return none, err
	}
	all, err := c.Schemas()
	if i := slices.IndexFunc(all, func(s ProtoFile) bool { return s.Name == name }); i >= 0 {
		return all[i], nil
	}
	return none, cmp.Or(err, fs.ErrNotExist)
}

// RemoveSchema takes a schema off the list, leaves its file, and checks the outcome.
func (c *Catalog) RemoveSchema(name string) error {
	loaded, err := c.config()
	if err != nil {
		return err
	}
	i := slices.Index(loaded.SQL.SchemaNames(), name)
	if i < 0 {
		return fmt.Errorf("%w schema %q%s", ErrUnknown, name, suggest.Hint(name, loaded.SQL.SchemaNames()))
	}
	if err := c.editSchemas(func(files []any) []any { return slices.Delete(files, i, i+1) }); err != nil {
		return err
	}
	_, err = c.Files.Probe()
	return err
}

// editSchemas changes the list as it is written, with any ${...} unexpanded.
func (c *Catalog) editSchemas(edit func([]any) []any) error {
	loader := c.Files.Loader()
	text, readErr := loader.Overlay.Read(loader.Path, maxConfig)
	value, err := config.Get(text, "sql", "schemas")
	if err = errors.Join(readErr, err); err != nil {
		return err
	}
	files, isList := value.([]any)
	if !isList && value != nil {
		files = []any{value}
	}
	return c.Files.Set(edit(files), "sql", "schemas")
}
