package stream_test

import (
	"fmt"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/stream"
)

func define(format string, args ...any) *stream.Definition {
	var report config.Report
	text := fmt.Sprintf(format, args...)
	options := config.Parse("gateway.yaml", text, &report)
	if options == nil {
		panic(report.Err())
	}
	d := stream.Define(options)
	if err := report.Err(); err != nil {
		panic(fmt.Sprint(text, ": ", err))
	}
	return d
}

// rig is an engine that appends its results to a list, and keeps the late
// readings apart.
type rig struct {
	*stream.Engine
	results []stream.Result
	late    []message.Reading
}

func newRig(d *stream.Definition) *rig {
	w := new(rig)
	w.Engine = stream.New(d, func(r *stream.Result) {
		kept := *r
		if r.Copy != nil {
			if kept.Copy = new(*r.Copy); r.Copy.Reading != nil {
				kept.Copy.Reading = new(*r.Copy.Reading)
			}
		}
		if r.Copy != nil && r.Copy.Late {
			w.late = append(w.late, *r.Copy.Reading)
		} else {
			w.results = append(w.results, kept)
		}
	})
	return w
}

func (w *rig) Add(results []stream.Result, m *message.Message) []stream.Result {
	w.results = results
	w.Engine.Add(m)
	return w.results
}

func (w *rig) Tick(results []stream.Result, now int64) []stream.Result {
	w.results = results
	w.Engine.Tick(now)
	return w.results
}

func (w *rig) Late() uint64 { return w.Counts().Late }
