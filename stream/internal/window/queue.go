package window

import (
	"slices"

	"github.com/taglift/taglift/stream/internal/aggregate"
)

// Queue holds the panes of a sliding window. As two stacks, it merges each pane
// a fixed number of times, however many windows that pane is in.
type Queue struct {
	// Front has the oldest pane last. Each of its summaries includes all the
	// later ones in Front.
	Front []Slot
	// Back has the newest pane last, and Total is the summary of all of it.
	Back  []Slot
	Total aggregate.Summary
	// End is the cell before which the next window ends.
	End int64
}

// Slot is the summary of one cell of the grid.
type Slot struct {
	Index   int64
	Summary aggregate.Summary
}

func (q *Queue) isEmpty() bool { return len(q.Front)+len(q.Back) == 0 }

func (q *Queue) push(index int64, s *aggregate.Summary, f *aggregate.Functions) {
	q.Back = append(q.Back, Slot{index, *s})
	q.Total.Merge(s, f)
}

// evict drops the panes before a cell.
func (q *Queue) evict(before int64, f *aggregate.Functions) {
	for {
		if len(q.Front) == 0 {
			if len(q.Back) == 0 || q.Back[0].Index >= before {
				return
			}
			q.turn(f)
		}
		last := len(q.Front) - 1
		if q.Front[last].Index >= before {
			return
		}
		q.Front[last] = Slot{}
		q.Front = q.Front[:last]
	}
}

func (q *Queue) turn(f *aggregate.Functions) {
	slices.Reverse(q.Back)
	for i := 1; i < len(q.Back); i++ {
		q.Back[i].Summary.Merge(&q.Back[i-1].Summary, f)
	}
	q.Front, q.Back, q.Total = q.Back, q.Front, aggregate.Summary{}
}

// sum returns the summary of all the panes.
func (q *Queue) sum(f *aggregate.Functions) (s aggregate.Summary) {
	if len(q.Front) > 0 {
		s.Merge(&q.Front[len(q.Front)-1].Summary, f)
	}
	s.Merge(&q.Total, f)
	return s
}
