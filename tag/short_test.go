package tag

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestShortFloatsAreWrittenAsAllOthers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		f := float64(r.Int64()>>r.IntN(64)-500) / math.Pow10(r.IntN(12))
		for _, f := range []float64{f, math.Nextafter(f, 0)} {
			if got, want := Float64(f).String(), string(appendFloat(nil, f, 64)); got != want {
				t.Fatalf("got %s, want %s", got, want)
			}
		}
	}
}
