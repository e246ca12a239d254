package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/taglift/taglift/broker"
	brokerhttp "github.com/taglift/taglift/broker/http"
)

// ErrNoSchema says that the registry lacks the schema or subject asked for.
var ErrNoSchema = errors.New("the registry has no such schema")

// ErrNotFramed says that a payload does not start as the registry's do.
var ErrNotFramed = errors.New("the payload does not start with a schema's ID")

// RegistryOptions are the keys under `registry`.
type RegistryOptions struct{ brokerhttp.Options }

// Registry is a schema registry with Confluent's API. Its errors are
// ErrNoSchema or a *broker.Error. It is not safe for concurrent use.
type Registry struct {
	client *brokerhttp.Client
	types  map[int]sr.SchemaType // by ID, for Unframe
}

// Registry checks the options and reports all that is wrong to section, under
// the key `registry`. It does not touch the network.
func (o RegistryOptions) Registry(section broker.Options) *Registry {
	return &Registry{client: o.Client(broker.Within(section, "registry")), types: map[int]sr.SchemaType{}}
}

// Close ends its connections. It may be used again.
func (r *Registry) Close() { r.client.Close() }

// Register adds a schema to a subject, unless it is there, and returns its ID.
func (r *Registry) Register(ctx context.Context, subject string, s sr.Schema) (id int, err error) {
	var found struct{ ID int }
	err = r.call(ctx, s, &found, "subjects", subject, "versions")
	return found.ID, err
}

// Find returns the ID that a schema has in a subject.
func (r *Registry) Find(ctx context.Context, subject string, s sr.Schema) (id int, err error) {
	var found struct{ ID int }
	err = r.call(ctx, s, &found, "subjects", subject)
	return found.ID, err
}

// Latest fetches a subject's newest version.
func (r *Registry) Latest(ctx context.Context, subject string) (found sr.SubjectSchema, err error) {
	err = r.call(ctx, nil, &found, "subjects", subject, "versions", "latest")
	return found, err
}

// Schema fetches the schema that has an ID.
func (r *Registry) Schema(ctx context.Context, id int) (found sr.Schema, err error) {
	err = r.call(ctx, nil, &found, "schemas", "ids", strconv.Itoa(id))
	return found, err
}

// CheckCompatible returns nil if a schema may follow a subject's newest
// version, or the subject has none.
func (r *Registry) CheckCompatible(ctx context.Context, subject string, s sr.Schema) error {
	var result sr.CheckCompatibilityResult
	switch err := r.call(ctx, s, &result, "compatibility", "subjects", subject, "versions", "latest"); {
	case errors.Is(err, ErrNoSchema):
		return nil
	case err != nil || result.Is:
		return err
	}
	return &broker.Error{Step: broker.StepLogin, Remedy: incompatible,
		Err: fmt.Errorf("the registry finds the schema incompatible with subject %q: %.400q", subject, strings.Join(result.Messages, "; "))}
}

const incompatible = "use another subject, or change the schema or the subject's compatibility level"

// call posts in, or gets if that is nil.
func (r *Registry) call(ctx context.Context, in, out any, path ...string) (err error) {
	const mediaType = "application/vnd.schemaregistry.v1+json"
	for i := range path {
		path[i] = url.PathEscape(path[i])
	}
	method, to, body := http.MethodGet, r.client.URL().JoinPath(path...), []byte(nil)
	if in != nil {
		method = http.MethodPost
		if body, err = json.Marshal(in); err != nil {
			return err
		}
	}
	if path[0] == "compatibility" {
		to.RawQuery = "verbose=true"
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	a, err := r.client.Do(ctx, method, to, http.Header{"Content-Type": {mediaType}, "Accept": {mediaType}}, body)
	if err == nil {
		err = decodeAnswer(a, out)
	}
	if e, ok := errors.AsType[*broker.Error](err); ok {
		return &broker.Error{Step: e.Step, Err: fmt.Errorf("schema registry: %w", e.Err), Remedy: "under registry, " + e.Remedy}
	}
	return err
}

func decodeAnswer(a *brokerhttp.Answer, out any) error {
	e := a.Err()
	if e == nil {
		if err := json.Unmarshal(a.Body, out); err != nil {
			return &broker.Error{Step: broker.StepLogin, Err: fmt.Errorf("the answer is not a registry's: %w", err), Remedy: "check url"}
		}
		return nil
	}
	var refusal sr.ResponseError
	if json.Unmarshal(a.Body, &refusal) == nil && refusal.Message != "" {
		e.Err = fmt.Errorf("%.400q (error %d)", refusal.Message, refusal.ErrorCode)
	}
	switch {
	case refusal.ErrorCode >= 40401 && refusal.ErrorCode <= 40403: // no subject, version or schema
		return ErrNoSchema
	case a.Status == http.StatusConflict:
		e.Step, e.Remedy = broker.StepLogin, incompatible
	case a.Status == http.StatusUnprocessableEntity:
		e.Step, e.Remedy = broker.StepLogin, "check the schema, and that the registry is not read-only"
	}
	return e
}

// Frame returns what goes before a payload of a schema: a zero, its ID, and for
// Protobuf the index of the schema's first message.
func Frame(id int, kind sr.SchemaType) []byte {
	var index []int
	if kind == sr.TypeProtobuf {
		index = []int{0}
	}
	prefix, _ := new(sr.ConfluentHeader).AppendEncode(nil, id, index) // It never fails.
	return prefix
}

// Framed is a payload with its frame taken off.
type Framed struct {
	ID   int // of the schema
	Type sr.SchemaType
	// Index leads to the message within a Protobuf schema, 32 deep at most.
	Index   []int
	Payload []byte
}

// Unframe reads a payload's frame, and asks the registry for the type of a
// schema that is new to it. ErrNotFramed and ErrNoSchema are faults of the
// payload; any other error is the registry's.
func (r *Registry) Unframe(ctx context.Context, payload []byte) (f Framed, err error) {
	const maxDepth, maxTypes = 32, 4096
	var header sr.ConfluentHeader
	if f.ID, f.Payload, err = header.DecodeID(payload); err != nil {
		return Framed{}, ErrNotFramed
	}
	var known bool
	if f.Type, known = r.types[f.ID]; !known {
		schema, err := r.Schema(ctx, f.ID)
		if err != nil {
			return Framed{}, fmt.Errorf("schema %d: %w", f.ID, err)
		}
		if len(r.types) == maxTypes {
			clear(r.types)
		}
		f.Type, r.types[f.ID] = schema.Type, schema.Type
	}
	if f.Type == sr.TypeProtobuf {
		if f.Index, f.Payload, err = header.DecodeIndex(f.Payload, maxDepth); err != nil {
			return Framed{}, fmt.Errorf("%w and a message's index", ErrNotFramed)
		}
	}
	return f, nil
}
