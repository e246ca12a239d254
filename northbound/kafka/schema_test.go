package kafka_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bufbuild/protocompile"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/dynamicpb"

	brokerhttp "github.com/taglift/taglift/broker/http"
	brokerkafka "github.com/taglift/taglift/broker/kafka"
	"github.com/taglift/taglift/internal/sinktest"
	"github.com/taglift/taglift/internal/testenv/kafkafake"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/kafka"
	"github.com/taglift/taglift/rdf"
)

func withRegistry(t *testing.T, format, more string) (*kafkafake.Kafka, *srfake.Registry, string) {
	t.Parallel()
	k, registry := kafkafake.Start(t, kfake.SeedTopics(1, "rdf")), kafkafake.StartRegistry(t, srfake.WithAuth("Bearer abc"))
	return k, registry, fmt.Sprintf("url: %s\ntopic: rdf\nformat: %s\nregistry: {url: '%s', token: abc%s}", k.URL(), format, registry.URL(), more)
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// A consumer that knows only the registry must be able to read each payload.
func TestPayloadsFitTheRegisteredSchema(t *testing.T) {
	for format, fits := range map[message.Format]func(t *testing.T, schema string, payload []byte){
		message.JSONLD: func(t *testing.T, schema string, payload []byte) {
			compiler, document := jsonschema.NewCompiler(), any(nil)
			must(0, compiler.AddResource("s.json", must(jsonschema.UnmarshalJSON(strings.NewReader(schema)))(t)))(t)
			must(0, json.Unmarshal(payload, &document))(t)
			must(0, must(compiler.Compile("s.json"))(t).Validate(document))(t)
		},
		message.Jelly: func(t *testing.T, schema string, payload []byte) {
			compiler := protocompile.Compiler{Resolver: &protocompile.SourceResolver{Accessor: protocompile.SourceAccessorFromMap(map[string]string{"s": schema})}}
			frame := dynamicpb.NewMessage(must(compiler.Compile(t.Context(), "s"))(t)[0].Messages().Get(0))
			if must(0, proto.Unmarshal(payload, frame))(t); len(frame.GetUnknown()) > 0 {
				t.Errorf("the schema does not cover % x", frame.GetUnknown())
			}
		},
	} {
		t.Run(format.String(), func(t *testing.T) {
			k, fake, options := withRegistry(t, format.String(), "")
			sinktest.Start(t, kafka.Connector(), options, sinktest.Stocked(t, 3)).WaitDrained()
			registry := brokerkafka.RegistryOptions{Options: brokerhttp.Options{URL: fake.URL(), Token: "abc"}}.Registry(nil)
			defer registry.Close()
			registered, records := must(registry.Latest(t.Context(), "rdf-value"))(t), read(t, k, "rdf")
			for _, r := range records {
				framed := must(registry.Unframe(t.Context(), r.Body))(t)
				fits(t, registered.Schema.Schema, framed.Payload)
				quads := must(format.NewReader(bytes.NewReader(framed.Payload), rdf.Options{}).ReadMessage())(t)
				if framed.ID != registered.ID || len(quads) == 0 || len(records) != 4 {
					t.Errorf("%s, one of %d, has schema %d and %d quads", r.ID, len(records), framed.ID, len(quads))
				}
			}
		})
	}
}

func TestIncompatibleSchemaPausesAndRegistersNothing(t *testing.T) {
	_, fake, options := withRegistry(t, "jsonld", "")
	fake.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasPrefix(r.URL.Path, "/compatibility/subjects/rdf-value/") {
			return false
		}
		fmt.Fprint(w, `{"is_compatible": false, "messages": ["TYPE_CHANGED"]}`)
		return true
	})
	run := sinktest.Start(t, kafka.Connector(), options, sinktest.Stocked(t, 1))
	if status := run.WaitPaused(); !strings.Contains(status.Error, "TYPE_CHANGED") || fake.SubjectExists("rdf-value") {
		t.Errorf("the reason is %q", status.Error)
	}
	fake.ClearInterceptors()
	run.WaitDrained()
}

func TestLatestSchemaIsFetched(t *testing.T) {
	k, fake, options := withRegistry(t, "jsonld", ", use: latest, subject: plant/rdf")
	run := sinktest.Start(t, kafka.Connector(), options, sinktest.Stocked(t, 1))
	run.WaitError(`no subject "plant/rdf"`)
	fake.SeedSchema("plant/rdf", 1, 258, sr.Schema{Type: sr.TypeJSON, Schema: "{}"})
	run.WaitDrained()
	if body := read(t, k, "rdf")[0].Body; !bytes.HasPrefix(body, []byte("\x00\x00\x00\x01\x02{")) {
		t.Errorf("the payload is %q", body)
	}
}

func TestOwnSchemaIsRegistered(t *testing.T) {
	const text = `{"type":"object","title":"Plant"}`
	file := filepath.Join(t.TempDir(), "plant.schema.json")
	must(0, os.WriteFile(file, []byte(text), 0o600))(t)
	_, fake, options := withRegistry(t, "ndjsonld", ", schema_file: "+file)
	sinktest.Start(t, kafka.Connector(), options, sinktest.Stocked(t, 1)).WaitDrained()
	if got, _ := fake.GetSchema("rdf-value", 1); got.Schema.Schema != text {
		t.Errorf("the registry has %+v", got)
	}
}

func TestOnlyRegisterWritesToTheRegistry(t *testing.T) {
	_, fake, options := withRegistry(t, "jelly", "")
	sink, _, err := sinktest.New(t, kafka.Connector(), options)
	must(must(sink, err)(t).(northbound.Prober).Probe(t.Context()))(t)
	sinktest.Start(t, kafka.Connector(), strings.Replace(options, "abc", "abc, use: existing", 1), sinktest.Stocked(t, 1)).WaitError("lacks the sink's schema")
	sinktest.Start(t, kafka.Connector(), strings.Replace(options, "abc", "wrong", 1), sinktest.Stocked(t, 1)).WaitPaused()
	if fake.SubjectExists("rdf-value") {
		t.Error("the schema was registered")
	}
}
