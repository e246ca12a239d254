package pipeline

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/stream"
)

// profileBytes is how much of a stream's end a profile starts from.
const profileBytes = 8 << 20

// profiles are brought up to date when they are asked for, so they cost nothing
// while nobody looks.
type profiles struct {
	mu       sync.Mutex
	byStream map[string]*profile
}

type profile struct {
	stream.Profiler
	offset uint64
}

// Profiles returns the running profile of each tag of a stream. They begin with
// the latest stored messages, and begin again if they have fallen behind by more.
func (g *Gateway) Profiles(ctx context.Context, name string) ([]stream.Profile, error) {
	if names := g.now.Load().plan.Config.StreamNames(); !slices.Contains(names, name) {
		return nil, fmt.Errorf("there is no stream %q%s", name, suggest.Hint(name, names))
	}
	g.profiles.mu.Lock()
	defer g.profiles.mu.Unlock()
	if g.profiles.byStream == nil {
		g.profiles.byStream = map[string]*profile{}
	}
	l := g.store.Log(name)
	p := g.profiles.byStream[name]
	if tail := l.Tail(profileBytes); p == nil || p.offset < tail {
		p = &profile{offset: tail}
		g.profiles.byStream[name] = p
	}
	_, steps := g.steps.now()
	for m, err := range l.Messages(p.offset) {
		if err != nil {
			return nil, err
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		p.Add(m, steps)
		p.offset = m.ID.Offset + 1
	}
	return p.Profiles(), nil
}
