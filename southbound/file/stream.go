package file

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/internal/consume"
)

// pump reads a pipe or a terminal in the background, as nothing interrupts that.
// Its goroutine lasts until the input ends.
type pump struct {
	start  func()
	chunks chan []byte
	err    error // set before chunks is closed
	rest   []byte
}

func newPump(open func() (io.ReadCloser, error)) *pump {
	p := &pump{chunks: make(chan []byte)}
	p.start = sync.OnceFunc(func() { go p.run(open) })
	return p
}

func (p *pump) run(open func() (io.ReadCloser, error)) {
	defer close(p.chunks)
	r, err := open()
	if p.err = err; err != nil {
		return
	}
	defer r.Close()
	// One buffer is filled while the other is read.
	buffers := [2][]byte{make([]byte, 64<<10), make([]byte, 64<<10)}
	for p.err == nil {
		var n int
		if n, p.err = r.Read(buffers[0]); n > 0 {
			p.chunks <- buffers[0][:n]
			buffers[0], buffers[1] = buffers[1], buffers[0]
		}
	}
}

// stream is the link to a pump. It has no position to keep.
type stream struct {
	*source
	*pump
	ctx context.Context // that of Receive, for Read
}

func (s *source) openStream(p *pump) (_ consume.Link[position], resumed bool, _ error) {
	if s.probe {
		return nil, false, unreadable(errors.New(s.path + " can be read only once, so it cannot be tried out"))
	}
	return &stream{source: s, pump: p}, true, s.failure
}

func (s *stream) Receive(ctx context.Context, take func(*item) error) error {
	s.ctx = ctx
	s.start()
	if s.failure = s.scan(s, take); s.failure == nil {
		return southbound.ErrFinished
	}
	return s.failure
}

func (s *stream) Read(b []byte) (int, error) {
	if len(s.rest) == 0 {
		select {
		case s.rest = <-s.chunks:
		case <-s.ctx.Done():
			return 0, s.ctx.Err()
		}
		if s.rest == nil {
			return 0, s.err
		}
	}
	n := copy(b, s.rest)
	s.rest = s.rest[n:]
	return n, nil
}

func (s *stream) Commit(context.Context, []position) error { return nil }

func (s *stream) Close() {}
