package sensors

import (
	"errors"
	"fmt"
	"log/slog"
	"sync"

	mochi "github.com/mochi-mqtt/server/v2"
	"github.com/mochi-mqtt/server/v2/listeners"
	"github.com/mochi-mqtt/server/v2/packets"
)

// StartBroker runs an MQTT broker on a host:port. It takes any client, keeps
// nothing on disk, and prints nothing.
func StartBroker(addr string) (stop func(), err error) {
	server := mochi.New(&mochi.Options{Logger: slog.New(slog.DiscardHandler)})
	stop = sync.OnceFunc(func() { server.Close() })
	err = errors.Join(
		server.AddHook(new(open), nil),
		server.AddListener(listeners.NewTCP(listeners.Config{ID: "tcp", Address: addr})),
	)
	if err == nil {
		err = server.Serve()
	}
	if err != nil {
		stop()
		return nil, fmt.Errorf("MQTT broker: %w", err)
	}
	return stop, nil
}

// open is a hook that lets every client do everything.
type open struct{ mochi.HookBase }

func (*open) Provides(event byte) bool {
	return event == mochi.OnConnectAuthenticate || event == mochi.OnACLCheck
}

func (*open) OnConnectAuthenticate(*mochi.Client, packets.Packet) bool { return true }

func (*open) OnACLCheck(*mochi.Client, string, bool) bool { return true }
