package sparkplug

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/taglift/taglift/broker/mqtt"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/sparkplug/internal/host"
)

// state is a primary host's STATE, which tells edge nodes whether it listens.
type state struct {
	topic     string
	legacy    bool  // the topic and text of Sparkplug 2.2
	timestamp int64 // of this connection, shared by its will and its messages
}

func newState(hostID string, legacy bool) *state {
	if legacy {
		return &state{topic: "STATE/" + hostID, legacy: true}
	}
	return &state{topic: host.Namespace + "/STATE/" + hostID}
}

// begin returns the will for a new connection. Nodes ignore a timestamp older
// than one they have seen, so it never steps back with the clock.
func (s *state) begin(now time.Time) *mqtt.Message {
	s.timestamp = max(now.UnixMilli(), s.timestamp+1)
	return new(s.message(false))
}

func (s *state) message(online bool) mqtt.Message {
	m := mqtt.Message{Topic: s.topic, QoS: 1, Retain: true}
	switch {
	case !s.legacy:
		m.Payload = fmt.Appendf(nil, `{"online":%t,"timestamp":%d}`, online, s.timestamp)
	case online:
		m.Payload = []byte("ONLINE")
	default:
		m.Payload = []byte("OFFLINE")
	}
	return m
}

// observe takes a message on the host's own topic, and contradicts any that
// does not say it is online, such as the late will of an earlier connection.
func (s *state) observe(ctx context.Context, client *mqtt.Client, m *mqtt.Message, out *southbound.Output) error {
	said := struct {
		Online    bool  `json:"online"`
		Timestamp int64 `json:"timestamp"`
	}{Timestamp: s.timestamp}
	if s.legacy {
		said.Online = string(m.Payload) == "ONLINE"
	} else if json.Unmarshal(m.Payload, &said) != nil {
		said.Online = false
	}
	switch {
	case m.Retain && said.Timestamp > s.timestamp:
		out.Warn("host_id", errors.New("the broker had a STATE from the future, so nodes may ignore the gateway's; check this machine's clock"))
	case m.Retain: // It is from before this connection's own, which has replaced it.
	case !said.Online:
		out.Count("state_corrections", 1)
		return client.Publish(ctx, s.message(true))
	case said.Timestamp != s.timestamp:
		out.Warn("host_id", errors.New("another host application uses this host_id; give each its own"))
	}
	return nil
}
