package streams

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/taglift/taglift/stream"
	"github.com/taglift/taglift/web/internal/api"
)

const defaultProfiles, maxProfiles = 100, 10_000

// ProfileQuery asks for a page of the profiles whose tag or asset contains a text.
type ProfileQuery struct {
	Stream string `path:"stream" json:"-"`
	Text   string `query:"q" json:"-"`
	// Sort is tag (the default), or rate or bad_share with the greatest first.
	Sort   string `query:"sort" json:"-"`
	Offset int    `query:"offset" json:"-"`
	Limit  int    `query:"limit" json:"-"`
}

// Profiles is a page of them.
type Profiles struct {
	Total    int              `json:"total"`
	Profiles []stream.Profile `json:"profiles"`
}

func (s *service) profiles(r *api.Request, q ProfileQuery) (Profiles, error) {
	if q.Offset < 0 || q.Limit < 0 || q.Limit > maxProfiles {
		return Profiles{}, api.Errorf(http.StatusBadRequest, "offset cannot be negative, and limit is from 1 to %d", maxProfiles)
	}
	if _, err := s.Gateway.Log(q.Stream); err != nil {
		return Profiles{}, api.Errorf(http.StatusNotFound, "%v", err)
	}
	all, err := s.Gateway.Profiles(r.Context(), q.Stream)
	if err != nil {
		return Profiles{}, err
	}
	text := strings.ToLower(q.Text)
	all = slices.DeleteFunc(all, func(p stream.Profile) bool { return !strings.Contains(strings.ToLower(p.Tag+"\n"+p.Asset), text) })
	switch q.Sort {
	case "", "tag":
	case "rate":
		slices.SortStableFunc(all, func(a, b stream.Profile) int { return cmp.Compare(b.Rate, a.Rate) })
	case "bad_share":
		slices.SortStableFunc(all, func(a, b stream.Profile) int { return cmp.Compare(b.BadShare, a.BadShare) })
	default:
		return Profiles{}, api.Errorf(http.StatusBadRequest, "sort: the choices are tag, rate and bad_share")
	}
	rest := all[min(q.Offset, len(all)):]
	return Profiles{len(all), append([]stream.Profile{}, rest[:min(cmp.Or(q.Limit, defaultProfiles), len(rest))]...)}, nil
}
