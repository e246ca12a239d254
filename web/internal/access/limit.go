package access

import (
	"maps"
	"sync"
	"time"
)

// allowance lets something happen burst times at once, and then once every so often.
type allowance struct {
	key   string
	burst int
	every time.Duration
}

// A name recovers faster than one address can use it up, so that one client cannot
// lock a user out elsewhere.
func perPair(address, name string) allowance { return allowance{address + " " + name, 5, time.Minute} }
func perAddress(address string) allowance    { return allowance{address, 20, 15 * time.Second} }
func perName(name string) allowance          { return allowance{" " + name, 20, 10 * time.Second} }

// maxKeys bounds what a limiter remembers.
const maxKeys = 10_000

// clock says how long the process has run. Setting the wall clock does not move it.
type clock func() time.Duration

// limiter keeps allowances, each as the time at which it is whole again.
type limiter struct {
	now   clock
	mu    sync.Mutex
	whole map[string]time.Duration
}

// take uses each allowance once. If one is used up it uses none, and returns how
// long to wait.
func (l *limiter) take(allowances ...allowance) (wait time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.now()
	for _, a := range allowances {
		wait = max(wait, l.whole[a.key]-now-time.Duration(a.burst-1)*a.every)
	}
	if wait > 0 {
		return wait
	}
	if len(l.whole) >= maxKeys {
		maps.DeleteFunc(l.whole, func(_ string, at time.Duration) bool { return at <= now })
	}
	if len(l.whole) >= maxKeys {
		return time.Second
	}
	for _, a := range allowances {
		l.whole[a.key] = max(l.whole[a.key], now) + a.every
	}
	return 0
}

// giveBack undoes a take.
func (l *limiter) giveBack(allowances ...allowance) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, a := range allowances {
		if l.whole[a.key] -= a.every; l.whole[a.key] <= l.now() {
			delete(l.whole, a.key)
		}
	}
}
