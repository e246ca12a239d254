package data

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/web/internal/api"
)

const lettersPerPage = 100

// Letters is a page of dead letters.
type Letters struct {
	Total   int               `json:"total"`
	Letters []pipeline.Letter `json:"letters"`
}

type paging struct {
	Offset int `query:"offset" json:"-"`
}

func (s service) letters(_ *api.Request, in paging) (Letters, error) {
	all, err := s.gateway.Letters(pipeline.Selection{})
	slices.Reverse(all)
	page := all[min(max(in.Offset, 0), len(all)):]
	return Letters{len(all), append([]pipeline.Letter{}, page[:min(len(page), lettersPerPage)]...)}, err
}

type letterNumber struct {
	Number uint64 `path:"number" json:"-"`
}

func (s service) letter(_ *api.Request, in letterNumber) (pipeline.Letter, error) {
	found, err := s.gateway.Letters(pipeline.Selection{Numbers: []uint64{in.Number}, Payloads: true})
	if err != nil {
		return pipeline.Letter{}, api.Errorf(http.StatusNotFound, "%v", err)
	}
	return found[0], nil
}

// Chosen is some dead letters, or all.
type Chosen struct {
	Numbers []uint64 `json:"numbers,omitempty"`
	All     bool     `json:"all,omitempty"`
}

// numbers returns nil for all.
func (c Chosen) numbers(r *api.Request) ([]uint64, error) {
	if c.All == (len(c.Numbers) > 0) {
		return nil, errors.New("give either numbers or all")
	}
	if r.Detail = fmt.Sprintf("%.200s", fmt.Sprint(c.Numbers)); c.All {
		r.Detail = "all"
		return nil, nil
	}
	return c.Numbers, nil
}

// Retried says how a retry went. The dead letters that failed are still kept.
type Retried struct {
	Succeeded int `json:"succeeded"`
	Failed    int `json:"failed"`
	// Failures has the first of those.
	Failures []pipeline.Letter `json:"failures,omitempty"`
}

func (s service) retry(r *api.Request, in Chosen) (out Retried, err error) {
	numbers, err := in.numbers(r)
	if err != nil {
		return out, err
	}
	letters, err := s.gateway.RetryLetters(r.Context(), pipeline.Selection{Numbers: numbers})
	failed := slices.DeleteFunc(slices.Clone(letters), func(l pipeline.Letter) bool { return l.Failure == "" })
	return Retried{len(letters) - len(failed), len(failed), failed[:min(len(failed), lettersPerPage)]}, err
}

func (s service) purge(r *api.Request, in Chosen) (api.None, error) {
	numbers, err := in.numbers(r)
	if err == nil {
		err = s.gateway.PurgeDeadLetters(numbers)
	}
	return api.None{}, err
}
