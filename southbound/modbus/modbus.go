// Package modbus polls Modbus devices over TCP, over a serial line (RTU), and
// through converters that carry RTU over TCP. It only ever reads.
package modbus

import (
	"context"
	"errors"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/modbus/internal/point"
	"github.com/taglift/taglift/southbound/modbus/internal/poll"
	"github.com/taglift/taglift/southbound/modbus/internal/wire"
)

// Connector returns the connector of type "modbus". Its sources are Browsers and Interpreters.
func Connector() southbound.Connector {
	return southbound.Connector{Type: "modbus", New: func(setup southbound.Setup) southbound.Source {
		return newSource(readOptions(setup.Options), setup.Tags)
	}}
}

type source struct {
	settings
	points []point.Point
	bus    *wire.Bus
	poller *poll.Poller
}

func newSource(set settings, rows []southbound.Tag) *source {
	s := &source{settings: set, points: compile(rows, set.defaults), bus: wire.New(set.link)}
	s.polling.Points, s.polling.Explain = s.points, s.fault
	s.poller = poll.New(s.bus, s.polling)
	return s
}

// compile checks the rows of the tag table, and returns one point for each address.
func compile(rows []southbound.Tag, defaults point.Defaults) (points []point.Point) {
	seen := map[string]point.Point{}
	for _, row := range rows {
		p, errs := defaults.Compile(row)
		for _, err := range errs {
			row.Errorf("%v", err)
		}
		if row.Every != 0 && (row.Every < minEvery || row.Every > maxEvery) {
			row.Errorf("%s: every must be from %v to %v", row.Address, minEvery, maxEvery)
		}
		switch earlier, repeated := seen[row.Address]; {
		case len(errs) > 0:
		case !repeated:
			seen[row.Address], points = p, append(points, p)
		case earlier != p:
			row.Errorf("%s: an earlier row reads this address in another way or at another rate; "+
				"to have both, spell one differently, such as with its unit (%d/%v:%d)", row.Address, p.Unit, p.Table, p.Start)
		}
	}
	return points
}

// Run implements southbound.Source.
func (s *source) Run(ctx context.Context, out *southbound.Output) error {
	defer s.bus.Close()
	s.bus.Count = out.Count
	if len(s.points) == 0 {
		out.Warn("tags", errors.New("the tag table has no rows for this source, and Modbus devices do not list their values; "+
			"look for them with `gateway browse`"))
	}
	return s.fault(s.poller.Run(ctx, out))
}
