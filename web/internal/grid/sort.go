package grid

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

// rank is an entry's place in an order: numbers, then texts, then what is empty.
type rank struct {
	number float64
	text   string
	at     int // in the table's order, which settles ties
	entry  *entry
}

func (r rank) isEmpty() bool { return r.text == "" && math.IsInf(r.number, 1) }

func (x *index) sort(entries []*entry, by string, descending bool) {
	ranks := make([]rank, len(entries))
	for i, e := range entries {
		r := rank{number: math.Inf(1), at: i, entry: e}
		switch number, isNumber := e.value.Float(); {
		case !e.heard && (by == "value" || by == "quality" || by == "age"):
		case by == "quality":
			r.number = float64(e.quality)
		case by == "age":
			r.number = -float64(e.received)
		case by == "value" && isNumber:
			r.number = number
		case by == "value":
			r.text = natural(e.value.String())
		default:
			resolved := x.resolve(e)
			text := resolved.text(by)
			if number, err := strconv.ParseFloat(text, 64); err == nil && !math.IsInf(number, 0) {
				r.number = number
			} else {
				r.text = natural(text)
			}
		}
		ranks[i] = r
	}
	slices.SortFunc(ranks, func(a, b rank) int {
		order := cmp.Or(cmp.Compare(a.number, b.number), strings.Compare(a.text, b.text))
		switch {
		case a.isEmpty() && !b.isEmpty():
			return 1
		case b.isEmpty() && !a.isEmpty():
			return -1
		case descending:
			order = -order
		}
		return cmp.Or(order, a.at-b.at)
	})
	for i, r := range ranks {
		entries[i] = r.entry
	}
}

// natural returns text that sorts as people expect, with pump2 before Pump10: each
// whole number is preceded by its length.
func natural(text string) string {
	var b strings.Builder
	for text = strings.ToLower(text); text != ""; {
		n := len(text) - len(strings.TrimLeft(text, "0123456789"))
		if n > 0 {
			number := strings.TrimLeft(text[:n], "0")
			b.WriteByte('0')
			b.WriteByte(byte(min(len(number), math.MaxUint8)))
			b.WriteString(number)
		} else {
			n = 1
			b.WriteByte(text[0])
		}
		text = text[n:]
	}
	return b.String()
}
