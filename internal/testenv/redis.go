package testenv

import (
	"os/exec"
	"syscall"
	"testing"
)

// Redis is a real server on loopback, which keeps its data across a restart.
type Redis struct {
	Addr string

	t       testing.TB
	args    []string
	process *Process
}

// StartRedis starts a server with more arguments, such as "--requirepass", "x".
func StartRedis(t testing.TB, args ...string) *Redis {
	t.Helper()
	r := &Redis{Addr: FreeAddr(t), t: t}
	r.args = append([]string{"--bind", "127.0.0.1", "--port", Port(r.Addr), "--dir", t.TempDir(), "--appendonly", "yes", "--save", ""}, args...)
	r.Start()
	return r
}

// URL returns the server's redis:// address.
func (r *Redis) URL() string { return "redis://" + r.Addr }

// Start starts a stopped server again, on the same port.
func (r *Redis) Start() {
	r.t.Helper()
	r.process = Start(r.t, exec.Command(Program(r.t, "redis-server"), r.args...))
	r.process.WaitFor("Ready to accept connections")
}

// Stop shuts the server down.
func (r *Redis) Stop() { r.process.Stop(syscall.SIGTERM) }
