package mqtt_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/broker/mqtt"
	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/testenv"
)

func dialer(text string) (*mqtt.Dialer, error) {
	var report config.Report
	var options mqtt.Options
	section := config.Parse("gateway.yaml", text, &report)
	section.Decode(&options)
	d := options.Dialer(section)
	return d, report.Err()
}

func try(t *testing.T, options string, s mqtt.Session) (*mqtt.Client, error) {
	t.Helper()
	d, err := dialer(options)
	must(t, err)
	c, err := d.Connect(t.Context(), s)
	if err == nil {
		t.Cleanup(c.Close)
	}
	return c, err
}

func connect(t *testing.T, options string, s mqtt.Session, filters ...string) *mqtt.Client {
	t.Helper()
	c, err := try(t, options, s)
	must(t, err)
	for _, filter := range filters {
		_, err := c.Subscribe(t.Context(), mqtt.Subscription{Filter: filter, QoS: 1})
		must(t, err)
	}
	return c
}

func receive(t *testing.T, c *mqtt.Client) *mqtt.Message {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	defer cancel()
	m, err := c.Receive(ctx)
	must(t, err)
	return m
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// mosquitto waits for the broker's own word, since among parallel tests an open
// port may be another's. It starts again if the port was taken.
func mosquitto(t *testing.T, lines ...string) *testenv.Mosquitto {
	t.Helper()
	m := testenv.StartMosquitto(t, "", lines...)
	testenv.Eventually(t, "Mosquitto to run", func() bool {
		if strings.Contains(m.Log(), "Address already in use") {
			m = testenv.StartMosquitto(t, "", lines...)
		}
		return strings.Contains(m.Log(), " running")
	})
	return m
}

// eachProtocol gives f the options for a Mosquitto of its own.
func eachProtocol(t *testing.T, f func(t *testing.T, options string), lines ...string) {
	t.Parallel()
	for _, protocol := range []string{"5", "3.1.1"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			f(t, fmt.Sprintf("url: %s\nprotocol: %s\n", mosquitto(t, lines...).URL(), protocol))
		})
	}
}

func TestOnlyUnacknowledgedMessagesComeAgain(t *testing.T) {
	eachProtocol(t, func(t *testing.T, options string) {
		session := mqtt.Session{ClientID: "reader", Expiry: time.Hour}
		c, publisher := connect(t, options, session, "a/#"), connect(t, options, mqtt.Session{})
		for _, text := range []string{"one", "two"} {
			must(t, publisher.Publish(t.Context(), mqtt.Message{Topic: "a/b", Payload: []byte(text), QoS: 1}))
		}
		c.Ack(receive(t, c))
		receive(t, c)
		c.Close()
		if _, err := c.Receive(t.Context()); !errors.Is(err, mqtt.ErrClosed) || c.SessionPresent() {
			t.Errorf("got %v, with the session present: %v", err, c.SessionPresent())
		}
		c = connect(t, options, session)
		if m := receive(t, c); string(m.Payload) != "two" || !m.Duplicate || !c.SessionPresent() {
			t.Errorf("got %+v, with the session present: %v", m, c.SessionPresent())
		}
	})
}

func TestWillFollowsAbortButNotClose(t *testing.T) {
	eachProtocol(t, func(t *testing.T, options string) {
		watcher := connect(t, options, mqtt.Session{}, "will")
		connect(t, options, mqtt.Session{Will: &mqtt.Message{Topic: "will", Payload: []byte("closed"), QoS: 1}}).Close()
		connect(t, options, mqtt.Session{Will: &mqtt.Message{Topic: "will", Payload: []byte("aborted"), QoS: 1}}).Abort()
		if m := receive(t, watcher); string(m.Payload) != "aborted" {
			t.Errorf("got %q", m.Payload)
		}
	})
}

func TestProperties(t *testing.T) {
	t.Parallel()
	c := connect(t, "url: "+mosquitto(t).URL(), mqtt.Session{}, "a")
	want := &mqtt.Properties{ContentType: "text/plain", ResponseTopic: "r", CorrelationData: []byte{1}, UTF8: true,
		User: []mqtt.UserProperty{{Name: "k", Value: "1"}, {Name: "k", Value: "2"}}}
	must(t, c.Publish(t.Context(), mqtt.Message{Topic: "a", Payload: []byte("x"), Properties: want}))
	if m := receive(t, c); !reflect.DeepEqual(m.Properties, want) || string(m.Payload) != "x" {
		t.Errorf("got %q with %+v", m.Payload, m.Properties)
	}
}
