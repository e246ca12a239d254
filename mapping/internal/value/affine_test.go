package value

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/taglift/taglift/tag"
)

func randomDecimal(r *rand.Rand) string {
	return fmt.Sprintf("%de%d", (r.Int64()>>r.IntN(64))*int64(1-2*r.IntN(2))>>r.IntN(40), -r.IntN(1+r.IntN(16)))
}

func randomRaw(r *rand.Rand) tag.Value {
	short, _ := strconv.ParseFloat(randomDecimal(r), 64)
	return []tag.Value{
		tag.Int(int64(r.Uint64()) >> r.IntN(64)), tag.Uint(r.Uint64()), tag.Float64(short), tag.Float32(float32(short)),
		tag.Float64(r.NormFloat64()), tag.Float32(float32(r.NormFloat64())), tag.Float64(math.Copysign(0, -1)),
	}[r.IntN(7)]
}

func TestAffineIsExactArithmeticRoundedOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	number := func() *big.Rat {
		texts := []string{randomDecimal(r), "0.1", "100/27648", "-273.15", "5/9", "10", "-1"}
		n, err := ParseNumber(texts[r.IntN(len(texts))])
		if err != nil {
			t.Fatal(err)
		}
		return n
	}
	fast := 0
	for range 3000 {
		a, b, c, d := number(), number(), big.NewRat(1, 1), new(big.Rat)
		if r.IntN(3) == 0 {
			c, d = number(), number()
		}
		affine := NewAffine(a, b).Then(NewAffine(c, d))
		for i := 0; affine != nil && i < 20; i++ {
			raw := randomRaw(r)
			x, _ := new(big.Rat).SetString(raw.String())
			x.Add(x.Mul(x.Add(x.Mul(x, a), b), c), d)
			nearest, _ := x.Float64()
			want := tag.Float64(nearest)
			if affine.whole && raw.Kind() <= tag.KindUint && x.Num().IsInt64() {
				want = tag.Int(x.Num().Int64())
			} else if affine.whole && raw.Kind() <= tag.KindUint && x.Num().IsUint64() {
				want = tag.Uint(x.Num().Uint64())
			}
			if got := affine.apply(raw); got != want {
				t.Fatalf("(%v × %v + %v) × %v + %v: got %v, want %v", raw, a, b, c, d, got, want)
			}
			if digits, power, ok := shortDecimal(raw); ok && affine.d != 0 && max(math.Abs(digits*affine.a), math.Abs(affine.b*power), affine.d*power) < exact/2 {
				fast++
			}
		}
	}
	if fast < 10_000 {
		t.Errorf("only %d values took the fast path", fast)
	}
}

func TestIntegerDatatypesKeepToTheirRanges(t *testing.T) {
	for datatype, limits := range map[string][4]string{
		"int8":   {"-129", "-128", "127", "128"},
		"uint32": {"-1", "0", "4294967295", "4294967296"},
		"int64":  {"-9223372036854775809", "-9223372036854775808", "9223372036854775807", "9223372036854775808"},
		"uint64": {"-1", "0", "18446744073709551615", "18446744073709551616"},
	} {
		for i, text := range limits {
			got, err := (&Transform{Datatype: datatype}).Apply(tag.String(text))
			if fits := i == 1 || i == 2; fits != (err == nil) || got.String() != text {
				t.Errorf("%s as %s: got %v, %v", text, datatype, got, err)
			}
		}
	}
}
