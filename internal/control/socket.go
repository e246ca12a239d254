// Package control lets commands reach a gateway, by HTTP over a Unix socket in
// the store's folder. Whoever may use the socket may use the store, so there is
// no login. The protocol is private to one release.
package control

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
)

const (
	socketName = "control.sock"
	// maxSocketPath is a little under what a socket's address can hold.
	maxSocketPath = 100
)

// atSocket calls f with the path of a folder's socket. A long one is reached
// through an open descriptor of the folder.
func atSocket[T any](dir string, f func(path string) (T, error)) (none T, err error) {
	path := filepath.Join(dir, socketName)
	if len(path) > maxSocketPath {
		folder, err := os.Open(dir)
		if err != nil {
			return none, err
		}
		defer folder.Close()
		path = fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), socketName)
	}
	return f(path)
}

// Listen makes the socket. The caller holds the store's lock, so one that is
// already there is left over from a crash.
func Listen(dir string) (net.Listener, error) {
	return atSocket(dir, func(path string) (net.Listener, error) {
		_ = os.Remove(path) // If it stays, listening fails.
		l, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
		if err != nil {
			return nil, err
		}
		l.SetUnlinkOnClose(path == filepath.Join(dir, socketName))
		if err := os.Chmod(path, 0o660); err != nil {
			l.Close()
			return nil, err
		}
		return l, nil
	})
}

func dial(ctx context.Context, dir string) (net.Conn, error) {
	return atSocket(dir, func(path string) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", path) })
}

// pipeListener hands out in-memory connections, for a gateway in this process.
type pipeListener struct {
	conns  chan net.Conn
	closed context.Context
	close  context.CancelFunc
}

func (l *pipeListener) dial() net.Conn {
	client, server := net.Pipe()
	l.conns <- server
	return client
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed.Done():
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.close()
	return nil
}

func (l *pipeListener) Addr() net.Addr { return &net.UnixAddr{} }
