package cli

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/taglift/taglift/internal/pipe"
)

// meter keeps a line of progress below the warnings, on a terminal.
type meter struct {
	mu    sync.Mutex
	w     io.Writer
	shown bool
}

func (m *meter) print(text string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.shown {
		text = "\r\x1b[K" + text
	}
	fmt.Fprint(m.w, text)
}

func (m *meter) warn(err error) { m.print("gateway: " + plain(err.Error()) + "\n") }

func (m *meter) start(progress func() pipe.Progress) (stop func()) {
	if !m.shown {
		return func() {}
	}
	began, stopping := time.Now(), make(chan struct{})
	line := func() string {
		p, took := progress(), time.Since(began)
		return fmt.Sprintf("%d read, %d written, %d left out, in %v (%.0f a second)", p.Read, p.Written, p.Skipped, took.Round(100*time.Millisecond), float64(p.Written)/took.Seconds())
	}
	var ticking sync.WaitGroup
	ticking.Go(func() {
		for ticks := time.Tick(200 * time.Millisecond); ; {
			select {
			case <-ticks:
				m.print(line())
			case <-stopping:
				m.print(line() + "\n")
				return
			}
		}
	})
	return func() { close(stopping); ticking.Wait() }
}
