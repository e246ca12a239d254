package central

import (
	"encoding/binary"
	"hash/fnv"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/store"
	"github.com/taglift/taglift/stream"
)

// A site publishes packets, as store.Pack makes them, and marks, which have no body.
// Either may have these headers.
const (
	// headerThrough is a mark's: all that was received up to these Unix nanoseconds has been sent.
	headerThrough = "Taglift-Through"
	// headerSteps has the steps of the site's clock, as JSON, whenever they may have changed.
	headerSteps = "Taglift-Clock-Steps"
)

// partitionOf is part of the layout, and never changes.
func partitionOf(t *message.Tag, partitions int) int {
	h := fnv.New32a()
	h.Write([]byte(stream.AssetKey(t)))
	return int(uint64(h.Sum32()*0x9E3779B1) * uint64(partitions) >> 32)
}

// encodeRounds returns a record's body: for each run of consecutive messages, a
// packet for each partition, after its length.
func encodeRounds(messages []*message.Message, partitions int) (body []byte) {
	for len(messages) > 0 {
		n := 1
		for first := messages[0].ID; n < len(messages) && messages[n].ID.Epoch == first.Epoch && messages[n].ID.Offset == first.Offset+uint64(n); {
			n++
		}
		for _, share := range split(messages[:n], partitions) {
			packet := store.Pack(share)
			body = append(binary.AppendUvarint(body, uint64(len(packet))), packet...)
		}
		messages = messages[n:]
	}
	return body
}

// packetsIn undoes the joining of encodeRounds.
func packetsIn(body []byte) (packets [][]byte) {
	for len(body) > 0 {
		size, n := binary.Uvarint(body)
		packets, body = append(packets, body[n:][:size]), body[n:][size:]
	}
	return packets
}

// split gives each partition every message, with only its own assets' readings. So
// each sees time pass, and sees if a message is missing. A gap concerns them all,
// and other plain RDF goes to the first.
func split(messages []*message.Message, partitions int) [][]message.Message {
	shares := make([][]message.Message, partitions)
	known := map[*message.Series]int{}
	for i, m := range messages {
		if partitions == 1 {
			shares[0] = append(shares[0], *m)
			continue
		}
		for p := range shares {
			if shares[p] = append(shares[p], message.Message{ID: m.ID, Source: m.Source, Received: m.Received}); p == 0 || m.IsGap() {
				shares[p][i].Quads = m.Quads
			}
		}
		for _, r := range m.Readings {
			p, seen := known[r.Series]
			if !seen {
				p = partitionOf(&r.Series.Tag, partitions)
				known[r.Series] = p
			}
			shares[p][i].Readings = append(shares[p][i].Readings, r)
		}
	}
	return shares
}
