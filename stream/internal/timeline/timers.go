package timeline

import "container/heap"

// Timers finds the key that is due first. It is told only when a key becomes due
// earlier, and asks when it gets there, so a deadline that moves on with every
// reading costs nothing. It is not saved, as it follows from the deadlines.
type Timers struct {
	queue timerQueue
}

type timer struct {
	at  int64
	key int
}

type timerQueue struct {
	timers []timer
	places []int // by key: its index, plus 1
}

// Wake says that a key may be due as early as a steady time.
func (t *Timers) Wake(key int, at int64) {
	q := &t.queue
	for len(q.places) <= key {
		q.places = append(q.places, 0)
	}
	if i := q.places[key] - 1; i < 0 && at != Never {
		heap.Push(q, timer{at, key})
	} else if i >= 0 && at < q.timers[i].at {
		q.timers[i].at = at
		heap.Fix(q, i)
	}
}

// First returns the key that is due first and when, or Never. If that is after
// limit, it may be too early. Of keys that are due together, the lowest is first.
func (t *Timers) First(limit int64, dueOf func(key int) int64) (key int, at int64) {
	for q := &t.queue; len(q.timers) > 0; {
		first := &q.timers[0]
		if first.at > limit {
			return first.key, first.at
		}
		switch due := dueOf(first.key); {
		case due <= first.at:
			return first.key, due
		case due == Never:
			heap.Pop(q)
		default:
			first.at = due
			heap.Fix(q, 0)
		}
	}
	return 0, Never
}

func (q *timerQueue) Len() int { return len(q.timers) }

func (q *timerQueue) Less(i, j int) bool {
	a, b := q.timers[i], q.timers[j]
	return a.at < b.at || a.at == b.at && a.key < b.key
}

func (q *timerQueue) Swap(i, j int) {
	q.timers[i], q.timers[j] = q.timers[j], q.timers[i]
	q.places[q.timers[i].key], q.places[q.timers[j].key] = i+1, j+1
}

func (q *timerQueue) Push(x any) {
	q.timers = append(q.timers, x.(timer))
	q.places[x.(timer).key] = len(q.timers)
}

func (q *timerQueue) Pop() any {
	last := q.timers[len(q.timers)-1]
	q.timers, q.places[last.key] = q.timers[:len(q.timers)-1], 0
	return nil
}
