// Package system tells how the gateway is doing.
package system

import (
	"time"

	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/web/internal/api"
)

// maxProblems keeps a plant-wide fault from swamping the pages.
const maxProblems = 100

// Status is the gateway's, with what the pages need to draw it.
type Status struct {
	pipeline.Status
	Now time.Time `json:"now"`
	// Problems has the first of ProblemCount. The sources' warnings are among
	// them, and are not repeated in Sources.
	Problems     []pipeline.Problem `json:"problems"`
	ProblemCount int                `json:"problem_count"`
	// Troubled counts the warnings of each source.
	Troubled map[string]int `json:"troubled"`
	// Inputs has the sources or streams that feed each stream.
	Inputs map[string][]string `json:"inputs"`
}

// Routes returns the package's part of the API.
func Routes(env *api.Env, logs *Logs) []api.Route {
	return []api.Route{
		api.JSON("GET /status", api.Viewer, "How sources, the store, streams and sinks are doing", func(*api.Request, api.None) (Status, error) {
			return statusOf(env.Gateway), nil
		}),
		api.JSON("GET /logs", api.Viewer, "The latest lines of the log", func(*api.Request, api.None) ([]Line, error) { return logs.Lines(), nil }),
	}
}

func statusOf(g *pipeline.Gateway) Status {
	s := Status{Status: g.Status(), Now: time.Now(), Problems: []pipeline.Problem{}, Troubled: map[string]int{}, Inputs: map[string][]string{}}
	problems := s.Status.Problems()
	s.ProblemCount = len(problems)
	s.Problems = append(s.Problems, problems[:min(len(problems), maxProblems)]...)
	for name, source := range s.Sources {
		s.Troubled[name], source.Warnings = len(source.Warnings), nil
		s.Sources[name] = source
	}
	c := g.Plan().Config
	for name, source := range c.Sources {
		s.Inputs[source.To] = append(s.Inputs[source.To], name)
	}
	for name, stream := range c.Streams {
		s.Inputs[name] = stream.From
		for _, route := range stream.Routes {
			s.Inputs[route] = []string{name}
		}
	}
	return s
}
