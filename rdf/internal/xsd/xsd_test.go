package xsd

import (
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/taglift/taglift/rdf"
)

func TestWellFormed(t *testing.T) {
	for datatype, texts := range map[string][2]string{ // the good, then the bad
		"decimal":         {"1 -.5 +2. 007", ". 1e1 1.2.3 --1"},
		"double":          {"1 -.5e-3 INF NaN 1e999", "inf 0x1p2 1_0 e1 +NaN"},
		"unsignedLong":    {"0 18446744073709551615", "-1 18446744073709551616 1.0"},
		"dateTime":        {"2024-02-29T24:00:00 -0044-03-15T12:00:00.5+14:00 12026-01-01T00:00:00Z", "2026-02-29T00:00:00 2026-01-01 2026-01-01T24:00:01 2026-01-01T00:00:00.Z 2026-01-01T00:00:00+14:01 026-01-01T00:00:00"},
		"dateTimeStamp":   {"2026-01-01T00:00:00Z", "2026-01-01T00:00:00"},
		"date":            {"2026-01-01 2026-01-01-05:00", "2026-00-01 2026-01-00 2026-1-1"},
		"duration":        {"P1Y2M3DT4H5M6.7S -PT1M P0D", "P PT P1S P1DT P-1D P1M1Y PT1.5M"},
		"dayTimeDuration": {"P1DT1M", "P1M"},
		"gYear":           {"2026 2026Z", "26 2026-01"},
		"gMonthDay":       {"--02-29", "--02-30 02-28"},
		"hexBinary":       {"0aFF", "0 0g0a"},
	} {
		for i, all := range texts {
			for text := range strings.FieldsSeq(all) {
				if bad := Of(rdf.Literal(text, rdf.XSD+datatype)).Kind == IllFormed; bad != (i == 1) {
					t.Errorf("%s as %s: ill-formed is %v", text, datatype, bad)
				}
			}
		}
	}
}

// TestDecimalsAgreeWithRat has numbers on both sides of what an int64 holds.
func TestDecimalsAgreeWithRat(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 1))
	digits := func(n int) (s string) {
		for range n {
			s += string("0123456789"[dice.IntN(10)])
		}
		return s
	}
	rat := func(s string) *big.Rat { r, _ := new(big.Rat).SetString(s); return r }
	for range 3000 {
		x := []string{"", "-"}[dice.IntN(2)] + digits(1+dice.IntN(20)) + "." + digits(dice.IntN(8))
		y := []string{"", "-"}[dice.IntN(2)] + digits(1+dice.IntN(12)) + "." + digits(dice.IntN(20))
		a, b, p, q := parseDecimal(x), parseDecimal(y), rat(x), rat(y)
		nearest, _ := p.Float64()
		if rat(a.add(b).String()).Cmp(new(big.Rat).Add(p, q)) != 0 || rat(a.mul(b).String()).Cmp(new(big.Rat).Mul(p, q)) != 0 ||
			a.compare(b) != p.Cmp(q) || a.float(64) != nearest || b.floor().String() != new(big.Int).Div(q.Num(), q.Denom()).String() {
			t.Fatalf("wrong for %s and %s", x, y)
		}
	}
}

// FuzzValues checks that what is computed reads back as the same value.
func FuzzValues(f *testing.F) {
	f.Add("2026-01-31T23:59:59.5-05:00", "-P1Y1MT0.75S")
	f.Add("-0001-12-31Z", "P400D")
	f.Add("-9223372036854775808", "0.001")
	f.Add("23:00:00", "1e300")
	datatypes := strings.Fields("integer decimal float double dateTime date time duration")
	f.Fuzz(func(t *testing.T, x, y string) {
		for i := range len(datatypes) * len(datatypes) {
			first, second := rdf.XSD+datatypes[i%len(datatypes)], rdf.XSD+datatypes[i/len(datatypes)]
			a, b := Of(rdf.Literal(x, first)), Of(rdf.Literal(y, second))
			for _, v := range []Value{Compute('+', &a, &b), Compute('-', &a, &b), Compute('*', &a, &b), Compute('/', &a, &b), a.Round(), Caster(second)(&a)} {
				if back := Of(v.Term()); Order(&v, &back) != 0 && len(v.Lexical()) <= maxDigits {
					t.Fatalf("%v and %v give %v, which reads back otherwise", a.term, b.term, v.Term())
				}
			}
		}
	})
}
