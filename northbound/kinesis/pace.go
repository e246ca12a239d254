package kinesis

import "time"

const (
	// What a shard takes in a second.
	shardBytes   = 1_000_000
	shardRecords = 1000
	// turn is how much of a shard's time one call may use. It is more than a
	// round trip, and less than the second over which Kinesis counts.
	turn = 500 * time.Millisecond

	// Throttling means that others write to the shard too. The sink then halves
	// its share of it, and regains a part of the whole in each second of sending.
	leastShare = 1.0 / 16
	regain     = 0.1

	// maxKeys bounds what pace remembers. Forgetting only slows the next call.
	maxKeys = 1 << 16
)

// pace keeps each shard below its limits. It learns a key's shard from the
// answers, which follows resharding and needs no permission to list shards.
type pace struct {
	byKey, byID map[string]*shard
	// rest stands in for the shards of all other keys.
	rest   shard
	pooled bool
}

// shard is the sink's use of a shard, or of a pool of them.
type shard struct {
	count float64 // of shards
	share float64
	due   time.Time // when all that was sent has been paid for
}

func newPace() *pace {
	return &pace{byKey: map[string]*shard{}, byID: map[string]*shard{}, rest: shard{count: 1, share: 1}}
}

// pool treats n shards as one, for a stream that ignores keys. 0 ends that.
func (p *pace) pool(n int) { p.pooled, p.rest.count = n > 0, float64(max(n, 1)) }

func (p *pace) shardOf(key string) *shard {
	if s := p.byKey[key]; s != nil && !p.pooled {
		return s
	}
	return &p.rest
}

// accepted charges a key's record, sent at a time, to the shard that took it.
func (p *pace) accepted(key, id string, at time.Time, size int) {
	if len(p.byKey) >= maxKeys || len(p.byID) >= maxKeys {
		clear(p.byKey)
		clear(p.byID)
	}
	if p.shardOf(key) == &p.rest {
		p.rest.charge(at, size)
	}
	if p.pooled {
		return
	}
	if p.byID[id] == nil {
		p.byID[id] = &shard{count: 1, share: 1}
	}
	p.byKey[key] = p.byID[id]
	p.byKey[key].charge(at, size)
}

// cost is the time that the shard needs for a record of size bytes.
func (s *shard) cost(size int) time.Duration {
	seconds := max(float64(size)/shardBytes, 1.0/shardRecords) / (s.share * s.count)
	return time.Duration(seconds * float64(time.Second))
}

// room is the size of the largest record that costs no more than d.
func (s *shard) room(d time.Duration) int {
	if d < s.cost(0) {
		return 0
	}
	return int(min(d.Seconds()*shardBytes*s.share*s.count, highestLimit))
}

func (s *shard) charge(at time.Time, size int) {
	cost := s.cost(size)
	if s.due.Before(at) {
		s.due = at
	}
	s.due, s.share = s.due.Add(cost), min(s.share+regain*cost.Seconds(), 1)
}

// throttled slows the shard down, and rests it from a time on.
func (s *shard) throttled(at time.Time) {
	s.share = max(s.share/2, leastShare)
	if rested := at.Add(turn / 2); s.due.Before(rested) {
		s.due = rested
	}
}
