package ledger

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/taglift/taglift/message"
)

// Manifest lists the stored messages in a record, all of one epoch. Its text
// extends that of a message's ID, which is thus its own manifest:
//
//	urn:taglift:msg:line1:plant:00000000000000ab:7-9,10-12:2/3;5f1c9a02
//
// is messages 7 to 9, and the second of three parts of each of 10 to 12.
type Manifest struct {
	// Layout stands for the settings under which the parts were cut.
	Layout string
	origin message.ID
	spans  []span
}

// span is a part of each of the offsets from first to last; part 0 is the whole.
type span struct {
	first, last uint64
	part, of    int
}

// MaxSpanText bounds what one span adds to a manifest's text.
const MaxSpanText = 56

// Continues reports whether Add would need no new span.
func (m *Manifest) Continues(id message.ID, of int) bool {
	if len(m.spans) == 0 {
		return false
	}
	s := m.spans[len(m.spans)-1]
	return s.last+1 == id.Offset && s.part == id.Part && s.of == of
}

// Add lists a message, or a part of one that has of parts in all.
func (m *Manifest) Add(id message.ID, of int) {
	if m.origin = id; m.Continues(id, of) {
		m.spans[len(m.spans)-1].last++
	} else {
		m.spans = append(m.spans, span{id.Offset, id.Offset, id.Part, of})
	}
}

// String returns the manifest's text, which is empty if it lists nothing.
func (m *Manifest) String() string {
	if len(m.spans) == 0 {
		return ""
	}
	b := fmt.Appendf(nil, "%s%016x", prefix(m.origin), m.origin.Epoch)
	separator, layout := byte(':'), ""
	for _, s := range m.spans {
		b, separator = strconv.AppendUint(append(b, separator), s.first, 10), ','
		if s.last > s.first {
			b = strconv.AppendUint(append(b, '-'), s.last, 10)
		}
		if s.part > 0 {
			b, layout = fmt.Appendf(b, ":%d/%d", s.part, s.of), ";"+m.Layout
		}
	}
	return string(b) + layout
}

func prefix(id message.ID) string {
	return message.Namespace + "msg:" + id.Site + ":" + id.Stream + ":"
}

// parseManifest reads the text of a manifest for the site and stream of origin.
// Any other text lists nothing.
func parseManifest(text string, origin message.ID) Manifest {
	text, ok := strings.CutPrefix(text, prefix(origin))
	if !ok {
		return Manifest{}
	}
	number := func(digits string, base, bits int) uint64 {
		n, err := strconv.ParseUint(digits, base, bits)
		ok = ok && err == nil
		return n
	}
	var m Manifest
	text, m.Layout, _ = strings.Cut(text, ";")
	epoch, text, _ := strings.Cut(text, ":")
	m.origin.Epoch = number(epoch, 16, 64)
	for item := range strings.SplitSeq(text, ",") {
		offsets, parts, isPart := strings.Cut(item, ":")
		first, last, isRange := strings.Cut(offsets, "-")
		if !isRange {
			last = first
		}
		s := span{first: number(first, 10, 63), last: number(last, 10, 63)}
		if isPart {
			part, of, _ := strings.Cut(parts, "/")
			s.part, s.of = int(number(part, 10, 16)), int(number(of, 10, 16))
			ok = ok && s.part >= 1 && s.part <= s.of
		}
		if !ok || s.last < s.first {
			return Manifest{}
		}
		m.spans = append(m.spans, s)
	}
	return m
}
