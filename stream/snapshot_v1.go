package stream

import (
	"github.com/taglift/taglift/stream/internal/aggregate"
	"github.com/taglift/taglift/stream/internal/timeline"
	"github.com/taglift/taglift/stream/internal/window"
	"github.com/taglift/taglift/tag"
)

// windowV1 is a tumbling window of one tag, in version 1 of the snapshot.
type windowV1 struct {
	Start, Deadline         int64
	Count, Numbers, Singles int64
	Sum, Rounding           float64
	Min, Max                numberV1
	Doubtful                bool
}

type numberV1 struct {
	Kind tag.Kind
	Bits uint64
}

func (n numberV1) value() timeline.Value { return timeline.MakeValue(n.Kind, n.Bits, nil) }

func (e *Engine) restoreV1(s *snapshot) error {
	d, w := e.definition, e.definition.window
	set, isPaned := e.runner.(*timeline.Set[aggregate.Summary, window.State])
	if !isPaned || !set.Independent || set.Shared || w.Size != s.Size || int64(d.lateness) != s.Lateness || d.Time != "event" ||
		w.Zone != "" || w.Offset != 0 || w.Start != timeline.None || w.End != timeline.Never {
		return ErrRedefined
	}
	for i := range s.Tags {
		saved := &s.Tags[i]
		t := e.bind(saved.tag())
		if t == nil {
			continue
		}
		member := timeline.NewMember(t.id)
		member.Previous, member.Watermark, member.LateSince, member.Interrupted = saved.Previous, saved.Watermark, saved.LateSince, saved.Interrupted
		line := &timeline.Line[aggregate.Summary, window.State]{
			Floor: timeline.Minus(saved.Watermark, s.Lateness), Timer: timeline.Never, Members: []timeline.Member{member}, Held: len(saved.Windows),
		}
		for _, old := range saved.Windows {
			line.Panes = append(line.Panes, timeline.Pane[aggregate.Summary]{
				Start: old.Start, End: old.Start + s.Size, Latest: old.Start, Deadline: old.Deadline, Size: 1, Closed: old.Deadline == timeline.Never,
				Content: aggregate.Summary{
					Seen: max(old.Count, 1), Count: old.Count, Numbers: old.Numbers, Singles: old.Singles, Min: old.Min.value(), Max: old.Max.value(),
					Sum: aggregate.Total{Float: old.Sum, Rounding: old.Rounding, Inexact: true}, Doubtful: old.Doubtful, Basic: true,
				},
			})
		}
		set.Adopt(t.group, line)
	}
	return nil
}
