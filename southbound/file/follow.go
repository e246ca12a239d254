package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"strconv"
	"time"

	"github.com/taglift/taglift/internal/backoff"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/internal/consume"
)

const (
	lookEvery = 100 * time.Millisecond
	// sample is how many bytes at each end tell a file that was written anew from one that has grown.
	sample = 4 << 10
)

var errRewritten = errors.New("the file was written anew")

// position counts messages, as prefixes and compression leave no way to start
// in the middle. The sum of the bytes that held them tells whether a file is
// still the same.
type position struct {
	Messages int64  `json:"messages"`
	Bytes    int64  `json:"bytes"`
	CRC      uint32 `json:"crc32"`
}

// tail reads a regular file.
type tail struct {
	*source
	out  *southbound.Output
	file *os.File
	skip int64 // messages

	ctx   context.Context // that of Receive, for Read
	waits bool            // at the end
	at    position
	// head and last are the first and the latest bytes read.
	head, last []byte
}

func (s *source) openFile(ctx context.Context, out *southbound.Output) (_ consume.Link[position], resumed bool, err error) {
	switch info, err := os.Stat(s.path); {
	case err != nil:
		return nil, false, unreadable(err)
	case info.IsDir():
		return nil, false, unreadable(fmt.Errorf("%s is a folder", s.path))
	case !info.Mode().IsRegular():
		return s.openStream(newPump(func() (io.ReadCloser, error) { return os.Open(s.path) }))
	}
	t := &tail{source: s, out: out}
	if t.file, err = os.Open(s.path); err != nil {
		return nil, false, unreadable(err)
	}
	switch known := s.marks.Use(s.path, out); {
	case known:
		p, sum := s.marks.Taken[""], crc32.NewIEEE()
		n, _ := io.Copy(sum, io.NewSectionReader(t.file, 0, p.Bytes)) // Receive will meet the error too.
		if resumed = n == p.Bytes && sum.Sum32() == p.CRC; resumed {
			t.skip = p.Messages
		}
	case s.Start.Latest:
		// A message that is half written fails here, and is then the first to be taken.
		_ = t.pass(ctx, false, math.MaxInt64, nil)
		t.skip, s.marks.Taken[""] = t.at.Messages, t.at
		s.marks.Save([]consume.Mark[position]{{Position: t.at}}, out)
	default:
		t.skip, _ = strconv.ParseInt(s.Start.Offset, 10, 64) // It has been checked, and is 0 if there is none.
	}
	return t, resumed, nil
}

// pass reads the file from its start.
func (t *tail) pass(ctx context.Context, waits bool, skip int64, take func(*item) error) error {
	t.ctx, t.waits, t.at, t.head, t.last = ctx, waits, position{}, nil, nil
	return t.scan(t, func(m *item) error {
		if t.at.Messages++; t.at.Messages <= skip {
			return nil
		}
		// A crash repeats some lines, and a file that is written anew may repeat all.
		m.Receipt, m.Event.Current = t.at, true
		if err := take(m); err != nil {
			return err
		}
		t.marks.Taken[""] = m.Receipt
		return nil
	})
}

// Receive returns only at the end of a file, and then opens the one that has replaced it.
func (t *tail) Receive(ctx context.Context, take func(*item) error) error {
	if err := t.pass(ctx, t.follow, t.skip, take); err != nil && !errors.Is(err, errRewritten) {
		return err
	}
	if !t.follow {
		return southbound.ErrFinished
	}
	next, err := os.Open(t.path)
	if err != nil {
		return unreadable(err)
	}
	t.file.Close()
	t.file, t.skip = next, 0
	return nil
}

func (t *tail) Read(p []byte) (int, error) {
	for ended := !t.waits; t.ctx.Err() == nil; {
		n, err := t.file.ReadAt(p, t.at.Bytes)
		if t.waits && t.rewritten() {
			return 0, errRewritten
		}
		if n > 0 {
			t.at.Bytes, t.at.CRC = t.at.Bytes+int64(n), crc32.Update(t.at.CRC, crc32.IEEETable, p[:n])
			t.head, t.last = append(t.head, p[:min(n, sample-len(t.head))]...), append(t.last, p[max(n-sample, 0):n]...)
			t.last = t.last[max(len(t.last)-sample, 0):]
			return n, nil
		} else if ended || !errors.Is(err, io.EOF) {
			return 0, err
		}
		// One more read follows, for what was written just before the replacement.
		if ended = t.replaced(); !ended {
			t.out.Alive()
			_ = backoff.Sleep(t.ctx, lookEvery) // The loop sees that ctx has ended.
		}
	}
	return 0, t.ctx.Err()
}

func (t *tail) replaced() bool {
	now, err := os.Stat(t.path)
	if err != nil {
		return false
	}
	open, err := t.file.Stat()
	return err == nil && !os.SameFile(now, open)
}

// rewritten reports whether the file no longer has what was read at its ends.
func (t *tail) rewritten() bool {
	holds := func(want []byte, at int64) bool {
		var now [sample]byte
		n, _ := t.file.ReadAt(now[:len(want)], at) // What cannot be read differs.
		return bytes.Equal(now[:n], want)
	}
	return !holds(t.head, 0) || !holds(t.last, t.at.Bytes-int64(len(t.last)))
}

func (t *tail) Commit(_ context.Context, positions []position) error {
	t.marks.Save([]consume.Mark[position]{{Position: positions[len(positions)-1]}}, t.out)
	return nil
}

func (t *tail) Close() { t.file.Close() }
