package testenv

import (
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// Proxy is a TCP link that a test can break.
type Proxy struct {
	Addr string

	target  string
	refuse  atomic.Bool
	swallow atomic.Bool
	budget  atomic.Int64 // bytes towards the target before a cut; 0 for no cut

	mu    sync.Mutex
	conns map[net.Conn]bool
	wg    sync.WaitGroup
}

// StartProxy forwards a free loopback port to target.
func StartProxy(t testing.TB, target string) *Proxy {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &Proxy{Addr: l.Addr().String(), target: target, conns: map[net.Conn]bool{}}
	p.wg.Go(func() {
		for {
			conn, err := l.Accept()
			if err != nil {
				return
			}
			p.link(conn)
		}
	})
	t.Cleanup(func() {
		l.Close()
		p.Down()
		p.wg.Wait()
	})
	return p
}

// Cut closes every connection, and takes new ones.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for conn := range p.conns {
		conn.Close()
	}
	clear(p.conns)
}

// CutAfter cuts once, when n more bytes have gone towards the target.
func (p *Proxy) CutAfter(n int64) { p.budget.Store(n) }

// Down closes every connection, and new ones at once, until Restore.
func (p *Proxy) Down() {
	p.refuse.Store(true)
	p.Cut()
}

// Swallow discards all traffic until Restore, and closes nothing. A connection
// that has lost bytes stays silent for good, as one does behind a firewall
// that has forgotten it.
func (p *Proxy) Swallow() { p.swallow.Store(true) }

// Restore ends Down and Swallow.
func (p *Proxy) Restore() {
	p.refuse.Store(false)
	p.swallow.Store(false)
}

func (p *Proxy) link(client net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.refuse.Load() {
		client.Close()
		return
	}
	server, err := net.Dial("tcp", p.target)
	if err != nil {
		client.Close()
		return
	}
	p.conns[client], p.conns[server] = true, true
	var dead atomic.Bool
	p.wg.Go(func() { p.relay(server, client, &dead, &p.budget) })
	p.wg.Go(func() { p.relay(client, server, &dead, new(atomic.Int64)) })
}

func (p *Proxy) relay(to, from net.Conn, dead *atomic.Bool, budget *atomic.Int64) {
	buf := make([]byte, 32<<10)
	for {
		n, err := from.Read(buf)
		if p.swallow.Load() {
			dead.Store(true)
		}
		if !dead.Load() {
			if left := budget.Load(); left > 0 && budget.Add(-min(left, int64(n))) == 0 {
				_, _ = to.Write(buf[:left])
				p.Cut()
				return
			}
			if _, werr := to.Write(buf[:n]); werr != nil || err != nil {
				to.Close()
			}
		}
		if err != nil {
			from.Close()
			return
		}
	}
}
