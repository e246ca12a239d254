package central

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/store"
	"github.com/taglift/taglift/tag"
)

// A site sends again from anywhere, cuts its messages anyhow, and restarts.
func TestEachReadingIsTakenOnceHoweverItIsSent(t *testing.T) {
	template := must(message.NewTemplate(nil, []rdf.Triple{{Subject: rdf.Variable("observation"), Predicate: rdf.IRI("urn:v"), Object: rdf.Variable("value")}}, nil))(t)
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		partitions := 1 + random.IntN(3)
		var stored []message.Message
		want := make([][]string, partitions)
		for id := (message.ID{Site: "north", Stream: "plant", Epoch: 1}); id.Offset < 40; id.Offset++ {
			if random.IntN(8) == 0 {
				id.Epoch = random.Uint64()
			}
			m := message.Message{ID: id, Received: int64(id.Offset + 1)}
			for i := range random.IntN(5) {
				s := message.NewSeries(template, message.Tag{Name: fmt.Sprint("oven", random.IntN(9), "/temp")})
				m.Readings = append(m.Readings, message.Reading{Series: s, Index: uint16(i), Value: tag.Int(1), Flags: message.OnReceipt})
				p := partitionOf(&s.Tag, partitions)
				want[p] = append(want[p], m.Observation(i))
			}
			stored = append(stored, m)
		}

		inputs, got := make([]input, partitions), make([][]string, partitions)
		var unpacker store.Unpacker
		for from := 0; from < len(stored); {
			to := min(from+1+random.IntN(6), len(stored))
			var parts []*message.Message
			for _, m := range stored[from:to] {
				first, second := m, m
				if parts = append(parts, &first); len(m.Readings) > 1 && random.IntN(2) == 0 {
					cut := 1 + random.IntN(len(m.Readings)-1)
					first.Readings, second.Readings, parts = m.Readings[:cut], m.Readings[cut:], append(parts, &second)
				}
			}
			packets := packetsIn(encodeRounds(parts, partitions))
			if random.IntN(3) == 0 { // The link is lost.
				packets, to = packets[:random.IntN(len(packets))], max(from-random.IntN(4), 0)
			}
			for i, packet := range packets {
				s := must(inputs[i%partitions].read(nil, packet, &unpacker))(t)
				for _, m := range s.messages {
					for j := range m.Readings {
						got[i%partitions] = append(got[i%partitions], m.Observation(j))
					}
				}
				if s.missed > 0 {
					t.Errorf("seed %d: %d are taken for missed", seed, s.missed)
				}
			}
			from = to
		}
		if !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("seed %d:\n got %v\nwant %v", seed, got, want)
		}
	}
}

func TestPartitionsOfAssetsNeverChange(t *testing.T) {
	var got []int
	for n := 1; n <= 6; n++ {
		got = append(got, partitionOf(&message.Tag{Asset: fmt.Sprint("line1/m", n)}, 8))
	}
	if !slices.Equal(got, []int{7, 5, 3, 1, 7, 4}) {
		t.Errorf("got %v", got)
	}
}

func TestSharesAreEvenAndMostStay(t *testing.T) {
	for _, sites := range []int{3, 40, 1000} {
		var partitions []partitionID
		for n := range sites {
			partitions = append(partitions, partitionID{site: fmt.Sprint("site", n)})
		}
		workers := []string{"a", "b", "c", "d"}
		before, after, load, moved := assign(partitions, workers), assign(partitions, workers[:3]), map[string]int{}, 0
		for _, id := range partitions {
			if load[after[id]]++; before[id] != after[id] && before[id] != "d" {
				moved++
			}
		}
		for _, worker := range workers[:3] {
			if n := load[worker]; n < sites/3 || n > (sites+2)/3 {
				t.Errorf("of %d, the shares are %v", sites, load)
			}
		}
		if sites == 1000 && moved > sites/10 {
			t.Errorf("%d of %d left a worker that is still there", moved, sites)
		}
	}
}
