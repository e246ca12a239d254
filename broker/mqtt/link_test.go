package mqtt_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/broker/mqtt"
	"github.com/taglift/taglift/internal/testenv"
)

func wantError(t *testing.T, err error, step mqtt.Step, text string) {
	t.Helper()
	if e, ok := errors.AsType[*mqtt.Error](err); !ok || e.Step != step || !strings.Contains(e.Error()+"; "+e.Remedy, text) {
		t.Errorf("got %#v (%v), want %s and %q", err, err, step, text)
	}
}

func waitEnd(t *testing.T, c *mqtt.Client) error {
	t.Helper()
	testenv.Eventually(t, "the connection to end", func() bool { return c.Err() != nil })
	<-c.Done()
	return c.Err()
}

func TestAReceiverMayStayAway(t *testing.T) {
	const count, size, keepAlive = 19, 1 << 20, 3 * time.Second // More than the inbox holds.
	eachProtocol(t, func(t *testing.T, options string) {
		c := connect(t, options+"keep_alive: "+keepAlive.String(), mqtt.Session{}, "a")
		publisher := connect(t, options, mqtt.Session{})
		for i := range count {
			must(t, publisher.Publish(t.Context(), mqtt.Message{Topic: "a", Payload: bytes.Repeat([]byte{byte(i)}, size), QoS: 1}))
		}
		select {
		case <-c.Done():
			t.Fatal(c.Err())
		case <-time.After(3 * keepAlive):
		}
		for i := range count {
			if m := receive(t, c); len(m.Payload) != size || m.Payload[0] != byte(i) {
				t.Fatalf("message %d is %d, of %d bytes", i, m.Payload[0], len(m.Payload))
			}
		}
		must(t, c.Publish(t.Context(), mqtt.Message{Topic: "b", QoS: 1}))
	})
}

func TestASilentLinkEndsEveryWait(t *testing.T) {
	t.Parallel()
	proxy, beats := testenv.StartProxy(t, mosquitto(t).Addr), make(chan bool, 100)
	c := connect(t, "keep_alive: 2s\nurl: mqtt://"+proxy.Addr, mqtt.Session{Heartbeat: func() { beats <- true }})
	testenv.Eventually(t, "a heartbeat", func() bool { return len(beats) > 0 })
	proxy.Swallow()
	wantError(t, c.Publish(t.Context(), mqtt.Message{Topic: "a", QoS: 1}), mqtt.StepNetwork, "silent for 3s")
	_, err := c.Receive(t.Context())
	wantError(t, err, mqtt.StepNetwork, "silent for 3s")

	d, _ := dialer("url: mqtt://" + proxy.Addr)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := d.Connect(ctx, mqtt.Session{}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestLongMessagesAreCut(t *testing.T) {
	t.Parallel()
	c := connect(t, "url: "+mosquitto(t).URL(), mqtt.Session{MaxPayload: 4}, "a")
	long := mqtt.UserProperty{Name: "k", Value: strings.Repeat("v", 60000)}
	for _, m := range []mqtt.Message{
		{Payload: []byte("123456")}, {Payload: make([]byte, 1<<20)},
		{Payload: []byte("1"), Properties: &mqtt.Properties{User: []mqtt.UserProperty{long, long, long}}}, {Payload: []byte("1234")},
	} {
		m.Topic, m.QoS = "a", 1
		must(t, c.Publish(t.Context(), m))
	}
	var got []string
	for range 4 {
		m := receive(t, c)
		got = append(got, fmt.Sprint(len(m.Payload), "+", min(m.Omitted, 9)))
	}
	if want := "[4+2 4+9 0+9 4+0]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestTheBrokersLimitsRefuseOneMessageAndNotTheConnection(t *testing.T) {
	t.Parallel()
	c := connect(t, "url: "+mosquitto(t, "max_packet_size 100", "retain_available false").URL(), mqtt.Session{})
	wantError(t, c.Publish(t.Context(), mqtt.Message{Topic: "a", QoS: 1, Payload: make([]byte, 100)}), mqtt.StepLogin, "too large")
	wantError(t, c.Publish(t.Context(), mqtt.Message{Topic: "a", Retain: true}), mqtt.StepLogin, "does not retain")
	wantError(t, c.Publish(t.Context(), mqtt.Message{Topic: "$SYS/a", QoS: 1}), mqtt.StepLogin, "not authorized")
	results := make(chan error)
	for range 200 { // Ten times what the broker takes at once.
		go func() { results <- c.Publish(t.Context(), mqtt.Message{Topic: "a", QoS: 1}) }()
	}
	for range 200 {
		if err := <-results; err != nil {
			t.Error(err)
		}
	}
}

// standIn is a server that answers one connection with the given bytes.
func standIn(t *testing.T, reply string) (options string) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { l.Close() })
	go func() {
		if conn, err := l.Accept(); err == nil {
			defer conn.Close()
			_, _ = io.WriteString(conn, reply)
			_, _ = io.Copy(io.Discard, conn)
		}
	}()
	return "url: mqtt://" + l.Addr().String()
}

func TestOddServers(t *testing.T) {
	t.Parallel()
	const welcome = "\x20\x03\x00\x00\x00"
	for _, c := range []struct {
		reply string
		step  mqtt.Step
		text  string
	}{
		{"HTTP/1.1 400 Bad Request\r\n\r\n", mqtt.StepNetwork, "not valid MQTT"},
		{"\x20\x02\x00\x01", mqtt.StepLogin, "set protocol"},
		{"\x20\x03\x00\x89\x00", mqtt.StepNetwork, "busy"},
		{welcome + "\xe0\x01\x8e", mqtt.StepLogin, "took over"},
		{welcome + "\x30\xff\xff\xff\xff\xff", mqtt.StepNetwork, "not valid MQTT"},
		{welcome + "\x32\x03\x00\x01a", mqtt.StepNetwork, "not valid MQTT"},
	} {
		client, err := try(t, standIn(t, c.reply), mqtt.Session{})
		if err == nil {
			err = waitEnd(t, client)
		}
		wantError(t, err, c.step, c.text)
	}
}

func TestWrongURLs(t *testing.T) {
	for options, want := range map[string]string{
		"url: tcp://127.0.0.1:1883":                      "must be a broker's address",
		"url: 127.0.0.1:1883":                            "must be a broker's address",
		"url: mqtt://127.0.0.1:70000":                    "the port must be",
		"url: mqtt://127.0.0.1/a":                        "nothing after them",
		"url: ws://127.0.0.1\ntls: {server_name: a}":     "use wss://",
		"url: ws://[::1]\nprotocol: 3.1.1\npassword: pw": "needs a username",
	} {
		if _, err := dialer(options); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", options, err, want)
		}
	}
}

func TestMatch(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"a/#", "a"}: true, {"a/#", "a/b/c"}: true, {"a/+", "a/"}: true, {"+/+", "/a"}: true, {"$share/g/a/+", "a/b"}: true, {"$SYS/#", "$SYS/a"}: true,
		{"a/+", "a"}: false, {"a/+", "a/b/c"}: false, {"a", "a/b"}: false, {"a/b", "a"}: false, {"#", "$SYS/a"}: false, {"+/a", "$SYS/a"}: false,
	} {
		if mqtt.Match(pair[0], pair[1]) != want {
			t.Errorf("%q: want %v", pair, want)
		}
	}
}
