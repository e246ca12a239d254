package testenv

import (
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// Mosquitto is a real MQTT broker on loopback.
type Mosquitto struct {
	Addr string

	t       testing.TB
	program string
	config  string
	process *Process
}

// EachMosquitto runs f once for each installed build: the system's, and
// conda-forge's newer one, whose flow control differs, where there is one.
func EachMosquitto(t *testing.T, f func(t *testing.T, program string)) {
	t.Run("system", func(t *testing.T) { f(t, Program(t, "mosquitto")) })
	if program, ok := Tool("mosquitto/sbin/mosquitto"); ok {
		t.Run("conda-forge", func(t *testing.T) { f(t, program) })
	}
}

// StartMosquitto starts a broker that takes anonymous clients, unless the
// extra lines of configuration say otherwise. An empty program is the system's.
func StartMosquitto(t testing.TB, program string, lines ...string) *Mosquitto {
	t.Helper()
	if program == "" {
		program = Program(t, "mosquitto")
	}
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	m := &Mosquitto{Addr: FreeAddr(t), t: t, program: program, config: filepath.Join(t.TempDir(), "mosquitto.conf")}
	lines = append([]string{"user " + me.Username, "listener " + Port(m.Addr) + " 127.0.0.1", "allow_anonymous true"}, lines...)
	if err := os.WriteFile(m.config, []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	m.Start()
	return m
}

// URL returns the broker's mqtt:// address.
func (m *Mosquitto) URL() string { return "mqtt://" + m.Addr }

// Start starts a stopped broker again, on the same port.
func (m *Mosquitto) Start() {
	m.t.Helper()
	m.process = Start(m.t, exec.Command(m.program, "-c", m.config))
	m.process.WaitListening(m.Addr)
}

// Stop shuts the broker down.
func (m *Mosquitto) Stop() { m.process.Stop(syscall.SIGTERM) }

// Log returns what the broker has printed since it was last started.
func (m *Mosquitto) Log() string { return m.process.Output() }
