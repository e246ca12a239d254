package ledger

import (
	"maps"
	"slices"

	"github.com/taglift/taglift/message"
)

// Held is the waiting messages that a broker was found to hold. They get their
// fate only when they are read from the store, since a store that was restored
// has other messages, of another epoch, at the same offsets.
type Held struct {
	Whole []heldRun             `json:"whole,omitempty"`
	Split map[uint64]*heldParts `json:"split,omitempty"` // by offset, until all parts are there
}

type heldRun struct {
	Epoch uint64 `json:"epoch"`
	From  uint64 `json:"from"`
	To    uint64 `json:"to"`
}

type heldParts struct {
	Epoch  uint64 `json:"epoch"`
	Layout string `json:"layout"`
	Of     int    `json:"of"`
	Parts  []int  `json:"parts"`
}

// Found notes what a manifest lists of the site and stream of origin, as far
// as it is waiting and before end.
func (l *Ledger) Found(manifest string, origin message.ID, end uint64) {
	m := parseManifest(manifest, origin)
	for _, s := range m.spans {
		from, _ := l.Gap(s.first)
		to := min(s.last+1, end)
		if s.part == 0 && from < to {
			l.Held.addWhole(heldRun{m.origin.Epoch, from, to})
		}
		for ; s.part > 0 && from < to; from, _ = l.Gap(from + 1) {
			l.Held.addPart(&m, from, s)
		}
	}
}

// Has reports whether the broker holds all of a message.
func (h *Held) Has(id message.ID) bool {
	return slices.ContainsFunc(h.Whole, func(r heldRun) bool {
		return r.Epoch == id.Epoch && r.From <= id.Offset && id.Offset < r.To
	})
}

// Parts returns the parts of a message that the broker holds, and the layout
// under which they were cut.
func (h *Held) Parts(id message.ID) (parts []int, layout string) {
	if p := h.Split[id.Offset]; p != nil && p.Epoch == id.Epoch {
		return p.Parts, p.Layout
	}
	return nil, ""
}

func (h *Held) addWhole(run heldRun) {
	h.Whole = slices.DeleteFunc(h.Whole, func(r heldRun) bool {
		touches := r.Epoch == run.Epoch && r.From <= run.To && run.From <= r.To
		if touches {
			run.From, run.To = min(run.From, r.From), max(run.To, r.To)
		}
		return touches
	})
	h.Whole = append(h.Whole, run)
}

func (h *Held) addPart(m *Manifest, offset uint64, s span) {
	p := h.Split[offset]
	if p == nil || p.Epoch != m.origin.Epoch || p.Layout != m.Layout || p.Of != s.of {
		p = &heldParts{Epoch: m.origin.Epoch, Layout: m.Layout, Of: s.of}
		if h.Split == nil {
			h.Split = map[uint64]*heldParts{}
		}
		h.Split[offset] = p
	}
	if !slices.Contains(p.Parts, s.part) {
		p.Parts = append(p.Parts, s.part)
	}
	if len(p.Parts) == p.Of {
		delete(h.Split, offset)
		h.addWhole(heldRun{p.Epoch, offset, offset + 1})
	}
}

// prune forgets what no longer waits.
func (h *Held) prune(l *Ledger) {
	settled := func(from, to uint64) bool {
		waiting, _ := l.Gap(from)
		return waiting >= to
	}
	h.Whole = slices.DeleteFunc(h.Whole, func(r heldRun) bool { return settled(r.From, r.To) })
	maps.DeleteFunc(h.Split, func(offset uint64, _ *heldParts) bool { return settled(offset, offset+1) })
	if len(h.Whole)+len(h.Split) == 0 {
		*h = Held{}
	}
}
