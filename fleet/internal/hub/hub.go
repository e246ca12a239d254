// Package hub is a fleet's place on a NATS server: one key-value bucket of releases
// and one of heartbeats. A site needs no consumer, so its login can be held to its
// own subjects.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/taglift/taglift/broker"
	"github.com/taglift/taglift/broker/nats"
	"github.com/taglift/taglift/config"
)

// DefaultName is that of a fleet whose files give none.
const DefaultName = "taglift"

// ErrEmpty says that a fleet's buckets do not exist.
var ErrEmpty = errors.New("nothing has been pushed to this fleet yet")

var (
	validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)
	validSite = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)
)

// IsSite reports whether a text can be a site's ID.
func IsSite(id string) bool { return validSite.MatchString(id) }

// Token returns a site's ID as one token of a subject or a key.
func Token(site string) string { return strings.ReplaceAll(site, ".", "=") }

// Options are the keys that say where a fleet is. Embed them in a file's own.
type Options struct {
	nats.Options
	Name   string `yaml:"fleet"`
	Domain string `yaml:"domain"`
}

// Address is a fleet's, with a login.
type Address struct {
	Name   string
	domain string
	dialer *nats.Dialer
}

// Address checks the options, and reports what is wrong to their section.
func (o Options) Address(section *config.Section, client string) Address {
	a := Address{cmp.Or(o.Name, DefaultName), o.Domain, o.Dialer(section, client)}
	for key, name := range map[string]string{"fleet": o.Name, "domain": o.Domain} {
		if name != "" && !validName.MatchString(name) {
			section.Errorf(key, `must be 1 to 64 ASCII letters, digits, "-" and "_"`)
		}
	}
	return a
}

// Hub is one connection to a fleet. It is safe for concurrent use.
type Hub struct {
	name             string
	link             *nats.Link
	js               jetstream.JetStream
	releases, status jetstream.KeyValue
}

// Connect makes one attempt to reach a fleet.
func (a Address) Connect(ctx context.Context) (*Hub, error) { return a.connect(ctx, (*Hub).open) }

// Create is Connect, and makes the buckets if they are missing.
func (a Address) Create(ctx context.Context, replicas int) (*Hub, error) {
	return a.connect(ctx, func(h *Hub, ctx context.Context) error {
		if err := h.open(ctx); !errors.Is(err, ErrEmpty) {
			return err
		}
		return h.create(ctx, replicas)
	})
}

func (a Address) connect(ctx context.Context, prepare func(*Hub, context.Context) error) (_ *Hub, err error) {
	h := &Hub{name: a.Name}
	h.link, err = a.dialer.Connect(ctx)
	if refusal, ok := errors.AsType[*broker.Error](err); ok {
		return nil, fmt.Errorf("%w (%s)", err, refusal.Remedy)
	} else if err != nil {
		return nil, err
	}
	h.link.Quiet()
	if h.js, err = h.link.JetStream(a.domain); err == nil {
		err = prepare(h, ctx)
	}
	if err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

func (h *Hub) releasesBucket() string { return h.name + "-releases" }
func (h *Hub) statusBucket() string   { return h.name + "-status" }

func (h *Hub) open(ctx context.Context) error {
	err := h.ask(ctx, "opening the fleet's buckets", func(ctx context.Context) (err error) {
		if h.releases, err = h.js.KeyValue(ctx, h.releasesBucket()); err == nil {
			h.status, err = h.js.KeyValue(ctx, h.statusBucket())
		}
		return err
	})
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		return ErrEmpty
	}
	return err
}

func (h *Hub) create(ctx context.Context, replicas int) error {
	return h.ask(ctx, "creating the fleet's buckets", func(ctx context.Context) (err error) {
		h.releases, err = h.js.CreateOrUpdateKeyValue(ctx, jetstream.KeyValueConfig{
			Bucket: h.releasesBucket(), Replicas: replicas,
			RePublish: &jetstream.RePublish{Source: h.subject(releaseKey("*")), Destination: h.announcements("{{wildcard(1)}}")},
		})
		if err != nil {
			return err
		}
		h.status, err = h.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: h.statusBucket(), Replicas: replicas, MaxValueSize: maxHeartbeat})
		if err != nil {
			return err
		}
		// With roll-ups, which a bucket allows, one site's message could clear them all.
		stream, err := h.stream(ctx, h.status)
		if err == nil {
			settings := stream.CachedInfo().Config
			settings.AllowRollup = false
			_, err = h.js.UpdateStream(ctx, settings)
		}
		return err
	})
}

// stream returns what holds a bucket.
func (h *Hub) stream(ctx context.Context, bucket jetstream.KeyValue) (jetstream.Stream, error) {
	return h.js.Stream(ctx, "KV_"+bucket.Bucket())
}

// subject returns that of a key among the releases.
func (h *Hub) subject(key string) string { return "$KV." + h.releasesBucket() + "." + key }

func (h *Hub) ask(ctx context.Context, doing string, request func(context.Context) error) error {
	if err := h.link.Ask(ctx, request); err != nil {
		return fmt.Errorf("%s: %w", doing, err)
	}
	return nil
}

// get returns nil for a key that has no value.
func get(ctx context.Context, bucket jetstream.KeyValue, key string) (jetstream.KeyValueEntry, error) {
	entry, err := bucket.Get(ctx, key)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return nil, nil
	}
	return entry, err
}

// keys returns those of a bucket's keys that match a filter, and the server's time.
func (h *Hub) keys(ctx context.Context, bucket jetstream.KeyValue, filter string) (keys []string, info *jetstream.StreamInfo, err error) {
	prefix := "$KV." + bucket.Bucket() + "."
	err = h.ask(ctx, "listing "+bucket.Bucket(), func(ctx context.Context) error {
		stream, err := h.stream(ctx, bucket)
		if err == nil {
			info, err = stream.Info(ctx, jetstream.WithSubjectFilter(prefix+filter))
		}
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	for subject := range info.State.Subjects {
		keys = append(keys, strings.TrimPrefix(subject, prefix))
	}
	return keys, info, nil
}

// purge removes the keys that match a filter, and leaves no trace of them.
func (h *Hub) purge(ctx context.Context, bucket jetstream.KeyValue, filter string) error {
	return h.ask(ctx, "removing "+filter, func(ctx context.Context) error {
		stream, err := h.stream(ctx, bucket)
		if err != nil {
			return err
		}
		return stream.Purge(ctx, jetstream.WithPurgeSubject("$KV."+bucket.Bucket()+"."+filter))
	})
}

// isConflict reports whether a key was not at the revision that a write expected.
func isConflict(err error) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (api.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence || api.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant)
}

// Closed is closed when the connection has ended.
func (h *Hub) Closed() <-chan struct{} { return h.link.Closed() }

// Close ends the connection.
func (h *Hub) Close() { h.link.Close() }
