package mapping

import (
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/tag"
)

// Latest is a tag that a source has delivered.
type Latest struct {
	// Series is the tag's as the mapping now stands.
	Series *message.Series
	// Reading is its last, or its Stale mark, with the series that it had then.
	Reading  message.Reading
	Received int64
}

// Latest looks at up to n of the source's tags, from the one with the number from
// on, and reports whether there are more.
func (l *Lifter) Latest(from, n int) (latest []Latest, more bool) {
	rest := l.order[min(from, len(l.order)):]
	for _, t := range rest[:min(len(rest), n)] {
		if t.series == nil || t.heardAt == 0 && t.state != markedStale {
			continue
		}
		r, received := t.last, t.heardAt
		if t.state == markedStale && r.Quality != tag.Stale {
			r, received = staleReading(nil, t.staleAt), t.staleAt
		}
		if l.resolve(t, nil, t.properties); r.Series == nil {
			r.Series = t.series
		}
		if r.Series == t.series {
			t.where.complete(&r, received, nil)
		}
		latest = append(latest, Latest{t.series, r, received})
	}
	return latest, len(rest) > n
}
