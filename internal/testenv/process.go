package testenv

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// FreeAddr returns a loopback host:port on which nothing listens, and which
// stays the test's own: it is below the ports that outgoing connections get, and
// a UDP socket with its number keeps the tests of other packages off it.
func FreeAddr(t testing.TB) string {
	t.Helper()
	for range 1000 {
		addr := fmt.Sprint("127.0.0.1:", 20000+rand.IntN(12000))
		claim, err := net.ListenPacket("udp", addr)
		if err != nil {
			continue
		}
		t.Cleanup(func() { claim.Close() })
		if canBind(addr) {
			return addr
		}
	}
	t.Fatal("found no free port")
	return ""
}

// canBind keeps children from being forked meanwhile, as one would hold a copy
// of the socket for a moment, and seem to be the server.
func canBind(addr string) bool {
	syscall.ForkLock.Lock()
	defer syscall.ForkLock.Unlock()
	l, err := net.Listen("tcp", addr)
	if err == nil {
		l.Close()
	}
	return err == nil
}

// Port returns the port of a host:port.
func Port(addr string) string { return addr[strings.LastIndexByte(addr, ':')+1:] }

// Process is a program that a test started.
type Process struct {
	t    testing.TB
	cmd  *exec.Cmd
	done chan struct{}
	out  Buffer
}

// Start runs cmd until it is stopped or the test ends. Output that the caller
// did not redirect is kept, and logged if the test fails.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, cmd: cmd, done: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.out
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &p.out
	}
	cmd.WaitDelay = time.Second
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(p.done)
		_ = cmd.Wait() // Stop returns the exit status.
	}()
	t.Cleanup(func() {
		p.Kill()
		if out := p.Output(); t.Failed() {
			t.Logf("%s printed:\n%s", cmd.Path, out[max(0, len(out)-8000):])
		}
	})
	return p
}

// Output returns what the process has printed so far.
func (p *Process) Output() string { return p.out.String() }

// Signal sends a signal to the process, unless it has ended.
func (p *Process) Signal(sig os.Signal) { _ = p.cmd.Process.Signal(sig) }

// Stop sends a signal, waits for the process to end, and returns its status.
func (p *Process) Stop(sig os.Signal) int {
	p.t.Helper()
	p.Signal(sig)
	Eventually(p.t, p.cmd.Path+" to end", p.ended)
	return p.cmd.ProcessState.ExitCode()
}

// Kill ends the process at once.
func (p *Process) Kill() { p.Stop(os.Kill) }

// WaitFor waits until the process has printed text.
func (p *Process) WaitFor(text string) {
	p.t.Helper()
	p.await("print "+text, func() bool { return strings.Contains(p.Output(), text) })
}

// WaitListening waits until addr accepts connections.
func (p *Process) WaitListening(addr string) {
	p.t.Helper()
	p.await("listen on "+addr, func() bool {
		conn, err := net.Dial("tcp", addr)
		if err == nil {
			conn.Close()
		}
		return err == nil
	})
}

func (p *Process) await(what string, ok func() bool) {
	p.t.Helper()
	Eventually(p.t, p.cmd.Path+" to "+what, func() bool {
		ended := p.ended()
		if ok() {
			return true
		}
		if ended {
			p.t.Fatalf("%s ended, and did not %s", p.cmd.Path, what)
		}
		return false
	})
}

func (p *Process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Buffer collects output, and may be read while it is written.
type Buffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}
