package payload

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestTheFastPathsEqualThePlainOnes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		text := fmt.Appendf(nil, "%s%d", []string{"", "-"}[r.IntN(2)], r.Uint64()>>r.IntN(65))
		if r.IntN(4) > 0 {
			text = fmt.Appendf(text, ".%0*d", r.IntN(12), r.Uint64()>>(20+r.IntN(45)))
		}
		want, _ := parseLong(text)
		if got, _ := parseNumber(text); got != want {
			t.Fatalf("%s is %#v, want %#v", text, got, want)
		}

		text = bytes.Repeat([]byte{'0' + byte(r.IntN(10))}, r.IntN(20))
		for range r.IntN(10) {
			text = append(text, byte(r.Uint32()))
		}
		length := func(within func(c byte) bool) (n int) {
			for n < len(text) && within(text[n]) {
				n++
			}
			return n
		}
		if countDigits(text) != length(func(c byte) bool { return c >= '0' && c <= '9' }) ||
			plainLength(text) != length(func(c byte) bool { return c >= ' ' && c < 0x80 && c != '"' && c != '\\' }) {
			t.Fatalf("%q has %d digits and %d plain bytes", text, countDigits(text), plainLength(text))
		}
	}
}
