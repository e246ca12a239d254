package mappings

import (
	"maps"
	"slices"
	"strings"

	"github.com/taglift/taglift/web/internal/api"
)

// maxListed bounds the assets, the properties and the units of an answer.
const maxListed = 20_000

// Asset is a node of the asset tree.
type Asset struct {
	Path string `json:"path"`
	// Tags counts its own tags, and Total those below it too.
	Tags  int `json:"tags"`
	Total int `json:"total"`
}

// Assets is what the draft's tags belong to and measure.
type Assets struct {
	Assets     []Asset  `json:"assets"`
	Properties []string `json:"properties"`
	Units      []string `json:"units"`
}

func (s *service) assets(*api.Request, api.None) (Assets, error) {
	out := Assets{Assets: []Asset{}, Properties: []string{}, Units: []string{}}
	plan, err := s.Workspace.Draft().Plan()
	if err != nil {
		return out, err
	}
	assets, properties, units := map[string]Asset{}, map[string]bool{}, map[string]bool{}
	for t := range plan.Mapping.Definitions() {
		for path, own := t.Cell("asset").Text, 1; path != ""; path, own = path[:max(strings.LastIndex(path, "/"), 0)], 0 {
			assets[path] = Asset{path, assets[path].Tags + own, assets[path].Total + 1}
		}
		for column, seen := range map[string]map[string]bool{"property": properties, "unit": units} {
			if c := t.Cell(column); c.Text != "" && !c.Suggested {
				seen[c.Text] = true
			}
		}
	}
	for _, path := range firstKeys(assets) {
		out.Assets = append(out.Assets, assets[path])
	}
	out.Properties, out.Units = append(out.Properties, firstKeys(properties)...), append(out.Units, firstKeys(units)...)
	return out, nil
}

func firstKeys[V any](m map[string]V) []string {
	return slices.Sorted(maps.Keys(m))[:min(len(m), maxListed)]
}
