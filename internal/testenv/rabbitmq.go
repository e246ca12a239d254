package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const rabbitUsers = `{
  "vhosts": [{"name": "/"}, {"name": "plant"}],
  "users": [
    {"name": "guest", "password": "guest", "tags": []},
    {"name": "taglift", "password": "taglift", "tags": []},
    {"name": "reader", "password": "reader", "tags": []}],
  "permissions": [
    {"user": "guest", "vhost": "/", "configure": ".*", "write": ".*", "read": ".*"},
    {"user": "guest", "vhost": "plant", "configure": ".*", "write": ".*", "read": ".*"},
    {"user": "taglift", "vhost": "/", "configure": "", "write": ".*", "read": ""},
    {"user": "reader", "vhost": "/", "configure": "", "write": "", "read": ".*"}]
}`

// RabbitMQ is a real AMQP broker on loopback. It is slow to start, so share it.
//
// Its users are guest, who may do anything in the virtual hosts "/" and "plant";
// taglift, who may only publish; and reader, who may only read. Each has its
// name as its password.
type RabbitMQ struct {
	Addr string
	// TLSAddr demands a client certificate. That of Certs logs in as taglift.
	TLSAddr string
	Certs   Certs
	// AMQP1 says that it is 4.0 or later, and so speaks AMQP 1.0 in full.
	AMQP1 bool

	t       testing.TB
	sbin    string
	dir     string
	env     []string
	process *Process
}

// StartRabbitMQ starts conda-forge's build if it is installed, or else
// Debian's, with extra lines of configuration.
func StartRabbitMQ(t testing.TB, lines ...string) *RabbitMQ {
	t.Helper()
	r := &RabbitMQ{Addr: FreeAddr(t), TLSAddr: FreeAddr(t), Certs: MakeCerts(t), t: t, dir: t.TempDir()}
	erlang := r.find()
	epmd := FreeAddr(t)
	r.env = append(os.Environ(),
		"PATH="+erlang+string(os.PathListSeparator)+os.Getenv("PATH"), "HOME="+r.dir, "LC_ALL=C.UTF-8",
		"ERL_EPMD_ADDRESS=127.0.0.1", "ERL_EPMD_PORT="+Port(epmd),
		// Idle schedulers would spin, and several would keep yielding to one another.
		"ERL_AFLAGS=-kernel inet_dist_use_interface {127,0,0,1} +sbwt none +sbwtdcpu none +sbwtdio none +S 1:1 +SDcpu 1:1",
		"RABBITMQ_NODENAME=test@localhost", "RABBITMQ_DIST_PORT="+Port(FreeAddr(t)),
		// The script then becomes the server, and leaves no orphan when it is killed.
		"RABBITMQ_ALLOW_INPUT=1", "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS=-noinput",
		"RABBITMQ_MNESIA_BASE="+filepath.Join(r.dir, "db"), "RABBITMQ_LOG_BASE="+r.dir, "RABBITMQ_LOGS=-",
		"RABBITMQ_CONF_ENV_FILE="+r.write("env.conf", ""),
		"RABBITMQ_ENABLED_PLUGINS_FILE="+r.write("plugins", "[rabbitmq_auth_mechanism_ssl]."),
		"RABBITMQ_CONFIG_FILE="+r.write("rabbitmq.conf", strings.Join(append(r.config(), lines...), "\n")),
	)
	// Left to Erlang, the port mapper would be a daemon that outlives the test.
	// Whatever it is told, it listens on IPv6 loopback too.
	Start(t, r.command(filepath.Join(erlang, "epmd"), "-address", "127.0.0.1", "-port", Port(epmd))).WaitListening(epmd)
	r.start()
	return r
}

// find chooses a build, and returns the folder of its Erlang.
func (r *RabbitMQ) find() (erlang string) {
	if sbin, ok := Tool("rabbitmq/lib/rabbitmq/sbin"); ok {
		r.sbin, r.AMQP1 = sbin, true
		erlang, _ = Tool("rabbitmq/bin")
		return erlang
	}
	r.sbin = "/usr/lib/rabbitmq/bin"
	if _, err := os.Stat(r.sbin); err != nil {
		Missing(r.t, "needs RabbitMQ; `make test` installs it")
	}
	old, _ := filepath.Glob("/usr/lib/rabbitmq/lib/rabbitmq_server-3.*")
	r.AMQP1 = len(old) == 0
	return filepath.Dir(Program(r.t, "epmd"))
}

func (r *RabbitMQ) config() []string {
	lines := []string{
		"listeners.tcp.1 = " + r.Addr, "listeners.ssl.1 = " + r.TLSAddr,
		"ssl_options.cacertfile = " + r.Certs.CA, "ssl_options.certfile = " + r.Certs.Cert, "ssl_options.keyfile = " + r.Certs.Key,
		"ssl_options.verify = verify_peer", "ssl_options.fail_if_no_peer_cert = true", "ssl_cert_login_from = common_name",
		"auth_mechanisms.1 = PLAIN", "auth_mechanisms.2 = EXTERNAL",
		"load_definitions = " + r.write("users.json", rabbitUsers),
		fmt.Sprint("handshake_timeout = ", Patience.Milliseconds()), fmt.Sprint("ssl_handshake_timeout = ", Patience.Milliseconds()),
	}
	if r.AMQP1 {
		lines = append(lines, "auth_mechanisms.3 = ANONYMOUS")
	}
	return lines
}

// Restart shuts the broker down, and starts it again with what it held.
func (r *RabbitMQ) Restart() {
	r.t.Helper()
	r.process.Stop(syscall.SIGTERM)
	r.start()
}

// Control runs rabbitmqctl.
func (r *RabbitMQ) Control(t testing.TB, args ...string) {
	t.Helper()
	if out, err := r.command(filepath.Join(r.sbin, "rabbitmqctl"), args...).CombinedOutput(); err != nil {
		t.Fatalf("rabbitmqctl %v: %v\n%s", args, err, out)
	}
}

func (r *RabbitMQ) start() {
	r.t.Helper()
	r.process = Start(r.t, r.command(filepath.Join(r.sbin, "rabbitmq-server")))
	r.process.WaitFor("Starting RabbitMQ") // In two steps, as one Patience is short on a busy machine.
	r.process.WaitFor("Server startup complete")
	r.process.WaitListening(r.Addr)
	r.process.WaitListening(r.TLSAddr)
}

func (r *RabbitMQ) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = r.dir, r.env
	return Favour(cmd)
}

func (r *RabbitMQ) write(name, text string) (path string) {
	path = filepath.Join(r.dir, name)
	if err := os.WriteFile(path, []byte(text+"\n"), 0o600); err != nil {
		r.t.Fatal(err)
	}
	return path
}
