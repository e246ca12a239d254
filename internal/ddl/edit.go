package ddl

import "strings"

// Append adds a definition to a file's text, which holds the given statements.
func Append(text string, held []*Statement, s *Statement) string {
	if len(held) > 0 && held[len(held)-1].open {
		to := held[len(held)-1].to
		text = text[:to] + ";" + text[to:]
	}
	if text = strings.TrimRight(text, " \t\n"); text != "" {
		text += "\n\n"
	}
	return text + s.Text() + "\n"
}

// Substitute puts a definition in the place of one of a text's statements.
func Substitute(text string, old, s *Statement) string {
	return text[:old.At.offset] + s.Text() + text[old.to:]
}

// Remove takes one of a text's statements out, with its line if it had that to itself.
func Remove(text string, old *Statement) string {
	before, after := strings.TrimRight(text[:old.At.offset], " \t"), strings.TrimLeft(text[old.to:], " \t")
	if before == "" || strings.HasSuffix(before, "\n") {
		after = strings.TrimPrefix(after, "\n")
	}
	if before == "" || strings.HasSuffix(before, "\n\n") {
		if after = strings.TrimLeft(after, "\n"); after == "" {
			before = strings.TrimSuffix(before, "\n")
		}
	}
	return before + after
}
