// Package definitions runs statements that define streams, and keeps the Protobuf
// schemas that they name.
package definitions

import (
	"errors"
	"net/http"
	"strings"

	"github.com/taglift/taglift/internal/catalog"
	"github.com/taglift/taglift/internal/secret"
	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/workspace"
)

// Script is one or more statements.
type Script struct {
	Statements string `json:"statements"`
}

// Results has one for each statement.
type Results struct {
	Results []catalog.Result `json:"results"`
	// Drafted says that files were changed, and wait in the draft to be applied.
	Drafted bool `json:"drafted,omitempty"`
}

// Verdict lists what is wrong with some statements. A problem within them reads
// "statement:LINE: column N: cause".
type Verdict struct {
	Problems []string `json:"problems,omitempty"`
}

// Definitions are the streams that statements define, in the draft or in memory.
type Definitions struct {
	Streams []catalog.Stream `json:"streams"`
}

// ProtoFiles are the draft's Protobuf schemas.
type ProtoFiles struct {
	Schemas []catalog.ProtoFile `json:"schemas"`
}

// Subject names a stream or a schema.
type Subject struct {
	Name string `path:"name" json:"-"`
}

// ProtoText is the content of a .proto file.
type ProtoText struct {
	Subject
	Text string `json:"text"`
}

type service struct{ *api.Env }

// Routes returns the package's part of the API.
func Routes(env *api.Env) []api.Route {
	s := service{env}
	return []api.Route{
		api.JSON("POST /sql", api.Admin, "Run statements: a temporary stream starts at once, and other changes go to the draft", s.run),
		api.JSON("POST /sql/check", api.Admin, "Say what is wrong with statements, and change nothing", s.check).Looking(),
		api.JSON("GET /definitions", api.Viewer, "The streams that statements define", func(*api.Request, api.None) (out Definitions, err error) {
			out.Streams, err = s.catalog(s.Workspace.Draft()).Streams()
			for i := range out.Streams {
				hide(&out.Streams[i])
			}
			return out, failure(s.Workspace.Draft(), err)
		}),
		api.JSON("GET /definitions/{name}", api.Viewer, "Any stream's declared and inferred schema", func(_ *api.Request, in Subject) (*catalog.Stream, error) {
			stream, err := s.catalog(s.Workspace.Draft()).Describe(in.Name)
			hide(stream)
			return stream, failure(s.Workspace.Draft(), err)
		}),
		api.JSON("GET /schemas", api.Viewer, "The Protobuf schemas and their messages", func(*api.Request, api.None) (out ProtoFiles, err error) {
			out.Schemas, err = s.catalog(s.Workspace.Draft()).Schemas()
			return out, failure(s.Workspace.Draft(), err)
		}),
		api.JSON("PUT /schemas/{name}", api.Admin, "Add or replace a Protobuf schema, in the draft", func(r *api.Request, in ProtoText) (out catalog.ProtoFile, err error) {
			_, err = s.Change(r, func(d *workspace.Draft) (err error) {
				out, err = s.catalog(d).SetSchema(in.Name, in.Text)
				return failure(d, err)
			})
			return out, err
		}),
		api.JSON("DELETE /schemas/{name}", api.Admin, "Take a Protobuf schema off the draft's list", func(r *api.Request, in Subject) (out api.None, err error) {
			_, err = s.Change(r, func(d *workspace.Draft) error { return failure(d, s.catalog(d).RemoveSchema(in.Name)) })
			return out, err
		}),
	}
}

func (s service) catalog(d *workspace.Draft) *catalog.Catalog {
	return &catalog.Catalog{Files: d, Gateway: s.Gateway}
}

func (s service) run(r *api.Request, in Script) (out Results, err error) {
	c := s.catalog(s.Workspace.Draft().Fork())
	statements, edits, err := c.Parse(in.Statements)
	if err != nil {
		return out, failure(s.Workspace.Draft(), err)
	}
	for _, statement := range statements {
		r.Detail = strings.TrimSpace(r.Detail + " " + statement.Name)
	}
	run := func(d *workspace.Draft) (err error) {
		c.Files = d
		out.Results, err = c.Run(statements)
		return failure(d, err)
	}
	if out.Drafted = edits; edits {
		_, err = s.Change(r, run)
	} else {
		err = run(s.Workspace.Draft().Fork())
	}
	if err != nil {
		return out, err
	}
	for _, result := range out.Results {
		hide(result.Stream)
		for i := range result.Streams {
			hide(&result.Streams[i])
		}
	}
	return out, failure(s.Workspace.Draft(), c.Commit())
}

func (s service) check(_ *api.Request, in Script) (out Verdict, _ error) {
	c := s.catalog(s.Workspace.Draft().Fork())
	statements, _, err := c.Parse(in.Statements)
	if err == nil {
		_, err = c.Run(statements)
	}
	if err != nil {
		out.Problems = strings.Split(failure(s.Workspace.Draft(), err).Error(), "\n")
	}
	return out, nil
}

// failure keeps secrets out of an error, which may quote a section's values.
func failure(d *workspace.Draft, err error) error {
	if err == nil {
		return nil
	}
	status := http.StatusUnprocessableEntity
	if errors.Is(err, catalog.ErrUnknown) {
		status = http.StatusNotFound
	}
	return api.Errorf(status, "%s", d.Scrubber()(err.Error()))
}

// hide masks what a comment, or a statement that the gateway refuses, may hold.
func hide(s *catalog.Stream) {
	if s == nil {
		return
	}
	s.Statement, s.Datasource = secret.HideStatements(s.Statement), secret.HideStatements(s.Datasource)
	for key, value := range s.Properties {
		s.Properties[key] = secret.HideStatements(value)
	}
}
