package textfile

import (
	"bytes"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

// EncodeLike returns text, as Read gives it, in the encoding and with the line
// ends of a file's earlier content. Text that does not fit that encoding becomes
// UTF-8 with a byte order mark, which spreadsheets also recognise.
func EncodeLike(earlier []byte, text string) []byte {
	const mark = "\uFEFF"
	enc := encodingOf(earlier)
	if enc != nil {
		earlier, _ = enc.NewDecoder().Bytes(earlier) // These decoders replace what they cannot read.
	}
	if 2*bytes.Count(earlier, []byte("\r\n")) > bytes.Count(earlier, []byte("\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if enc != nil {
		data, err := enc.NewEncoder().Bytes([]byte(text))
		if err == nil && (enc != charmap.Windows1252 || encodingOf(data) == enc || string(data) == text) {
			return data
		}
	}
	if enc != nil || bytes.HasPrefix(earlier, []byte(mark)) {
		text = mark + text
	}
	return []byte(text)
}
