// Package catalog carries out statements: it lists and describes the streams that
// they define, and edits the files that hold them.
package catalog

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/ddl"
	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/pipeline"
)

// defaultFile takes the first definition of a configuration that names no file.
const defaultFile = "streams.sql"

// Files are a gateway's files, with changes that are not saved yet. They are
// named as in the configuration.
type Files interface {
	// Loader reads them with the changes.
	Loader() pipeline.Loader
	Write(name, text string) error
	// Set changes a part of the configuration; see config.Set.
	Set(value any, path ...string) error
	// Probe checks them in full.
	Probe() (*pipeline.Plan, error)
	// Admit says why a temporary stream, which is in no file, is not allowed.
	Admit(*ddl.Statement) error
}

// Catalog is the definitions in some files, and those in a gateway's memory.
type Catalog struct {
	Files   Files
	Gateway *pipeline.Gateway // nil if it is not running

	// What Run has done, and Commit has yet to.
	dropped []string
	added   []*ddl.Statement
	written map[string]*ddl.Statement // to the files, by name
}

// Result is what one statement gives: one of these.
type Result struct {
	Message string      `json:"message,omitempty"`
	Streams []Stream    `json:"streams,omitzero"`
	Stream  *Stream     `json:"stream,omitempty"`
	Schemas []ProtoFile `json:"schemas,omitzero"`
	// Warnings are about all the statements, and come with the last one's result.
	Warnings []string `json:"warnings,omitempty"`
}

// entry is a definition, and the text of its file.
type entry struct {
	config.Definition
	text string
}

// config overlooks mistakes, which a statement may be about to mend.
func (c *Catalog) config() (*config.Config, error) {
	var report config.Report
	loader := c.Files.Loader()
	if loaded := loader.Overlay.Load(loader.Path, &report); loaded != nil {
		return loaded, nil
	}
	return nil, report.Err()
}

func (c *Catalog) read(loaded *config.Config, file string) (string, []*ddl.Statement, error) {
	path := loaded.Rest.Path(file)
	text, err := c.Files.Loader().Overlay.Read(path, ddl.MaxSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", nil, fmt.Errorf("%s: %w", path, err)
	}
	statements, err := ddl.ParseFile(text)
	return text, statements, placeIn(path, err)
}

// entries returns the definitions in the files, and then those in memory.
func (c *Catalog) entries() (all []entry, err error) {
	loaded, err := c.config()
	if err != nil {
		return nil, err
	}
	for _, file := range loaded.SQL.Files {
		text, statements, err := c.read(loaded, file)
		if err != nil {
			return nil, err
		}
		for _, s := range statements {
			all = append(all, entry{config.Definition{Statement: s, File: file}, text})
		}
	}
	if c.Gateway != nil {
		running := c.Gateway.Plan().Config
		for _, name := range running.StreamNames() {
			if d := running.Sources[name].Definition; d != nil && d.File == "" && !slices.Contains(c.dropped, name) {
				all = append(all, entry{Definition: *d})
			}
		}
	}
	for _, s := range c.added {
		all = append(all, entry{Definition: config.Definition{Statement: s}})
	}
	return all, nil
}

// find returns nil, and the names that there are, for a stream without a definition.
func find(all []entry, name string) (e *entry, names []string) {
	for i := range all {
		if names = append(names, all[i].Name); all[i].Name == name {
			return &all[i], nil
		}
	}
	return nil, names
}

// Parse reads statements, and says whether they may change a file.
func (c *Catalog) Parse(text string) (statements []*ddl.Statement, edits bool, err error) {
	if statements, err = ddl.Parse(text); err == nil && statements == nil {
		err = errors.New("there is no statement; try SHOW STREAMS")
	}
	all, _ := c.entries() // Run says what is wrong.
	edits = slices.ContainsFunc(statements, func(s *ddl.Statement) bool {
		e, _ := find(all, s.Name)
		return s.Verb == ddl.Drop && e != nil && e.File != "" || s.Properties != nil && !s.Temporary()
	})
	return statements, edits, placeIn(config.StatementFile, err)
}

// Run carries out statements on the Files, and checks the outcome. After an
// error the Files are to be discarded; otherwise save them, and call Commit.
// An error in a statement reads "statement:LINE: column N: cause".
func (c *Catalog) Run(statements []*ddl.Statement) ([]Result, error) {
	c.written = map[string]*ddl.Statement{}
	var results []Result
	for _, s := range statements {
		result, err := c.run(s)
		if err != nil {
			return nil, placeIn(config.StatementFile, err)
		}
		results = append(results, result)
	}
	warnings, err := c.check()
	if err != nil {
		return nil, err
	}
	results[len(results)-1].Warnings = slices.DeleteFunc(warnings, func(text string) bool { return !strings.HasPrefix(text, config.StatementFile+":") })
	return results, nil
}

