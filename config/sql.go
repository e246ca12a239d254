package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taglift/taglift/internal/ddl"
)

// SQL names the files of CREATE STREAM statements, and has what they refer to.
type SQL struct {
	Files []string `yaml:"files"`
	// Schemas are the .proto files that a SCHEMAID can name.
	Schemas []string `yaml:"schemas"`
	// Conf has the sections that a CONF_KEY can name, by type of source.
	Conf map[string]map[string]struct {
		Options *Section `yaml:",rest"`
	} `yaml:"conf"`
}

// Definition is the statement that a source was translated from.
type Definition struct {
	*ddl.Statement
	// File is as sql.files names it, or "" for a temporary stream that is in none.
	File string
	// Settings are the keys of its section with those of EXTRA, joined by ".",
	// and their values as written. Secrets are left out.
	Settings map[string]string
}

// Temporary reports whether a source's stream is kept in memory only.
func (s Source) Temporary() bool { return s.Definition != nil && s.Definition.Temporary() }

// SchemaFile returns the entry of sql.schemas that has a name, or "".
func (s SQL) SchemaFile(name string) string {
	if i := slices.Index(s.SchemaNames(), name); i >= 0 {
		return s.Schemas[i]
	}
	return ""
}

// SchemaNames returns what a SCHEMAID calls each of the schemas.
func (s SQL) SchemaNames() (names []string) {
	for _, file := range s.Schemas {
		names = append(names, strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)))
	}
	return names
}

// readSQL adds a source for each statement in the files.
func (c *Config) readSQL(files Overlay) {
	names := c.SQL.SchemaNames()
	for i, file := range c.SQL.Schemas {
		if key := fmt.Sprint("sql.schemas.", i); filepath.Ext(file) != ".proto" || !validName.MatchString(names[i]) {
			c.Rest.Errorf(key, `%q must be a .proto file whose name has only ASCII letters, digits, "-" and "_"`, file)
		} else if slices.Index(names, names[i]) < i {
			c.Rest.Errorf(key, "there is already a schema called %s", names[i])
		}
	}
	for i, file := range c.SQL.Files {
		key, path := fmt.Sprint("sql.files.", i), c.Rest.Path(file)
		if !strings.EqualFold(filepath.Ext(file), ".sql") {
			c.Rest.Errorf(key, "%q must end in .sql", file)
			continue
		}
		text, err := files.Read(path, ddl.MaxSize)
		if c.incomplete = c.incomplete || err != nil; errors.Is(err, fs.ErrNotExist) {
			c.Rest.Errorf(key, "there is no file %s; an empty one will do", path)
		} else if err != nil {
			c.Rest.Errorf(key, "cannot read %s: %v", path, err)
		}
		statements, err := ddl.ParseFile(text)
		if placed, ok := errors.AsType[*ddl.Error](err); ok {
			c.Rest.report.Errorf(path, placed.Line, "column %d: %s", placed.Column, placed.Cause)
			c.incomplete = true
		}
		for _, s := range statements {
			c.define(&Definition{Statement: s, File: file}, path, c.Rest.report)
		}
	}
}

// StatementFile is where the errors are placed of a statement that is in no file.
const StatementFile = "statement"

// WithTemporary returns a copy that lacks some temporary streams and has others.
func (c *Config) WithTemporary(drop []string, add []*ddl.Statement, report *Report) *Config {
	next := *c
	next.Sources = maps.Clone(c.Sources)
	for _, name := range drop {
		delete(next.Sources, name)
	}
	for _, s := range add {
		if slices.Contains(next.StreamNames(), s.Name) {
			report.Errorf(StatementFile, s.NameAt.Line, "column %d: there is already a stream %s", s.NameAt.Column, s.Name)
		} else {
			next.define(&Definition{Statement: s}, StatementFile, report)
		}
	}
	return &next
}

func (c *Config) define(d *Definition, path string, report *Report) {
	t := translator{Definition: d, config: c, path: path, report: report}
	_, isDerived := c.Streams[d.Name]
	switch other, taken := c.Sources[d.Name]; {
	case !validName.MatchString(d.Name):
		t.errorf(d.NameAt, `the name %q must be 1 to 64 ASCII letters, digits, "-" and "_"`, d.Name)
	case taken && other.Definition != nil:
		t.errorf(d.NameAt, "the stream %s is already defined on line %d of %s", d.Name, other.Definition.NameAt.Line, other.Definition.File)
	case taken || isDerived || d.Name == DeadLetterStream:
		t.errorf(d.NameAt, "the name %s is already in use, for a source or a stream of the configuration", d.Name)
	default:
		if c.Sources == nil {
			c.Sources = map[string]Source{}
		}
		s := t.source()
		s.check(d.Name)
		c.Sources[d.Name] = s
	}
}
