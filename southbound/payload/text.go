package payload

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"
)

// autoFormat is JSON for what starts as JSON does, and else a bare value.
type autoFormat struct{}

func (autoFormat) check(pointer) error { return nil }

func (autoFormat) parse(d *Decoder, payload []byte) error {
	text := trim(payload)
	if len(text) > 0 && (text[0] == '{' || text[0] == '[' || text[0] == '"') {
		return jsonFormat{}.parse(d, payload)
	}
	return textFormat{}.parse(d, payload)
}

// textFormat is one bare value.
type textFormat struct{}

func (textFormat) check(p pointer) error {
	if len(p) > 0 {
		return errors.New("a bare value has no parts, so its address is the topic alone")
	}
	return nil
}

func (textFormat) parse(d *Decoder, payload []byte) error {
	if err := checkText(payload); err != nil {
		return err
	}
	if len(payload) > 0 {
		d.add(kindLoose, span{}, keep(&d.tree, trim(payload)))
	}
	return nil
}

// trim removes what surrounds a text.
func trim(text []byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(text, []byte(byteOrderMark)))
}

func checkText(payload []byte) error {
	for at := 0; at < len(payload); {
		r, size := utf8.DecodeRune(payload[at:])
		if (r == utf8.RuneError && size == 1) || (r < ' ' && r != '\t' && r != '\r' && r != '\n') {
			return fmt.Errorf("byte %d: 0x%02X is not UTF-8 text; if the payload is binary, set format", at, payload[at])
		}
		at += size
	}
	return nil
}
