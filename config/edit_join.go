package config

import (
	"slices"
	"strings"
)

// gap returns what stands before an entry, or for the one after the last, before
// the closing bracket.
func (e *editor) gap(v *span, i int) string {
	from, to := v.start, v.end-1
	if i > 0 {
		from = v.entries[i-1].to
	} else if v.flow {
		from++
	}
	if i < len(v.entries) {
		to = v.entries[i].start
	}
	return e.text[from:max(from, to)]
}

// commentLines returns a gap without its last line, if it holds a comment.
func commentLines(gap string) string {
	if !strings.Contains(gap, "#") {
		return ""
	}
	return gap[:max(strings.LastIndexByte(gap, '\n'), 0)]
}

// join returns the text in place of v.from to v.to. An entry takes the comments
// above it along when it moves, and leaves them behind when it goes.
func (e *editor) join(v *span, pieces []piece) string {
	before, after := e.text[v.from:v.start], e.text[v.end:v.to]
	if v.flow {
		return before + e.text[v.start:v.start+1] + e.joinFlow(v, pieces) + e.text[v.end-1:v.end] + after
	}
	leads := make([]string, len(v.entries))
	for _, p := range pieces {
		if p.index >= 0 {
			if leads[p.index] = e.gap(v, p.index); leads[p.index] == "" {
				leads[p.index] = newLine(v.column)
			}
		}
	}
	left := ""
	for i, lead := range leads {
		if lead == "" {
			left += commentLines(e.gap(v, i))
		} else {
			leads[i], left = left+lead, ""
		}
	}
	var b strings.Builder
	for _, p := range pieces {
		if p.index >= 0 {
			b.WriteString(leads[p.index])
		} else {
			b.WriteString(newLine(v.column))
		}
		b.WriteString(p.text)
	}
	body := b.String() + left
	if e.gap(v, 0) == "" { // The first entry shares a line with a dash.
		if trimmed := strings.TrimLeft(body, "\n "); !strings.HasPrefix(trimmed, "#") {
			return before + trimmed + after
		}
		before = strings.TrimRight(before, " ")
	}
	return before + body + after
}

// flowGap is a gap within brackets, without its comma: the end of the line of
// the entry before, and what leads to the next.
type flowGap struct {
	trail, lead string
	comma       bool
}

func splitGap(gap string) (g flowGap) {
	if at := (scanner{gap}).skip(0); at < len(gap) && gap[at] == ',' {
		gap, g.comma = gap[:at]+gap[at+1:], true
	}
	at := max(strings.IndexByte(gap, '\n'), 0)
	g.trail, g.lead = gap[:at], gap[at:]
	return g
}

func (e *editor) joinFlow(v *span, pieces []piece) string {
	var b strings.Builder
	n := len(v.entries)
	inPlace := len(pieces) == n
	for i, p := range pieces {
		inPlace = inPlace && p.index == i
	}
	if inPlace {
		for i, p := range pieces {
			b.WriteString(e.gap(v, i) + p.text)
		}
		return b.String() + e.gap(v, n)
	}
	gaps := make([]flowGap, n+1)
	for i := range gaps {
		gaps[i] = splitGap(e.gap(v, i))
	}
	broken, usual := newLine(e.column(v.entries[n-1].start)), " "
	if strings.Contains(gaps[n-1].lead, "\n") {
		usual = broken
	}
	trail := gaps[0].trail
	write := func(lead string) {
		if strings.Contains(trail, "#") && !strings.HasPrefix(lead, "\n") {
			lead = broken
		}
		b.WriteString(trail + lead)
	}
	for i, p := range pieces {
		switch {
		case p.index >= 0 && strings.Contains(gaps[p.index].lead, "#"), p.index > 0 && i > 0:
			write(gaps[p.index].lead)
		case i == 0 && !strings.Contains(gaps[0].lead, "#"):
			write(gaps[0].lead)
		default:
			write(usual)
		}
		if b.WriteString(p.text); i < len(pieces)-1 || gaps[n].comma {
			b.WriteByte(',')
		}
		if trail = ""; p.index >= 0 {
			trail = gaps[p.index+1].trail
		}
	}
	left := ""
	for i := range n {
		if lines := commentLines(gaps[i].lead); lines != "" && !slices.ContainsFunc(pieces, func(p piece) bool { return p.index == i }) {
			left += lines
		}
	}
	if left != "" && !strings.HasPrefix(gaps[n].lead, "\n") {
		left += broken
	}
	write(left + gaps[n].lead)
	return b.String()
}