// check loads what the statements have changed.
func (c *Catalog) check() (warnings []string, err error) {
	if len(c.written) > 0 {
		plan, err := c.Files.Probe()
		if err != nil {
			return nil, errors.New(strings.Join(c.relocate(strings.Split(err.Error(), "\n")), "\n"))
		}
		warnings = c.relocate(plan.Warnings)
	}
	if len(c.added) > 0 {
		plan, err := c.Gateway.Plan().WithTemporary(c.dropped, c.added)
		if err != nil {
			return nil, err
		}
		warnings = append(warnings, plan.Warnings...)
	}
	return warnings, nil
}

// Commit starts and stops the temporary streams.
func (c *Catalog) Commit() error {
	if len(c.dropped)+len(c.added) == 0 {
		return nil
	}
	return c.Gateway.ChangeTemporary(c.dropped, c.added)
}

func (c *Catalog) run(s *ddl.Statement) (result Result, err error) {
	all, err := c.entries()
	if err != nil {
		return result, err
	}
	switch old, names := find(all, s.Name); {
	case s.Verb == ddl.ShowStreams:
		result.Streams, err = c.Streams()
	case s.Verb == ddl.ShowSchemas:
		result.Schemas, err = c.Schemas()
	case s.Verb == ddl.Describe:
		if result.Stream, err = c.Describe(s.Name); errors.Is(err, ErrUnknown) {
			err = s.NameAt.Errorf("%v", err)
		}
	case s.Lenient && s.Verb == ddl.Create && old != nil:
		result.Message = fmt.Sprintf("There is already a stream %s.", s.Name)
	case s.Lenient && s.Verb == ddl.Drop && old == nil:
		result.Message = fmt.Sprintf("There is no stream %s.", s.Name)
	case old == nil && (s.Verb == ddl.Drop || s.Verb == ddl.Replace):
		err = s.NameAt.Errorf("no statement defines a stream %q%s", s.Name, suggest.Hint(s.Name, names))
	case old == nil:
		result.Message, err = c.create(s)
	case s.Verb == ddl.Create:
		err = s.NameAt.Errorf("there is already a stream %s; change it with REPLACE STREAM", s.Name)
	case s.Verb == ddl.Drop:
		result.Message, err = fmt.Sprintf("Dropped the stream %s.", s.Name), c.drop(old)
	default:
		result.Message, err = fmt.Sprintf("Replaced the stream %s in %s.", s.Name, old.File), c.replace(old, s)
	}
	return result, err
}

func (c *Catalog) create(s *ddl.Statement) (string, error) {
	if s.Temporary() {
		if c.Gateway == nil {
			return "", s.Properties["TEMP"].At.Errorf("a temporary stream lives in a running gateway, and none is running")
		}
		c.added = append(c.added, s)
		return fmt.Sprintf("Created the temporary stream %s.", s.Name), c.Files.Admit(s)
	}
	loaded, err := c.config()
	if err != nil {
		return "", err
	}
	file := defaultFile
	if len(loaded.SQL.Files) > 0 {
		file = loaded.SQL.Files[0]
	} else if err := c.Files.Set([]any{file}, "sql", "files"); err != nil {
		return "", err
	}
	text, held, err := c.read(loaded, file)
	if err != nil {
		return "", err
	}
	c.written[s.Name] = s
	return fmt.Sprintf("Created the stream %s in %s.", s.Name, file), c.Files.Write(file, ddl.Append(text, held, s))
}

func (c *Catalog) replace(old *entry, s *ddl.Statement) error {
	was, version := old.Get("VERSION"), s.Properties["VERSION"]
	switch {
	case old.Temporary() || s.Temporary():
		return s.NameAt.Errorf("a temporary stream can neither be replaced nor replace one; drop %s, and create it anew", s.Name)
	case was != "" && version.Value == "":
		return s.NameAt.Errorf("%s has the VERSION %q, so its replacement needs a greater one", s.Name, was)
	case was != "" && version.Value <= was:
		return version.At.Errorf("VERSION must be greater than the present %q, compared character by character", was)
	}
	c.written[s.Name] = s
	return c.Files.Write(old.File, ddl.Substitute(old.text, old.Statement, s))
}

func (c *Catalog) drop(old *entry) error {
	if old.File != "" {
		c.written[old.Name] = nil
		return c.Files.Write(old.File, ddl.Remove(old.text, old.Statement))
	}
	if i := slices.Index(c.added, old.Statement); i >= 0 {
		c.added = slices.Delete(c.added, i, i+1)
	} else {
		c.dropped = append(c.dropped, old.Name)
	}
	return nil
}
