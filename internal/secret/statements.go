package secret

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/taglift/taglift/internal/sensitive"
)

var (
	sqlComment = regexp.MustCompile(`(?m)(?:^|[ \t;])--.*|(?s:(?:^|\s)/\*.*?\*/)`)
	jsonKey    = regexp.MustCompile(`"([\w-]+)\\?"\s*:\s*`)
	blanked    = regexp.MustCompile(`\x00+`) // A text file has no such byte.
)

// HideFile masks any file but the configuration. Of those, only a .sql file may have secrets.
func HideFile(name, text string) string {
	if strings.EqualFold(filepath.Ext(name), ".sql") {
		return HideStatements(text)
	}
	return text
}

// HideStatements masks statements. Valid ones have secrets only in their comments,
// but those that the gateway has refused may have them in EXTRA.
func HideStatements(text string) string {
	var b strings.Builder
	for _, m := range jsonKey.FindAllStringSubmatchIndex(text, -1) {
		if done := b.Len(); m[0] >= done && sensitive.IsSecret(text[m[2]:m[3]]) {
			line, _, _ := strings.Cut(text[m[1]:], "\n")
			b.WriteString(text[done:m[1]] + strings.Repeat("\x00", len(line)))
		}
	}
	text = blanked.ReplaceAllString(b.String()+text[b.Len():], Mask)
	text = inQuery.ReplaceAllStringFunc(text, func(pair string) string { return pair[:strings.IndexByte(pair, '=')+1] + Mask })
	return sqlComment.ReplaceAllStringFunc(Scrubber(nil)(text), func(comment string) string {
		body, closed := strings.CutSuffix(comment, "*/")
		if body = assigned.ReplaceAllString(body, "${1}"+Mask); closed {
			return body + "*/"
		}
		return body
	})
}
