// Package fleet gives many gateways their configurations from one folder, through a
// NATS server, and tells how they are doing. docs/fleet.md has the files and formats.
package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/fleet/internal/folder"
	"github.com/taglift/taglift/fleet/internal/hub"
	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/pipeline"
)

// Faults are mistakes in a fleet's files, one "FILE:LINE: cause" a line.
type Faults string

func (f Faults) Error() string { return string(f) }

func asFaults(err error) error {
	if err == nil {
		return nil
	}
	return Faults(err.Error())
}

// Folder is a fleet's files, as they are kept in Git.
type Folder struct {
	files    *folder.Folder
	settings *folder.Settings
}

// Open reads a fleet's folder.
func Open(dir string) (*Folder, error) {
	files, err := folder.Open(dir)
	if files == nil {
		return nil, err
	}
	settings, wrong := files.Settings()
	if err := errors.Join(err, wrong); err != nil {
		return nil, asFaults(err)
	}
	return &Folder{files, settings}, nil
}

// Show returns the files that a site gets, by their names.
func (f *Folder) Show(site string) (map[string][]byte, error) {
	if err := f.files.Known(site); err != nil {
		return nil, err
	}
	var report config.Report
	s := f.files.Site(site, &report)
	if err := report.Err(); err != nil {
		return nil, asFaults(err)
	}
	files := map[string][]byte{}
	for name, file := range s.Files {
		files[name] = file.Data
	}
	return files, nil
}

// Checked is a folder in which every site's result is valid.
type Checked struct {
	// Sites are the IDs, in order.
	Sites    []string
	Warnings []string

	folder *Folder
	sites  []*folder.Site
}

// Check loads each site's result as its gateway will. It needs no network and no secret.
func (f *Folder) Check(ctx context.Context, connectors pipeline.Connectors) (*Checked, error) {
	c := &Checked{Sites: f.files.IDs(), folder: f}
	if len(c.Sites) == 0 {
		return nil, fmt.Errorf("the fleet has no site yet; give each a file %s/ID.yaml", folder.SitesDir)
	}
	var faults, warnings findings
	for _, id := range c.Sites {
		var report config.Report
		if s := f.files.Site(id, &report); s != nil {
			if err := errors.Join(s.Check(ctx, connectors, &report), ctx.Err()); err != nil {
				return nil, fmt.Errorf("checking %s: %w", id, err)
			}
			c.sites = append(c.sites, s)
		}
		if err := report.Err(); err != nil {
			faults.add(id, strings.Split(err.Error(), "\n"))
		}
		warnings.add(id, report.Warnings())
	}
	var report config.Report
	folder.CheckBases(c.sites, nil, &report)
	lines := faults.describe(len(c.Sites))
	if err := report.Err(); err != nil {
		lines = append(lines, err.Error())
	}
	if lines != nil {
		return nil, Faults(strings.Join(lines, "\n"))
	}
	c.Warnings = warnings.describe(len(c.Sites))
	return c, nil
}

// findings gathers what is said of each site, so that a mistake in a shared file is said once.
type findings struct {
	lines []string
	sites map[string][]string // by line
}

func (f *findings) add(site string, lines []string) {
	if f.sites == nil {
		f.sites = map[string][]string{}
	}
	for _, line := range lines {
		if f.sites[line] == nil {
			f.lines = append(f.lines, line)
		}
		f.sites[line] = append(f.sites[line], site)
	}
}

// describe names the sites that each line holds for, unless that is all of them.
func (f *findings) describe(all int) (lines []string) {
	for _, line := range f.lines {
		if sites := f.sites[line]; len(sites) < all {
			line += " (for " + some(sites) + ")"
		}
		lines = append(lines, line)
	}
	return lines
}

// some names the first few of a list.
func some(names []string) string {
	const few = 5
	if len(names) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
	}
	return strings.Join(names, ", ")
}

func (f *Folder) connect(ctx context.Context) (*hub.Hub, error) {
	address, err := f.settings.Hub()
	if err != nil {
		return nil, asFaults(err)
	}
	return address.Connect(ctx)
}

// Status returns how each site of the fleet is doing.
func (f *Folder) Status(ctx context.Context) ([]Site, error) {
	h, err := f.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer h.Close()
	return survey(ctx, h)
}

// Retire removes a site from the server, which frees its base. Its box runs on.
func (f *Folder) Retire(ctx context.Context, site string) error {
	h, err := f.connect(ctx)
	if err != nil {
		return err
	}
	defer h.Close()
	sites, err := survey(ctx, h)
	if err != nil {
		return err
	}
	known := map[string]bool{}
	for _, s := range sites {
		known[s.ID] = true
	}
	if !known[site] {
		return fmt.Errorf("the fleet has no site %q%s", site, suggest.Hint(site, slices.Sorted(maps.Keys(known))))
	}
	return h.Retire(ctx, site)
}
