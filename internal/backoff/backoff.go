// Package backoff spaces out the attempts of something that never gives up.
package backoff

import (
	"context"
	"math/rand/v2"
	"time"
)

// The pause doubles from first to longest. The cap is short so that data flows
// soon after a peer returns.
const (
	first   = 100 * time.Millisecond
	longest = 5 * time.Second
)

// Backoff is a growing pause with jitter. The zero value is ready.
type Backoff struct{ pause time.Duration }

// Wait pauses, and returns ctx's error if that ends first.
func (b *Backoff) Wait(ctx context.Context) error {
	b.pause = min(max(2*b.pause, first), longest)
	return Sleep(ctx, b.pause/2+rand.N(b.pause/2))
}

// Reset makes the next pause the shortest.
func (b *Backoff) Reset() { b.pause = 0 }

// Sleep pauses for d, and returns ctx's error if that ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
