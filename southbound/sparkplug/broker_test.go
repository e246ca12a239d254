package sparkplug_test

import (
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"

	mochi "github.com/mochi-mqtt/server/v2"
	"github.com/mochi-mqtt/server/v2/listeners"
	"github.com/mochi-mqtt/server/v2/packets"

	"github.com/taglift/taglift/internal/sourcetest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/southbound/sparkplug"
	"github.com/taglift/taglift/southbound/sparkplug/internal/prototest"
)

// broker is an embedded MQTT broker that notes what its clients send. The test
// publishes through it directly, as a stand-in for edge nodes.
type broker struct {
	mochi.HookBase
	t      *testing.T
	addr   string
	server *mochi.Server

	mu      sync.Mutex
	packets []packets.Packet
}

func startBroker(t *testing.T) *broker {
	t.Helper()
	b := &broker{t: t, server: mochi.New(&mochi.Options{InlineClient: true, Logger: slog.New(slog.DiscardHandler)})}
	listener := listeners.NewTCP(listeners.Config{ID: "tcp", Address: "127.0.0.1:0"})
	b.must(b.server.AddHook(b, nil))
	b.must(b.server.AddListener(listener))
	b.must(b.server.Serve())
	b.addr = listener.Address()
	t.Cleanup(func() {
		// Closing while a client is still leaving can deadlock this broker.
		testenv.Eventually(t, "the clients to leave", func() bool { return len(b.server.Clients.GetByListener("tcp")) == 0 })
		b.must(b.server.Close())
	})
	return b
}

func (b *broker) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *broker) Provides(hook byte) bool {
	return hook == mochi.OnConnectAuthenticate || hook == mochi.OnACLCheck || hook == mochi.OnPacketRead
}

func (b *broker) OnConnectAuthenticate(_ *mochi.Client, p packets.Packet) bool {
	return string(p.Connect.Username) != "stranger"
}

func (b *broker) OnACLCheck(_ *mochi.Client, topic string, _ bool) bool {
	return !strings.Contains(topic, "forbidden")
}

func (b *broker) OnPacketRead(_ *mochi.Client, p packets.Packet) (packets.Packet, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.packets = append(b.packets, p.Copy(true))
	return p, nil
}

// received returns the clients' packets of some types, in order.
func (b *broker) received(types ...byte) []packets.Packet {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(b.packets), func(p packets.Packet) bool { return !slices.Contains(types, p.FixedHeader.Type) })
}

// waitFor waits until the clients have sent n packets of a type.
func (b *broker) waitFor(n int, kind byte) []packets.Packet {
	b.t.Helper()
	testenv.Eventually(b.t, packets.PacketNames[kind], func() bool { return len(b.received(kind)) >= n })
	return b.received(kind)
}

// send publishes a payload, given in Protobuf's text format, under spBv1.0.
func (b *broker) send(topic, text string) {
	b.t.Helper()
	b.must(b.server.Publish("spBv1.0/"+topic, prototest.Encode(text), false, 0))
}

// read starts a source on the broker at addr, and waits until it is up.
func read(t *testing.T, addr string, c sourcetest.Config) *sourcetest.Run {
	t.Helper()
	c.Options = "url: mqtt://" + addr + "\n" + c.Options
	run := sourcetest.Start(t, sparkplug.Connector(), c)
	run.WaitUp(true)
	return run
}
