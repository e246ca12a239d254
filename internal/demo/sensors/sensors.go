// Package sensors is the demo plant's MQTT side: a broker, and two machines
// that publish JSON to it.
package sensors

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/taglift/taglift/broker/mqtt"
	"github.com/taglift/taglift/internal/backoff"
)

// machine swings about its set points, as under a slow controller.
type machine struct {
	topic                 string
	temperature, humidity float64 // °C and %
	cycle                 time.Duration
}

func (m machine) message(now time.Time) mqtt.Message {
	swing := math.Sin(2 * math.Pi * float64(now.UnixNano()%int64(m.cycle)) / float64(m.cycle))
	temperature := m.temperature*(1+0.02*swing) + 0.4*(rand.Float64()-0.5)
	humidity := m.humidity*(1-0.08*swing) + 0.3*(rand.Float64()-0.5)
	payload := fmt.Appendf(nil, `{"ts": %d, "temperature": %.1f, "humidity": %.1f}`, now.UnixMilli(), temperature, humidity)
	return mqtt.Message{Topic: m.topic, Payload: payload, QoS: 1}
}

// Start publishes an oven's and a dryer's temperature and humidity once a second
// to the broker at a host:port, and reconnects if it is lost.
func Start(brokerAddr string) (stop func(), err error) {
	var check optionCheck
	dialer := mqtt.Options{URL: "mqtt://" + brokerAddr}.Dialer(&check)
	if check.err != nil {
		return nil, check.err
	}
	client, err := dialer.Connect(context.Background(), mqtt.Session{})
	if err != nil {
		return nil, fmt.Errorf("sensors: %w", err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		for {
			if client != nil {
				publish(ctx, client)
				client.Close()
			}
			if backoff.Sleep(ctx, time.Second) != nil {
				return
			}
			client, _ = dialer.Connect(ctx, mqtt.Session{}) // A failure is tried again.
		}
	}()
	return func() { cancel(); <-done }, nil
}

// publish goes on until ctx or the connection ends.
func publish(ctx context.Context, client *mqtt.Client) {
	machines := []machine{{"plant/line1/oven1", 180, 6, 90 * time.Second}, {"plant/line1/dryer1", 65, 32, 140 * time.Second}}
	for {
		for _, m := range machines {
			if client.Publish(ctx, m.message(time.Now())) != nil {
				return
			}
		}
		if backoff.Sleep(ctx, time.Second) != nil {
			return
		}
	}
}

// optionCheck stands in for a configuration file.
type optionCheck struct{ err error }

func (c *optionCheck) Errorf(key, format string, args ...any) {
	c.err = fmt.Errorf("sensors: %s: %s", key, fmt.Sprintf(format, args...))
}

func (c *optionCheck) Path(path string) string { return path }
