package redis_test

import (
	"fmt"
	"strings"
	"testing"

	goredis "github.com/redis/go-redis/v9"

	"github.com/taglift/taglift/internal/sinktest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/redis"
)

func connect(t *testing.T, o goredis.Options) *goredis.Client {
	client := goredis.NewClient(&o)
	t.Cleanup(func() { client.Close() })
	return client
}

func do(t *testing.T, client *goredis.Client, args ...any) {
	t.Helper()
	if err := client.Do(t.Context(), args...).Err(); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, client *goredis.Client, key string) (records []northbound.Record) {
	t.Helper()
	entries, err := client.XRange(t.Context(), key, "-", "+").Result()
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		field := func(name string) string { text, _ := entry.Values[name].(string); return text }
		records = append(records, sinktest.Received(key, []byte(field("data")), field))
	}
	return records
}

func TestSuite(t *testing.T) {
	server := testenv.StartRedis(t, "--requirepass", "secret", "--proto-max-bulk-len", "1mb")
	client, count := connect(t, goredis.Options{Addr: server.Addr, Password: "secret"}), 0
	sinktest.Suite(t, redis.Connector(), sinktest.Peer{
		Addr: server.Addr, MaxMessage: 1 << 20, Once: true,
		Restart: func(*testing.T) { server.Stop(); server.Start() },
		Destination: func(t *testing.T) sinktest.Destination {
			count++
			key := fmt.Sprint("rdf:", count)
			return sinktest.Login("{url: 'redis://ADDR', password: PASSWORD, keep_alive: 100ms, stream: '"+key+"'}",
				func() []northbound.Record { return read(t, client, key) })
		},
	})
}

func TestCrashRepeatsNothing(t *testing.T) {
	t.Parallel()
	server, feed := testenv.StartRedis(t), sinktest.Stocked(t, 100)
	for range 2 {
		run := sinktest.Start(t, redis.Connector(), "{stream: rdf, url: '"+server.URL()+"'}", feed)
		run.WaitDrained()
		run.Stop()
		feed.Crash()
	}
	records := read(t, connect(t, goredis.Options{Addr: server.Addr}), "rdf")
	sinktest.Check(t, sinktest.Decode(t, records), sinktest.Numbers(feed.Messages()...), true)
}

func TestServerThatComesBackEmptyGetsTheContextAgain(t *testing.T) {
	t.Parallel()
	server, plant, feed := testenv.StartRedis(t, "--appendonly", "no"), sinktest.NewPlant(t), sinktest.NewFeed(sinktest.Site, "plant")
	temp := plant.Series("oven", "temp", "")
	feed.Append(plant.Message(temp))
	run := sinktest.Start(t, redis.Connector(), "{stream: rdf, url: '"+server.URL()+"'}", feed)
	run.WaitDrained()
	server.Stop()
	server.Start()
	feed.Append(plant.Message(temp))
	run.WaitDrained()
	sinktest.Check(t, sinktest.Decode(t, read(t, connect(t, goredis.Options{Addr: server.Addr}), "rdf")), []int64{1}, true)
}

func TestRefusalsEndByThemselves(t *testing.T) {
	for name, c := range map[string]struct {
		spoil, mend []any
		reason      string
		paused      bool
	}{
		"no memory":     {[]any{"CONFIG", "SET", "maxmemory", "1"}, []any{"CONFIG", "SET", "maxmemory", "0"}, "OOM", false},
		"not a stream":  {[]any{"SET", "rdf", "x"}, []any{"DEL", "rdf"}, "name a key that is a stream", true},
		"no permission": {[]any{"ACL", "SETUSER", "plant", "-xadd"}, []any{"ACL", "SETUSER", "plant", "+xadd"}, "ACL SETUSER", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, feed := testenv.StartRedis(t), sinktest.Stocked(t, 20)
			client := connect(t, goredis.Options{Addr: server.Addr})
			do(t, client, "ACL", "SETUSER", "plant", "on", ">secret", "~rdf", "+xadd", "+multi", "+exec")
			if name == "not a stream" {
				do(t, client, "ACL", "SETUSER", "plant", "+xrange", "+xrevrange")
			}
			do(t, client, c.spoil...)
			run := sinktest.Start(t, redis.Connector(), "{stream: rdf, username: plant, password: secret, url: '"+server.URL()+"'}", feed)
			if status := run.WaitError(c.reason); status.Paused != c.paused {
				t.Errorf("the status is %+v", status)
			}
			do(t, client, c.mend...)
			run.WaitDrained()
			sinktest.Check(t, sinktest.Decode(t, read(t, client, "rdf")), sinktest.Numbers(feed.Messages()...), true)
		})
	}
}

func TestKeysDatabaseAndTrimming(t *testing.T) {
	t.Parallel()
	server := testenv.StartRedis(t)
	sinktest.Start(t, redis.Connector(), "{stream: 'rdf:{asset}', max_len: 10, url: '"+server.URL()+"/3'}", sinktest.Stocked(t, 300)).WaitDrained()
	if n := len(read(t, connect(t, goredis.Options{Addr: server.Addr, DB: 3}), "rdf:line1/oven")); n < 10 || n > 110 {
		t.Errorf("the stream has %d entries, want 10 and at most a block of 100 more", n)
	}
}

func TestMutualTLS(t *testing.T) {
	t.Parallel()
	certs, addr := testenv.MakeCerts(t), testenv.FreeAddr(t)
	testenv.StartRedis(t, "--tls-port", testenv.Port(addr), "--tls-cert-file", certs.Cert, "--tls-key-file", certs.Key, "--tls-ca-cert-file", certs.CA)
	options := "stream: rdf\nurl: rediss://" + addr
	if status := sinktest.Start(t, redis.Connector(), options, sinktest.Stocked(t, 1)).WaitPaused(); !strings.Contains(status.Error, "set tls.ca") {
		t.Errorf("the reason is %q", status.Error)
	}
	sinktest.Start(t, redis.Connector(), options+fmt.Sprintf("\ntls: {ca: %s, cert: %s, key: %s}", certs.CA, certs.Cert, certs.Key), sinktest.Stocked(t, 1)).WaitDrained()
}

func TestWrongOptions(t *testing.T) {
	sinktest.Refuses(t, redis.Connector(), map[string]string{
		"stream: a":                "url: is required",
		"url: redis://127.0.0.1":   "stream: is required",
		"url: 127.0.0.1:6379":      "must be a server's address",
		"url: redis://127.0.0.1:0": "the port must be",
		"url: redis://127.0.0.1/x": "a database's number",
		"url: redis://:" + sinktest.WrongSecret + "@127.0.0.1": "must not hold a login",
		"url: redis://127.0.0.1\ntls: {server_name: a}":        "use rediss://",
		"max_len: 0": "must be at least 1",
	})
}
