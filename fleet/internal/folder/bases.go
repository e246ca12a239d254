package folder

import (
	"maps"
	"slices"
	"strings"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/fleet/internal/hub"
)

// collide reports whether two sites could make the same IRI: if they have one base,
// or if one's base lies where the other names its sensors, assets or observations.
func collide(a, b string) bool {
	if a, b = strings.ToLower(a), strings.ToLower(b); len(a) > len(b) { // as a host's name has no case
		a, b = b, a
	}
	rest, nested := strings.CutPrefix(b, a)
	first, _, _ := strings.Cut(rest, "/")
	return nested && (rest == "" || slices.Contains([]string{"sensor", "asset", "obs", "property", "column"}, first))
}

// CheckBases reports each site whose base collides with that of another in the
// folder, or with the one that another was last published with.
func CheckBases(sites []*Site, published map[string]hub.Listed, report *config.Report) {
	others := slices.Sorted(maps.Keys(published))
	for i, s := range sites {
		at := s.layerOf("site.base")
		line, _ := at.Line("site.base")
		const clash = "site.base: %s (%s) and %s (%s) would give their readings the same names; %s"
		if j := slices.IndexFunc(sites[:i], func(o *Site) bool { return collide(s.Base, o.Base) }); j >= 0 && s.Base != "" {
			report.Errorf(at.path, line, clash, s.ID, s.Base, sites[j].ID, sites[j].Base, "give each site a base of its own")
		} else if j := slices.IndexFunc(others, func(id string) bool { return id != s.ID && collide(s.Base, published[id].Base) }); j >= 0 {
			report.Errorf(at.path, line, clash, s.ID, s.Base, "the published site "+others[j], published[others[j]].Base,
				"give it a base of its own, or first run `gateway fleet retire "+others[j]+"`")
		}
	}
}
