package backoff

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestPausesDoubleUpToTheCap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b Backoff
		for range 2 {
			for _, ms := range []int{100, 200, 400, 800, 1600, 3200, 5000, 5000} {
				start, most := time.Now(), time.Duration(ms)*time.Millisecond
				if err := b.Wait(t.Context()); err != nil || time.Since(start) < most/2 || time.Since(start) > most {
					t.Errorf("waited %v for a pause of %v: %v", time.Since(start), most, err)
				}
			}
			b.Reset()
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if err := b.Wait(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v after the context ended", err)
		}
	})
}
