package mappings

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/workspace"
)

// Signal is one of an Offer's. A unit or property that ends in "?" is a suggestion.
type Signal struct {
	Name     string `json:"name"`
	Address  string `json:"address,omitempty"`
	Unit     string `json:"unit"`
	Property string `json:"property"`
}

// Offer is an equipment type that could stand for some rows, without changing a tag.
type Offer struct {
	// Name identifies it, and is free for the type.
	Name      string   `json:"name"`
	Instances int      `json:"instances"`
	Examples  []string `json:"examples"`
	Signals   []Signal `json:"signals"`
	// Rows is how many the table would need for these tags.
	Rows int `json:"rows"`
	// Asset is that of the first tag, if it has one.
	Asset string `json:"asset,omitempty"`
}

// Offers are those for the draft's table, the largest first.
type Offers struct {
	Offers []Offer `json:"offers"`
}

// OfSource narrows the search for offers.
type OfSource struct {
	Source string `query:"source" json:"-"`
}

func (s service) offers(_ *api.Request, in OfSource) (Offers, error) {
	out := Offers{[]Offer{}}
	table, types, err := tableAndTypes(s.Workspace.Draft())
	if err != nil {
		return out, err
	}
	for _, o := range table.Offers(in.Source, types) {
		o.Suggest()
		names := o.Instances()
		offer := Offer{Name: o.Name, Instances: len(names), Examples: names[:min(len(names), 3)], Rows: o.Rows(), Asset: o.Asset()}
		for _, name := range o.Signals {
			columns := o.Type.Signals[name]
			offer.Signals = append(offer.Signals, Signal{name, columns["address"], columns["unit"], columns["property"]})
		}
		out.Offers = append(out.Offers, offer)
	}
	return out, nil
}

// Acceptance turns an Offer into an equipment type.
type Acceptance struct {
	OfSource
	Offer string `path:"offer" json:"-"`
	// Name is the type's; by default the offer's.
	Name string `json:"name,omitempty"`
	// Signals gives units and properties. Those that it leaves out stay as the rows have them.
	Signals []Signal `json:"signals,omitempty"`
	// AssetsBelow, unless it is null, makes each instance an asset below this one, or at the top.
	AssetsBelow *string `json:"assets_below,omitempty"`
}

func (s service) acceptOffer(r *api.Request, in Acceptance) (api.None, error) {
	r.Detail = cmp.Or(in.Name, in.Offer)
	m, _ := s.mapping(s.Workspace.Draft())
	_, err := s.Change(r, func(d *workspace.Draft) error {
		table, types, err := tableAndTypes(d)
		if err != nil {
			return err
		}
		offers := table.Offers(in.Source, types)
		at := slices.IndexFunc(offers, func(o *mapping.Offer) bool { return o.Name == in.Offer })
		if at < 0 {
			return api.Errorf(http.StatusNotFound, "the table no longer has the rows of the offer %q", in.Offer)
		}
		o := offers[at]
		o.Name = cmp.Or(in.Name, o.Name)
		if _, exists := types[o.Name]; exists {
			return errTaken(o.Name)
		}
		if err := in.applyTo(o); err != nil {
			return err
		}
		if err := cmp.Or(refusal(m.TryEquipment(o.Name, o.Type)), table.Adopt(o)); err != nil {
			return err
		}
		return cmp.Or(d.Set(o.Type, "equipment", o.Name), d.SetTable(table))
	})
	return api.None{}, err
}

func (in Acceptance) applyTo(o *mapping.Offer) error {
	if in.AssetsBelow != nil {
		o.PlaceAssets(*in.AssetsBelow)
	}
	for _, signal := range in.Signals {
		columns := o.Type.Signals[signal.Name]
		if columns == nil {
			return api.Errorf(http.StatusNotFound, "the offer has no signal %q", signal.Name)
		}
		for column, text := range map[string]string{"unit": signal.Unit, "property": signal.Property} {
			if columns[column] = text; text == "" {
				delete(columns, column)
			}
		}
	}
	return nil
}
