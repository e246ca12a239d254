package mappings

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/workspace"
)

// Usage counts what the table makes of an equipment type.
type Usage struct {
	Instances int `json:"instances"`
	// Tags includes those of rows that name one signal.
	Tags int `json:"tags"`
}

// CountedType is an equipment type of the draft.
type CountedType struct {
	Name string `json:"name"`
	mapping.Equipment
	Usage
}

// Types are the draft's equipment types, by name.
type Types struct {
	Types []CountedType `json:"types"`
}

func tableAndTypes(d *workspace.Draft) (*mapping.Table, map[string]mapping.Equipment, error) {
	types, errTypes := workspace.Setting[map[string]mapping.Equipment](d, "equipment")
	table, err := d.Table()
	return table, types, cmp.Or(errTypes, err)
}

func usageOf(table *mapping.Table, name string, e mapping.Equipment) (u Usage) {
	for row := range table.Rows {
		if of, _, isOne := strings.Cut(table.Get(row, "equipment"), "/"); of == name && isOne {
			u.Tags++
		} else if of == name && name != "" {
			u.Instances++
		}
	}
	for _, columns := range e.Signals {
		if columns["address"] != "" {
			u.Tags += u.Instances
		}
	}
	return u
}

func (s service) equipment(*api.Request, api.None) (Types, error) {
	out := Types{[]CountedType{}}
	table, types, err := tableAndTypes(s.Workspace.Draft())
	if err != nil {
		return out, err
	}
	for _, name := range firstKeys(types) {
		out.Types = append(out.Types, CountedType{name, types[name], usageOf(table, name, types[name])})
	}
	return out, nil
}

// TypeEdit is an equipment type as it is to be.
type TypeEdit struct {
	Name string `path:"name" json:"-"`
	// Was is the name of the type that this replaces, or empty for a new one.
	Was string `json:"was,omitempty"`
	mapping.Equipment
}

// TypeTrial is a TypeEdit that is not to be made yet.
type TypeTrial struct {
	Name string `json:"name"`
	Was  string `json:"was,omitempty"`
	mapping.Equipment
}

// Expansion is what an equipment type would do.
type Expansion struct {
	Problems []mapping.Problem `json:"problems,omitempty"`
	Usage
	// Samples are the first tags of its first instance.
	Samples []Sample `json:"samples"`
}

func (s service) tryEquipment(_ *api.Request, in TypeTrial) (Expansion, error) {
	d := s.Workspace.Draft()
	table, err := d.Table()
	if err != nil {
		return Expansion{}, err
	}
	m, _ := s.mapping(d)
	name := cmp.Or(in.Was, in.Name)
	out := Expansion{m.TryEquipment(in.Name, in.Equipment), usageOf(table, name, in.Equipment), []Sample{}}
	first := &mapping.Table{Columns: table.Columns}
	for row := 0; row < len(table.Rows) && first.Rows == nil; row++ {
		if table.Get(row, "equipment") == name {
			first.Rows = table.Rows[row : row+1]
		}
	}
	implied := first.Implied(map[string]mapping.Equipment{name: in.Equipment})
	for row := range min(len(implied.Rows), maxSamples) {
		cells := map[string]string{"name": implied.Get(row, "name"), "asset": implied.Get(row, "asset")}
		out.Samples = append(out.Samples, Sample{implied.Get(row, "source"), implied.Get(row, "address"), cells})
	}
	return out, nil
}

func (s service) putEquipment(r *api.Request, in TypeEdit) (api.None, error) {
	r.Detail = in.Name
	m, _ := s.mapping(s.Workspace.Draft())
	if err := refusal(m.TryEquipment(in.Name, in.Equipment)); err != nil {
		return api.None{}, err
	}
	_, err := s.Change(r, func(d *workspace.Draft) error {
		table, types, err := tableAndTypes(d)
		if _, exists := types[in.Name]; exists && in.Was != in.Name {
			return errTaken(in.Name)
		}
		if err == nil {
			err = d.Set(in.Equipment, "equipment", in.Name)
		}
		if err != nil || in.Was == "" || in.Was == in.Name {
			return err
		}
		for row := range table.Rows {
			if text := table.Get(row, "equipment"); strings.HasPrefix(text+"/", in.Was+"/") {
				table.Set(row, "equipment", in.Name+text[len(in.Was):])
			}
		}
		return cmp.Or(d.Set(nil, "equipment", in.Was), d.SetTable(table))
	})
	return api.None{}, err
}

func errTaken(name string) error {
	return api.Errorf(http.StatusConflict, "there is already an equipment type %q; choose another name", name)
}

func errNoType(name string) error {
	return api.Errorf(http.StatusNotFound, "there is no equipment type %q", name)
}

// TypeName names an equipment type.
type TypeName struct {
	Name string `path:"name" json:"-"`
}

func (s service) deleteEquipment(r *api.Request, in TypeName) (api.None, error) {
	r.Detail = in.Name
	_, err := s.Change(r, func(d *workspace.Draft) error {
		table, types, err := tableAndTypes(d)
		e, exists := types[in.Name]
		switch {
		case err != nil:
			return err
		case !exists:
			return errNoType(in.Name)
		case usageOf(table, in.Name, e) != Usage{}:
			return api.Errorf(http.StatusConflict, "rows of the tag table still name %s; delete those first", in.Name)
		case len(types) == 1:
			return d.Set(nil, "equipment")
		}
		return d.Set(nil, "equipment", in.Name)
	})
	return api.None{}, err
}

// Instance is a row that names an equipment type.
type Instance struct {
	Type    string `path:"name" json:"-"`
	Source  string `json:"source"`
	Address string `json:"address"`
	Name    string `json:"name"`
	Asset   string `json:"asset"`
}

func (s service) addInstance(r *api.Request, in Instance) (api.None, error) {
	r.Detail = in.Type + " " + in.Name
	_, problem := s.mapping(s.Workspace.Draft())
	_, err := s.Change(r, func(d *workspace.Draft) error {
		table, types, err := tableAndTypes(d)
		if _, exists := types[in.Type]; err != nil || !exists {
			return cmp.Or(err, errNoType(in.Type))
		}
		row := table.Add()
		for _, c := range [][2]string{{"source", in.Source}, {"address", in.Address}, {"name", in.Name}, {"asset", in.Asset}, {"equipment", in.Type}} {
			table.Set(row, c[0], c[1])
		}
		if err := d.SetTable(table); err != nil || problem != "" {
			return err // Errors that the draft had are not this row's.
		}
		_, err = d.Probe()
		return err
	})
	return api.None{}, err
}
