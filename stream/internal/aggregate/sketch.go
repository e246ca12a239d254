package aggregate

import (
	"math"
	"slices"
	"sort"
)

// maxBins bounds a Sketch to 16 KiB.
const maxBins = 1024

// Sketch counts how often each number occurs. It is exact up to maxBins distinct
// numbers. Beyond that it drops as few of their last bits as it must, so it is
// the same in whatever order they are added or merged.
type Sketch struct {
	Dropped uint  // bits
	Bins    []Bin // by key
	Count   int64
}

// Bin counts the numbers that are equal but for the dropped bits.
type Bin struct {
	Key   uint64
	Count int64
}

// keyOf returns a number's bits, arranged to sort as numbers do.
func keyOf(x float64) uint64 {
	if x >= 0 {
		return math.Float64bits(x) | 1<<63
	}
	return ^math.Float64bits(x)
}

func numberOf(key uint64) float64 {
	if key>>63 == 1 {
		return math.Float64frombits(key &^ (1 << 63))
	}
	return math.Float64frombits(^key)
}

func (s *Sketch) add(x float64) {
	key := keyOf(x) >> s.Dropped
	i := sort.Search(len(s.Bins), func(i int) bool { return s.Bins[i].Key >= key })
	if i == len(s.Bins) || s.Bins[i].Key != key {
		s.Bins = slices.Insert(s.Bins, i, Bin{Key: key})
	}
	s.Bins[i].Count++
	s.Count++
	s.shrink()
}

func (s *Sketch) shrink() {
	for len(s.Bins) > maxBins {
		coarser := s.Bins[:0]
		for _, b := range s.Bins {
			coarser = appendBin(coarser, b, 1)
		}
		s.Bins, s.Dropped = coarser, s.Dropped+1
	}
}

func appendBin(bins []Bin, b Bin, drop uint) []Bin {
	if b.Key >>= drop; len(bins) > 0 && bins[len(bins)-1].Key == b.Key {
		bins[len(bins)-1].Count += b.Count
		return bins
	}
	return append(bins, b)
}

func (s *Sketch) merge(other *Sketch) {
	dropped := max(s.Dropped, other.Dropped)
	a, b, dropA, dropB := s.Bins, other.Bins, dropped-s.Dropped, dropped-other.Dropped
	bins := make([]Bin, 0, max(len(a), len(b)))
	for len(a)+len(b) > 0 {
		if len(b) == 0 || len(a) > 0 && a[0].Key>>dropA <= b[0].Key>>dropB {
			bins, a = appendBin(bins, a[0], dropA), a[1:]
		} else {
			bins, b = appendBin(bins, b[0], dropB), b[1:]
		}
	}
	s.Bins, s.Dropped, s.Count = bins, dropped, s.Count+other.Count
	s.shrink()
}

// percentile interpolates between the two nearest ranks.
func (s *Sketch) percentile(p float64) float64 {
	rank, fraction := math.Modf(p * float64(s.Count-1) / 100)
	below := s.at(int64(rank))
	if fraction == 0 {
		return below
	}
	return below + (s.at(int64(rank)+1)-below)*fraction
}

// at returns the middle of the bin that holds a rank, counted from 0.
func (s *Sketch) at(rank int64) float64 {
	i := 0
	for ; i < len(s.Bins)-1 && rank >= s.Bins[i].Count; i++ {
		rank -= s.Bins[i].Count
	}
	return numberOf(s.Bins[i].Key<<s.Dropped | 1<<s.Dropped>>1)
}
