package member

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/taglift/taglift/internal/backoff"
	"github.com/taglift/taglift/pipeline"
)

const (
	// connectPatience is how long a part may go on connecting, with no error yet,
	// once the trial's time is up.
	connectPatience = 30 * time.Second
	glance          = 200 * time.Millisecond
	connecting      = "it has not connected"
)

// faults says why each failing part of a gateway fails, by names such as "sink cloud".
type faults map[string]string

func faultsOf(s pipeline.Status) faults {
	f := faults{}
	if s.Store.Blocked != "" {
		f["the store"] = s.Store.Blocked
	}
	for name, source := range s.Sources {
		if !source.Up {
			f["source "+name] = cmp.Or(source.Error, connecting)
		}
	}
	for name, stream := range s.Streams {
		if stream.Error != "" || stream.Failing {
			f["stream "+name] = cmp.Or(stream.Error, stream.LastFault)
		}
	}
	for name, sink := range s.Sinks {
		if !sink.Up || sink.Error != "" {
			f["sink "+name] = cmp.Or(sink.Error, connecting)
		}
	}
	return f
}

func (f faults) String() string {
	var lines []string
	for _, part := range slices.Sorted(maps.Keys(f)) {
		cause, _, _ := strings.Cut(f[part], "; ") // The rest is a remedy.
		lines = append(lines, part+": "+cause)
	}
	return strings.Join(lines, "; ")
}

// settle returns the faults that are not among the known ones, as soon as there
// are none, or else at the deadline.
func settle(ctx context.Context, status func() pipeline.Status, known faults, deadline time.Time) (faults, error) {
	for {
		f := faultsOf(status())
		maps.DeleteFunc(f, func(part, _ string) bool { return known[part] != "" })
		end := deadline
		if slices.Contains(slices.Collect(maps.Values(f)), connecting) {
			end = end.Add(connectPatience)
		}
		if len(f) == 0 || !time.Now().Before(end) {
			return f, ctx.Err()
		}
		if err := backoff.Sleep(ctx, glance); err != nil {
			return nil, err
		}
	}
}
