package tag_test

import (
	"math"
	"testing"
	"time"

	"github.com/taglift/taglift/tag"
)

func TestLexicalForms(t *testing.T) {
	for want, v := range map[string]tag.Value{
		"":                        {},
		"true":                    tag.Bool(true),
		"-9223372036854775808":    tag.Int(math.MinInt64),
		"18446744073709551615":    tag.Uint(math.MaxUint64),
		"0.1":                     tag.Float32(0.1),
		"0.10000000149011612":     tag.Float64(float64(float32(0.1))),
		"1500000":                 tag.Float64(1.5e6),
		"1E+21":                   tag.Float64(1e21),
		"-2.5E-08":                tag.Float64(-2.5e-8),
		"INF":                     tag.Float32(float32(math.Inf(1))),
		"-INF":                    tag.Float64(math.Inf(-1)),
		"NaN":                     tag.Float64(math.NaN()),
		"AP8=":                    tag.Bytes([]byte{0, 255}),
		"1601-01-01T00:00:00.12Z": tag.Time(time.Date(1601, 1, 1, 1, 0, 0, 12e7, time.FixedZone("", 3600))),
	} {
		if got := v.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEqualIntegersAreEqualValues(t *testing.T) {
	if tag.Uint(math.MaxInt64) != tag.Int(math.MaxInt64) || tag.Uint(1<<63) == tag.Int(math.MinInt64) || tag.Int(1) == tag.Bool(true) {
		t.Error("values compare by their bits and not by their meaning")
	}
}
