package redis_test

import (
	"context"
	"fmt"
	"testing"

	client "github.com/redis/go-redis/v9"

	"github.com/taglift/taglift/internal/sourcetest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/southbound/redis"
)

func start(t *testing.T) (sourcetest.Log, *client.Client) {
	server := testenv.StartRedis(t)
	c := client.NewClient(&client.Options{Addr: server.Addr, ReadTimeout: testenv.Patience})
	t.Cleanup(func() { c.Close() })
	return sourcetest.Log{
		Connector: redis.Connector(), Addr: server.Addr, Group: "group: crew\ntakeover: 2s",
		Options: func(addr, name string) string { return fmt.Sprintf("url: redis://%s\nstream: %s", addr, name) },
		Create:  func(*testing.T, string) {},
		Publish: func(name, payload string) error {
			return c.XAdd(context.Background(), &client.XAddArgs{Stream: name, Values: []string{"data", payload}}).Err()
		},
		Forget: func(t *testing.T) { testenv.Must(t, c.FlushAll(t.Context()).Err()) },
		Offset: func(t *testing.T, name string, n int) string {
			return c.XRange(t.Context(), name, "-", "+").Val()[n].ID
		},
	}, c
}

func TestSuite(t *testing.T) {
	log, _ := start(t)
	log.Suite(t)
}

func TestPositions(t *testing.T) {
	t.Parallel()
	log, _ := start(t)
	log.Positions(t)
}

func TestAnEntryOfPlainFieldsHasItsIDsTime(t *testing.T) {
	t.Parallel()
	log, c := start(t)
	testenv.Must(t, c.XAdd(t.Context(), &client.XAddArgs{Stream: "oven", ID: "1767225600120-0", Values: []string{"temp", "181.5"}}).Err())
	run := sourcetest.Start(t, redis.Connector(), sourcetest.Config{Options: log.Options(log.Addr, "oven")})
	r := run.WaitReadings("oven#/temp", 1)[0]
	if value, _ := r.Value.Float(); value != 181.5 || r.Time.UnixMilli() != 1767225600120 {
		t.Errorf("got %+v", r)
	}
}
