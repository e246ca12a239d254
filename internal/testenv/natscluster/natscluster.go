// Package natscluster runs a JetStream cluster on loopback. Each nats-server is a
// process, so that a test can kill it.
package natscluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/taglift/taglift/internal/testenv"
)

const configVariable = "TAGLIFT_TEST_AS_NATS"

// ServeIfAsked must be called by TestMain. In a process that Start has started, it
// runs the server and does not return.
func ServeIfAsked() {
	path := os.Getenv(configVariable)
	if path == "" {
		return
	}
	options, err := server.ProcessConfigFile(path)
	if err != nil {
		panic(err)
	}
	s, err := server.NewServer(options)
	if err != nil {
		panic(err)
	}
	s.ConfigureLogger()
	s.Start()
	s.WaitForShutdown()
	os.Exit(0)
}

// Cluster is some servers, and a client that moves between them.
type Cluster struct {
	// URL lists all of them.
	URL   string
	JS    jetstream.JetStream
	Nodes map[string]*Node
}

// Node is one server.
type Node struct {
	*testenv.Process
	Pid    int
	t      testing.TB
	config string
}

// Start returns once JetStream answers. A size of 1 is a server without clustering.
func Start(t testing.TB, size int) *Cluster {
	var clients, routes []string
	for range size {
		clients, routes = append(clients, testenv.FreeAddr(t)), append(routes, testenv.FreeAddr(t))
	}
	c := &Cluster{URL: "nats://" + strings.Join(clients, ",nats://"), Nodes: map[string]*Node{}}
	for i := range size {
		dir, name := t.TempDir(), fmt.Sprint("n", i)
		text := fmt.Sprintf("server_name: %s\nlisten: %q\njetstream: {store_dir: %q}\n", name, clients[i], dir)
		if size > 1 {
			text += fmt.Sprintf("cluster: {name: test, listen: %q, routes: [\"nats://%s\"]}\n", routes[i], strings.Join(routes, `", "nats://`))
		}
		n := &Node{t: t, config: filepath.Join(dir, "nats.conf")}
		testenv.Must(t, os.WriteFile(n.config, []byte(text), 0o600))
		c.Nodes[name] = n
		n.Start()
	}
	conn, err := nats.Connect(c.URL, nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.ReconnectWait(100*time.Millisecond))
	testenv.Must(t, err)
	t.Cleanup(conn.Close)
	c.JS, err = jetstream.New(conn)
	testenv.Must(t, err)
	testenv.Eventually(t, "JetStream", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := c.JS.AccountInfo(ctx)
		return err == nil
	})
	return c
}

// Start starts the server, or starts it again with what it held.
func (n *Node) Start() {
	self, _ := os.Executable()
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), configVariable+"="+n.config, "GORACE=report_bugs=0")
	n.Process = testenv.Start(n.t, cmd)
	n.Pid = cmd.Process.Pid
}

// Leader returns a stream's, once it has one and all its replicas are current.
func (c *Cluster) Leader(t testing.TB, stream string) (leader *Node) {
	testenv.Eventually(t, "a leader of "+stream, func() bool {
		s, err := c.JS.Stream(t.Context(), stream)
		if err != nil {
			return false
		}
		cluster := s.CachedInfo().Cluster
		for _, replica := range cluster.Replicas {
			if !replica.Current || replica.Offline {
				return false
			}
		}
		leader = c.Nodes[cluster.Leader]
		return leader != nil
	})
	return leader
}

// AwaitRoutes returns once a subject reaches its stream from every server. A new
// stream can have a leader before the others have heard of its subjects.
func (c *Cluster) AwaitRoutes(t testing.TB, subject string) {
	for url := range strings.SplitSeq(c.URL, ",") {
		conn, err := nats.Connect(url)
		testenv.Must(t, err)
		t.Cleanup(conn.Close)
		js, err := jetstream.New(conn)
		testenv.Must(t, err)
		testenv.Eventually(t, "a route for "+subject, func() bool {
			var refusal *jetstream.APIError // The stream answers, and stores nothing.
			_, err := js.Publish(t.Context(), subject, nil, jetstream.WithExpectStream("another"))
			return errors.As(err, &refusal)
		})
	}
}
