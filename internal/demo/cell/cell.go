// Package cell simulates a robot cell: the Sparkplug B edge node factory/cell1,
// with one device, robot.
package cell

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/taglift/taglift/broker/mqtt"
	"github.com/taglift/taglift/internal/backoff"
)

// Start runs the cell on the broker at a host:port, and returns once its births
// are sent. The cell prints nothing, reconnects by itself, and dies on stop.
func Start(brokerAddr string) (stop func(), err error) {
	var problems optionErrors
	n := &node{dialer: mqtt.Options{URL: "mqtt://" + brokerAddr}.Dialer(&problems)}
	ctx, cancel := context.WithCancel(context.Background())
	if err = errors.Join(problems...); err == nil {
		err = n.connect(ctx)
	}
	if err != nil {
		cancel()
		return nil, fmt.Errorf("starting the robot cell: %w", err)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		n.run(ctx)
	}()
	return func() { cancel(); <-done }, nil
}

// optionErrors collects what is wrong with the broker's address.
type optionErrors []error

func (e *optionErrors) Path(path string) string { return path }

func (e *optionErrors) Errorf(key, format string, args ...any) {
	*e = append(*e, fmt.Errorf("%s %s", key, fmt.Sprintf(format, args...)))
}

// node is the edge node.
type node struct {
	dialer     *mqtt.Dialer
	client     *mqtt.Client
	bdSeq, seq uint8
	robot      robot
}

func topic(verb string) string {
	if verb[0] == 'D' {
		return "spBv1.0/factory/" + verb + "/cell1/robot"
	}
	return "spBv1.0/factory/" + verb + "/cell1"
}

func (n *node) connect(ctx context.Context) (err error) {
	will := mqtt.Message{Topic: topic("NDEATH"), QoS: 1, Payload: message{}.bytes(payloadMetric, n.session())}
	if n.client, err = n.dialer.Connect(ctx, mqtt.Session{Will: &will}); err != nil {
		return err
	}
	if _, err = n.client.Subscribe(ctx, mqtt.Subscription{Filter: topic("NCMD"), QoS: 1}); err == nil {
		err = n.births(ctx)
	}
	if err != nil {
		n.client.Abort()
	}
	return err
}

// run serves until ctx ends. Each connection is dropped, so that its will goes out.
func (n *node) run(ctx context.Context) {
	var pause backoff.Backoff
	for {
		for n.second(ctx) == nil {
			pause.Reset()
		}
		n.client.Abort()
		for {
			if pause.Wait(ctx) != nil {
				return
			}
			if n.bdSeq++; n.connect(ctx) == nil {
				break
			}
		}
	}
}

// second answers commands for a second, and then reports what has changed.
func (n *node) second(ctx context.Context) error {
	wait, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	for {
		command, err := n.client.Receive(wait)
		if err != nil {
			break // Publishing fails too, unless the second is just over.
		}
		n.client.Ack(command)
		if asksRebirth(command.Payload) && n.births(ctx) != nil {
			break
		}
	}
	return n.publish(ctx, "DDATA", n.robot.step(time.Now())...)
}

func (n *node) session() message {
	return declare("bdSeq", typeInt64).varint(longValue, uint64(n.bdSeq))
}

func (n *node) births(ctx context.Context) error {
	n.seq = 0
	if err := n.publish(ctx, "NBIRTH", n.session(), declare(rebirthMetric, typeBoolean).boolean(false)); err != nil {
		return err
	}
	return n.publish(ctx, "DBIRTH", n.robot.birth(time.Now())...)
}

func (n *node) publish(ctx context.Context, verb string, metrics ...message) error {
	payload := message{}.time(payloadTime, time.Now()).varint(payloadSeq, uint64(n.seq))
	for _, metric := range metrics {
		payload = payload.bytes(payloadMetric, metric)
	}
	n.seq++
	return n.client.Publish(ctx, mqtt.Message{Topic: topic(verb), Payload: payload})
}
