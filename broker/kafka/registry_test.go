package kafka

import (
	"bytes"
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	brokerhttp "github.com/taglift/taglift/broker/http"
	"github.com/taglift/taglift/internal/testenv/kafkafake"
)

func FuzzUnframe(f *testing.F) {
	fake := kafkafake.StartRegistry(f)
	fake.SeedSchema("a", 1, 1, sr.Schema{Type: sr.TypeJSON, Schema: "{}"})
	fake.SeedSchema("b", 1, 2, sr.Schema{Type: sr.TypeProtobuf, Schema: `syntax = "proto3"; message A {}`})
	registry := RegistryOptions{brokerhttp.Options{URL: fake.URL()}}.Registry(nil)
	f.Cleanup(registry.Close)
	for _, seed := range []string{"", "{}", "\x00\x00\x00\x00\x01{}", "\x00\x00\x00\x00\x02\x00x", "\x00\x00\x00\x00\x02\x7e", "\x00\x00\x00\x00\x09"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		framed, err := registry.Unframe(t.Context(), payload)
		switch {
		case errors.Is(err, ErrNotFramed), errors.Is(err, ErrNoSchema):
		case err != nil:
			t.Fatal(err)
		case !bytes.HasSuffix(payload, framed.Payload) || !bytes.HasPrefix(payload, Frame(framed.ID, sr.TypeJSON)):
			t.Errorf("% x is read as %+v", payload, framed)
		}
	})
}
