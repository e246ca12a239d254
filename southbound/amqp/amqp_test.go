package amqp_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	client "github.com/rabbitmq/amqp091-go"

	"github.com/taglift/taglift/internal/sourcetest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/southbound/amqp"
)

// One RabbitMQ serves all, as it is slow to start.
func TestRabbitMQ(t *testing.T) {
	broker := testenv.StartRabbitMQ(t)
	conn, err := client.Dial("amqp://guest:guest@" + broker.Addr + "/")
	testenv.Must(t, err)
	defer conn.Close()
	ch, err := conn.Channel()
	testenv.Must(t, err)
	testenv.Must(t, ch.Confirm(false))
	publisher := func(exchange string) func(name, payload string) error {
		return func(name, payload string) error {
			confirm, err := ch.PublishWithDeferredConfirmWithContext(context.Background(), exchange, name, false, false, client.Publishing{Body: []byte(payload)})
			if err == nil {
				confirm.Wait()
			}
			return err
		}
	}

	own := sourcetest.Log{
		Connector: amqp.Connector(), Addr: broker.Addr, Group: "group: crew", Publish: publisher("amq.topic"),
		Options: func(addr, name string) string {
			return fmt.Sprintf("url: amqp://%s\nexchange: amq.topic\nrouting_key: %s", addr, name)
		},
		Create: func(*testing.T, string) {},
		Forget: func(t *testing.T) {
			_, err := ch.QueueDelete("taglift-test-suite", false, false, false)
			testenv.Must(t, err)
		},
	}
	t.Run("suite", own.Suite)
	t.Run("own queue", own.Positions)

	t.Run("stream", sourcetest.Log{
		Connector: amqp.Connector(), Addr: broker.Addr, Publish: publisher(""), Start: "start: earliest",
		Options: func(addr, name string) string { return fmt.Sprintf("url: amqp://%s\nqueue: %s", addr, name) },
		Create: func(t *testing.T, name string) {
			ch, err := conn.Channel()
			testenv.Must(t, err)
			defer ch.Close()
			_, err = ch.QueueDeclare(name, true, false, false, false, client.Table{"x-queue-type": "stream"})
			testenv.Must(t, err)
		},
		Offset: func(_ *testing.T, _ string, n int) string { return fmt.Sprint(n) },
	}.Positions)

	t.Run("a probe takes nothing from a queue", func(t *testing.T) {
		_, err := ch.QueueDeclare("orders", true, false, false, false, nil)
		testenv.Must(t, err)
		testenv.Must(t, publisher("")("orders", "1"))
		options := "url: amqp://" + broker.Addr + "\nqueue: orders"
		probe := sourcetest.Start(t, amqp.Connector(), sourcetest.Config{Options: options, Probe: true})
		probe.WaitUp(true)
		sourcetest.Start(t, amqp.Connector(), sourcetest.Config{Options: options}).WaitReadings("orders", 1)
		if got := probe.Events(); len(got) > 0 {
			t.Errorf("the probe got %v", got)
		}
	})
	t.Run("errors name their remedy", func(t *testing.T) {
		for more, want := range map[string]string{
			"queue: absent": "no queue 'absent' in vhost '/'; create it on the broker",
			"queue: rdf":    "queue rdf is a stream; give start",
			"queue: orders\nusername: guest\npassword: wrong": "the login was refused; check username and password",
		} {
			run := sourcetest.Start(t, amqp.Connector(), sourcetest.Config{Options: "url: amqp://" + broker.Addr + "\n" + more})
			testenv.Eventually(t, want, func() bool {
				return publisher("")("rdf", "1") == nil && strings.Contains(run.Supervisor.Status().Error, want)
			})
			run.Stop()
		}
	})
}
