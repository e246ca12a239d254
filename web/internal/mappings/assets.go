package mappings

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/workspace"
)

// maxListed bounds the assets, the properties and the units of an answer.
const maxListed = 20_000

// Asset is a node of the asset tree.
type Asset struct {
	Path string `json:"path"`
	// IRI marks an asset that is given as one, and so stands outside the tree.
	IRI bool `json:"iri,omitempty"`
	// Tags counts its own tags, and Total those below it too.
	Tags  int `json:"tags"`
	Total int `json:"total"`
}

// Assets is what the draft's tags belong to and measure.
type Assets struct {
	Assets []Asset `json:"assets"`
	// Unplaced counts the tags without an asset, and Omitted the assets beyond the limit.
	Unplaced   int      `json:"unplaced"`
	Omitted    int      `json:"omitted"`
	Properties []string `json:"properties"`
	Units      []string `json:"units"`
	// Problem has the draft's first errors. The rest is then of the running gateway.
	Problem string `json:"problem,omitempty"`
}

func (s service) assets(*api.Request, api.None) (out Assets, err error) {
	m, problem := s.mapping(s.Workspace.Draft())
	assets, properties, units := map[string]Asset{}, map[string]bool{}, map[string]bool{}
	note := func(seen map[string]bool, c mapping.Cell) {
		if c.Text != "" && !c.Suggested {
			seen[c.Text] = true
		}
	}
	for t := range s.tags(m) {
		d := m.Define(t)
		note(properties, d.Cell("property"))
		note(units, d.Cell("unit"))
		path, isIRI := assetOf(t, d)
		if path == "" {
			out.Unplaced++
		}
		for own := 1; path != ""; path, own = path[:max(strings.LastIndex(path, "/"), 0)], 0 {
			if assets[path] = (Asset{path, isIRI, assets[path].Tags + own, assets[path].Total + 1}); isIRI {
				break
			}
		}
	}
	out.Assets, out.Properties, out.Units, out.Problem = []Asset{}, firstKeys(properties), firstKeys(units), problem
	for _, path := range firstKeys(assets) {
		out.Assets = append(out.Assets, assets[path])
	}
	out.Omitted = len(assets) - len(out.Assets)
	return out, nil
}

func firstKeys[V any](m map[string]V) []string {
	return append([]string{}, slices.Sorted(maps.Keys(m))[:min(len(m), maxListed)]...)
}

func assetOf(t mapping.Tag, d mapping.Definition) (path string, isIRI bool) {
	c := d.Cell("asset")
	if c.IRI {
		return c.Text, true
	}
	if c.Text == "" && t.Meta != nil {
		c.Text = t.Meta.Asset
	}
	return mapping.AssetPath(c.Text), false
}

// Move gives an asset another path. Onto one that exists, it merges the two.
type Move struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Moved says what a Move did.
type Moved struct {
	Tags int `json:"tags"`
	// Rows counts those that were added, for tags whose asset a device or a pattern gave.
	Rows int `json:"rows"`
}

// of returns the new path of an asset, and whether it moves.
func (m Move) of(path string) (string, bool) {
	rest, ok := strings.CutPrefix(mapping.AssetPath(path)+"/", m.From+"/")
	if !ok {
		return path, false
	}
	return strings.TrimSuffix(m.To+"/"+rest, "/"), true
}

func (s service) moveAsset(r *api.Request, move Move) (moved Moved, err error) {
	move = Move{mapping.AssetPath(move.From), mapping.AssetPath(move.To)}
	if first, _, _ := strings.Cut(move.To, "/"); move.From == "" || move.To == "" || strings.ContainsAny(first, ":<") || strings.ContainsAny(move.To, "{}") {
		return moved, errors.New(`an asset needs a path such as line1/oven1, without braces, and without ":" or "<" in its first part`)
	}
	r.Detail = move.From + " to " + move.To
	_, err = s.Change(r, func(d *workspace.Draft) error {
		before, err := d.Probe()
		if err != nil {
			return fmt.Errorf("mend the draft first: %w", err)
		}
		moved, err = s.move(d, before.Mapping, move)
		return err
	})
	return moved, err
}

// move rewrites the asset wherever it is written out, and then gives a row to each
// tag that this has not brought to its place.
func (s service) move(d *workspace.Draft, before *mapping.Mapping, move Move) (moved Moved, err error) {
	table, types, err := tableAndTypes(d)
	if err != nil {
		return moved, err
	}
	rows := map[[3]string]int{}
	for row := range table.Rows {
		if path, ok := move.of(table.Get(row, "asset")); ok {
			table.Set(row, "asset", path)
		}
		if _, isInstance := types[table.Get(row, "equipment")]; !isInstance {
			rows[[3]string{table.Get(row, "source"), table.Get(row, "address"), table.Get(row, "member")}] = row
		}
	}
	if err := errors.Join(moveInSettings(d, types, move), d.SetTable(table)); err != nil {
		return moved, err
	}
	plan, err := d.Probe()
	if err != nil {
		return moved, err
	}
	for t := range s.tags(before) {
		was, isIRI := assetOf(t, before.Define(t))
		want, moves := move.of(was)
		if isIRI || !moves {
			continue
		}
		moved.Tags++
		now := plan.Mapping.Define(t)
		if path, _ := assetOf(t, now); path == want {
			continue
		}
		row, hasRow := rows[[3]string{t.Source, t.Address, t.Member}]
		if !hasRow {
			row = addRow(table, now)
			moved.Rows++
		}
		table.Set(row, "asset", want)
	}
	if moved.Tags == 0 {
		return moved, api.Errorf(http.StatusNotFound, "no tag belongs to the asset %q", move.From)
	}
	return moved, d.SetTable(table)
}

// addRow gives a tag a row that leaves it as it is.
func addRow(table *mapping.Table, d mapping.Definition) int {
	row := table.Add()
	table.Set(row, "source", d.Source)
	table.Set(row, "address", d.Address)
	table.Set(row, "member", d.Member)
	if !d.InTable() {
		for c := range d.Cells() { // A member has those of its array.
			if c.From != mapping.FromRule && c.Column != "equipment" {
				table.Set(row, c.Column, c.Text)
			}
		}
		table.Set(row, "name", d.Name)
	}
	return row
}

// moveInSettings rewrites the rules and signals whose asset starts with the one that moves.
func moveInSettings(d *workspace.Draft, types map[string]mapping.Equipment, move Move) error {
	rules, err := workspace.Setting[[]mapping.Rule](d, "rules")
	errs := []error{err}
	rewrite := func(columns map[string]string, keys ...string) {
		if path, ok := move.of(columns["asset"]); ok {
			errs = append(errs, d.Set(path, append(keys, "asset")...))
		}
	}
	for i, rule := range rules {
		rewrite(rule.Set, "rules", strconv.Itoa(i), "set")
	}
	for name, e := range types {
		for signal, columns := range e.Signals {
			rewrite(columns, "equipment", name, "signals", signal)
		}
	}
	return errors.Join(errs...)
}
