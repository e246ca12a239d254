package kafka

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/taglift/taglift/broker/kafka"
	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
)

// The schemas say how a payload is laid out, and leave what it states to RDF.
// Registries hold them by their text, so to change one makes a new version.
const (
	jsonSchema = `{"$schema":"http://json-schema.org/draft-07/schema#","title":"RdfMessage","description":"An RDF Message as JSON-LD","type":"object"}`
	// A row is a message in Jelly's own schema, which on the wire is the same as bytes.
	jellySchema = `syntax = "proto3";
package taglift;

message JellyFrame {
  repeated bytes rows = 1;
  map<string, bytes> metadata = 15;
}
`
)

// The values of `use`.
const (
	useRegister = "register"
	useExisting = "existing"
	useLatest   = "latest"
)

type registryOptions struct {
	kafka.RegistryOptions
	Subject    string `yaml:"subject"`
	Use        string `yaml:"use"`
	SchemaFile string `yaml:"schema_file"`
}

// schema is what a sink's payloads are registered as.
type schema struct {
	sr.Schema
	registry     *kafka.Registry
	subject, use string
	frame        []byte // what goes before each payload, once it is resolved
}

func (o *registryOptions) check(setup northbound.Setup, topic string) *schema {
	report := setup.Options
	s := &schema{registry: o.Registry(report), subject: cmp.Or(o.Subject, topic+"-value"), use: cmp.Or(o.Use, useRegister)}
	switch setup.Settings.Format {
	case message.JSONLD, message.NDJSONLD:
		s.Schema = sr.Schema{Type: sr.TypeJSON, Schema: jsonSchema}
	case message.Jelly:
		s.Schema = sr.Schema{Type: sr.TypeProtobuf, Schema: jellySchema}
	default:
		report.Errorf("registry", "has no kind of schema for %s; set format to jsonld or jelly", setup.Settings.Format)
	}
	if setup.Settings.Batch != nil {
		report.Errorf("registry", "cannot go with batch, as a schema describes one message; Kafka batches and compresses by itself")
	}
	if known := []string{useRegister, useExisting, useLatest}; !slices.Contains(known, s.use) {
		report.Errorf("registry.use", "unknown value %q%s", s.use, suggest.Hint(s.use, known))
	}
	if o.SchemaFile == "" {
		return s
	}
	text, err := os.ReadFile(report.Path(o.SchemaFile))
	switch s.Schema.Schema = string(text); {
	case s.use == useLatest:
		report.Errorf("registry.schema_file", "has no effect with use: latest")
	case err != nil:
		report.Errorf("registry.schema_file", "%v", err)
	case s.Type == sr.TypeJSON && !json.Valid(text):
		report.Errorf("registry.schema_file", "%s is not JSON, and JSON-LD needs a JSON Schema", o.SchemaFile)
	}
	return s
}

// try checks all that resolve does, and registers nothing.
func (s *schema) try(ctx context.Context) error {
	defer s.registry.Close()
	if s.use == useRegister {
		return s.registry.CheckCompatible(ctx, s.subject, s.Schema)
	}
	_, err := s.id(ctx)
	return err
}

// resolve asks for the ID at each connection, as the registry may be a new one.
func (s *schema) resolve(ctx context.Context) error {
	defer s.registry.Close()
	id, err := s.id(ctx)
	s.frame = kafka.Frame(id, s.Type)
	return err
}

func (s *schema) id(ctx context.Context) (int, error) {
	mend := func(format string, args ...any) (int, error) {
		return 0, &northbound.ConfigError{Err: fmt.Errorf(format, args...)}
	}
	if s.use == useLatest {
		latest, err := s.registry.Latest(ctx, s.subject)
		switch {
		case errors.Is(err, kafka.ErrNoSchema):
			return mend("the schema registry has no subject %q; check registry.subject", s.subject)
		case err == nil && latest.Type != s.Type:
			return mend("subject %q has a schema of type %v, and the sink's format needs %v", s.subject, latest.Type, s.Type)
		}
		return latest.ID, err
	}
	id, err := s.registry.Find(ctx, s.subject, s.Schema)
	switch {
	case !errors.Is(err, kafka.ErrNoSchema):
		return id, err
	case s.use == useExisting:
		return mend("subject %q lacks the sink's schema; register it, or set registry.use to register", s.subject)
	}
	if err := s.registry.CheckCompatible(ctx, s.subject, s.Schema); err != nil {
		return 0, err
	}
	return s.registry.Register(ctx, s.subject, s.Schema)
}

// payload returns a document as the schema describes it. One of Jelly is a single
// frame after its length, and a Protobuf reader wants it bare.
func (s *schema) payload(body []byte) []byte {
	if s.Type != sr.TypeProtobuf {
		return body
	}
	_, n := binary.Uvarint(body)
	return body[n:]
}
