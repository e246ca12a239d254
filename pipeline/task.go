package pipeline

import (
	"context"
	"sync"
)

// task is a goroutine that can be stopped. A nil task is one that is not running.
type task struct {
	cancel context.CancelFunc
	done   chan struct{}
}

func start(run func(ctx context.Context)) *task {
	ctx, cancel := context.WithCancel(context.Background())
	t := &task{cancel, make(chan struct{})}
	go func() {
		defer close(t.done)
		run(ctx)
	}()
	return t
}

// stop returns once the goroutine has.
func (t *task) stop() {
	if t != nil {
		t.cancel()
		<-t.done
	}
}

// together calls f for each item at once, so that their waits do not add up.
func together[T any](items map[string]T, f func(T)) {
	var wg sync.WaitGroup
	for _, item := range items {
		wg.Go(func() { f(item) })
	}
	wg.Wait()
}
