package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"go.bug.st/serial"
)

const dialTimeout = 5 * time.Second

// Errors of a link.
var (
	ErrLost      = errors.New("the connection was lost")
	ErrPortBusy  = errors.New("the serial port is busy")
	ErrNotSerial = errors.New("it is not a serial port, or cannot take these settings")
)

// Opener makes the connection that a Bus talks through.
type Opener func(context.Context) (io.ReadWriteCloser, error)

// Dial returns an Opener for a TCP host:port.
func Dial(addr string) Opener {
	return func(ctx context.Context) (io.ReadWriteCloser, error) {
		return (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", addr)
	}
}

// Serial returns an Opener for a serial port, which it holds exclusively.
func Serial(path string, mode serial.Mode) Opener {
	return func(context.Context) (io.ReadWriteCloser, error) {
		port, err := openSerial(path, mode)
		if errors.Is(err, syscall.EBUSY) || errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, fmt.Errorf("%s: %w", path, ErrPortBusy)
		}
		return port, err
	}
}

// openSerial takes a lock before it touches the port's settings. The library
// only marks the terminal as exclusive, which does not keep root out.
func openSerial(path string, mode serial.Mode) (io.ReadWriteCloser, error) {
	lock, err := os.OpenFile(path, os.O_RDWR|syscall.O_NOCTTY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		lock.Close()
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	port, err := serial.Open(path, &mode)
	if err != nil {
		lock.Close()
		return nil, fmt.Errorf("%s: %w (%w)", path, ErrNotSerial, err)
	}
	return lockedPort{port, lock}, nil
}

type lockedPort struct {
	serial.Port
	lock *os.File
}

func (p lockedPort) Close() error { return errors.Join(p.Port.Close(), p.lock.Close()) }

// link is an open connection. Its input comes through a channel, so that
// sockets and serial ports are waited for in the same way.
type link struct {
	conn   io.ReadWriteCloser
	input  chan []byte // closed when reading fails
	err    error       // why it did
	proven bool        // a reply has come through it
}

func newLink(conn io.ReadWriteCloser) *link {
	l := &link{conn: conn, input: make(chan []byte, 16)}
	go func() {
		defer close(l.input)
		for l.err == nil {
			buf := make([]byte, mbapHeader+mbapMaxBody)
			var n int
			if n, l.err = conn.Read(buf); n > 0 {
				l.input <- buf[:n]
			}
		}
	}()
	return l
}

// receive returns the next bytes, or nil if none have come by the deadline.
func (l *link) receive(ctx context.Context, deadline time.Time) ([]byte, error) {
	if wait := time.Until(deadline); wait > 0 {
		timer := time.NewTimer(wait)
		defer timer.Stop()
		select {
		case chunk, ok := <-l.input:
			return chunk, l.failure(ok)
		case <-timer.C:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	select {
	case chunk, ok := <-l.input:
		return chunk, l.failure(ok)
	default:
		return nil, ctx.Err()
	}
}

// failure returns the error of a receive from the input.
func (l *link) failure(open bool) error {
	if open {
		return nil
	}
	return lost(l.err)
}

func (l *link) close() {
	l.conn.Close()
	for range l.input { // This waits for the reader to end.
	}
}

// lost leaves out the local port, so that a recurring error reads the same.
func lost(err error) error {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	return fmt.Errorf("%w (%w)", ErrLost, err)
}
