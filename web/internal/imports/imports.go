// Package imports brings tag lists into the draft.
package imports

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/mapping/importer"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/workspace"
)

const browseTimeout = 10 * time.Minute

// Upload names a file that is kept in memory for an hour.
type Upload struct {
	ID string `json:"id"`
}

// Reading says how a file is to be read.
type Reading struct {
	Source string `json:"source"`
	// Answers are by the questions' IDs.
	Answers map[string]string `json:"answers,omitempty"`
	// Browse joins the rows by name to what the source's server has below From.
	Browse bool   `json:"browse,omitempty"`
	From   string `json:"from,omitempty"`
}

// Order is an import of an uploaded file.
type Order struct {
	ID string `path:"id" json:"-"`
	Reading
	// Keep has the columns in which tags that are there already stay as they are.
	Keep []string `json:"keep,omitempty"`
	// Remove deletes the source's rows that the file lacks.
	Remove bool `json:"remove,omitempty"`
}

type service struct {
	env     *api.Env
	uploads uploads
}

// Routes returns the package's part of the API.
func Routes(env *api.Env) []api.Route {
	s := &service{env: env}
	return []api.Route{
		api.JSON("POST /imports", api.Admin, "Upload a tag list or a register map", s.upload).Taking("application/octet-stream").Looking(),
		api.JSON("POST /imports/{id}/preview", api.Admin, "What an import asks, or else what it would do", s.preview).Looking(),
		api.JSON("POST /imports/{id}/accept", api.Admin, "Put an import's tags into the draft", s.accept),
	}
}

func (s *service) upload(r *api.Request, _ api.None) (Upload, error) {
	data, err := io.ReadAll(io.LimitReader(r.Body, importer.MaxFileSize+1))
	if len(data) > importer.MaxFileSize {
		err = api.Errorf(http.StatusRequestEntityTooLarge, "the file is larger than the limit of %d MiB", importer.MaxFileSize>>20)
	}
	if err != nil {
		return Upload{}, err
	}
	return Upload{s.uploads.add(data)}, nil
}

func (s *service) read(ctx context.Context, o Order) (*importer.Result, error) {
	protocol, err := s.env.Workspace.Draft().Get("sources", o.Source, "type")
	if err != nil {
		return nil, err
	} else if defined, ok := s.env.Workspace.Draft().SourceTypes()[o.Source]; ok && protocol == nil {
		protocol = defined
	} else if protocol == nil {
		return nil, fmt.Errorf("there is no source %q", o.Source)
	}
	return s.uploads.result(o.ID, o.Reading, func(data []byte) (*importer.Result, error) {
		options := importer.Options{Source: o.Source, Protocol: fmt.Sprint(protocol), Answers: o.Answers}
		if o.Browse {
			options.Browse = func() ([]tag.Reading, error) { return s.browse(ctx, o.Reading) }
		}
		return importer.Import(bytes.NewReader(data), options)
	})
}

func (s *service) browse(ctx context.Context, how Reading) (nodes []tag.Reading, err error) {
	plan, err := s.env.Workspace.Draft().Probe()
	if err != nil {
		return nil, fmt.Errorf("the draft must be mended before a server can be browsed:\n%w", err)
	}
	browser, ok := plan.Source(how.Source).(southbound.Browser)
	if !ok {
		return nil, fmt.Errorf("the source %s has no server to browse", how.Source)
	}
	ctx, cancel := context.WithTimeout(ctx, browseTimeout)
	defer cancel()
	if err := browser.Browse(ctx, how.From, func(f southbound.Found) { nodes = append(nodes, f.Reading) }); err != nil {
		return nil, fmt.Errorf("the server of %s cannot be browsed; test it under Connections: %w", how.Source, err)
	}
	return nodes, nil
}

// merge returns a copy of the draft's table with the result in it.
func merge(d *workspace.Draft, result *importer.Result, o Order) (*mapping.Table, []importer.Change, error) {
	table, err := d.Table()
	if err != nil {
		return nil, nil, fmt.Errorf("the tag table cannot be read: %w", err)
	}
	how := importer.Merging{Keep: o.Keep, Remove: o.Remove}
	if plan, err := d.Plan(); err == nil {
		how.Mapping = plan.Mapping
	} else if slices.Contains(table.Columns, "equipment") {
		return nil, nil, fmt.Errorf("the draft must be mended before its equipment can be compared:\n%w", err)
	}
	return table, result.Merge(table, how), nil
}

func (s *service) accept(r *api.Request, o Order) (difference Difference, err error) {
	result, err := s.read(r.Context(), o)
	if err != nil {
		return difference, err
	}
	if len(result.Questions) > 0 {
		return difference, fmt.Errorf("%s is not answered: %s", result.Questions[0].ID, result.Questions[0].Text)
	}
	_, err = s.env.Change(r, func(d *workspace.Draft) error {
		table, changes, err := merge(d.Fork(), result, o) // A draft that was checked is not to be edited.
		if difference = differenceOf(changes); err != nil {
			return err
		}
		return save(d, table)
	})
	r.Detail = fmt.Sprintf("%d rows for %s", len(result.Entries), o.Source)
	return difference, err
}

// save puts a table into the draft, with what its equipment types can take over.
func save(d *workspace.Draft, table *mapping.Table) error {
	types, err := workspace.Setting[map[string]mapping.Equipment](d, "equipment")
	if err != nil {
		return err
	}
	if len(types) > 0 {
		for _, name := range table.Absorb(types) {
			if err := d.Set(types[name].Signals, "equipment", name, "signals"); err != nil {
				return err
			}
		}
	}
	return d.SetTable(table)
}
