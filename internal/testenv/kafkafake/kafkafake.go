// Package kafkafake runs franz-go's stand-ins for Kafka and its schema registry.
// It is apart from testenv, so that other tests need not link them.
package kafkafake

import (
	"context"
	"net"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/taglift/taglift/internal/testenv"
)

// Kafka is a cluster of one broker on loopback, which keeps its data across a
// restart.
type Kafka struct {
	*kfake.Cluster
	Addr string

	t          testing.TB
	options    []kfake.Opt
	advertised atomic.Pointer[net.TCPAddr]
}

// Start starts a cluster with more options, such as kfake.EnableSASL.
func Start(t testing.TB, options ...kfake.Opt) *Kafka {
	t.Helper()
	k := &Kafka{Addr: testenv.FreeAddr(t), t: t}
	k.options = append([]kfake.Opt{kfake.NumBrokers(1), kfake.DataDir(t.TempDir()), kfake.ListenFn(k.listen)}, options...)
	k.Advertise(k.Addr)
	k.Start()
	t.Cleanup(k.Stop)
	return k
}

// URL returns the broker's kafka:// address.
func (k *Kafka) URL() string { return "kafka://" + k.Addr }

// Start starts a stopped cluster again, on the same port.
func (k *Kafka) Start() {
	k.t.Helper()
	var err error
	if k.Cluster, err = kfake.NewCluster(k.options...); err != nil {
		k.t.Fatal(err)
	}
}

// Stop shuts the cluster down.
func (k *Kafka) Stop() { k.Close() }

// Advertise has the broker give another address as its own. Without that, a
// client goes round a testenv.Proxy after its first request.
func (k *Kafka) Advertise(addr string) {
	k.t.Helper()
	a, err := net.ResolveTCPAddr("tcp", addr)
	if err != nil {
		k.t.Fatal(err)
	}
	k.advertised.Store(a)
}

func (k *Kafka) listen(network, _ string) (net.Listener, error) {
	l, err := net.Listen(network, k.Addr)
	return listener{l, k}, err
}

type listener struct {
	net.Listener
	kafka *Kafka
}

func (l listener) Addr() net.Addr { return l.kafka.advertised.Load() }

// Client returns a client that reaches the broker directly, whatever it
// advertises. The end of the test closes it.
func (k *Kafka) Client(t testing.TB, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(k.Addr), kgo.Dialer(func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, k.Addr)
	}))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

// StartRegistry starts a schema registry on loopback. It finds every schema
// compatible, unless a test intercepts the request.
func StartRegistry(t testing.TB, options ...srfake.Option) *srfake.Registry {
	r := srfake.New(options...)
	t.Cleanup(r.Close)
	return r
}
