package central

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	brokernats "github.com/taglift/taglift/broker/nats"
)

// version is that of the subjects, the packets, the headers and all that is stored.
const version = 1

// The input stream's metadata, from which sites and workers learn the layout.
const (
	metaVersion    = "taglift.version"
	metaPartitions = "taglift.partitions"
	metaID         = "taglift.id" // tells it from an earlier stream of its name
)

// hub is a connection, and the tier's streams and buckets.
type hub struct {
	*place
	link *brokernats.Link
	js   jetstream.JetStream
	layout
	lease time.Duration

	in, out, checkpoints jetstream.Stream
	workers, claims      jetstream.KeyValue
}

type layout struct {
	inputID    string
	partitions int // of each site
}

func layoutOf(in *jetstream.StreamInfo) (layout, error) {
	meta := in.Config.Metadata
	n, err := strconv.Atoi(meta[metaPartitions])
	if err != nil || n < 1 || n > maxPartitions || meta[metaVersion] != strconv.Itoa(version) {
		return layout{}, fmt.Errorf("the stream %s was made by a later release, or not by a worker", in.Config.Name)
	}
	return layout{meta[metaID], n}, nil
}

// connect finds the tier's streams and buckets, and makes those that are missing if
// it may create. Those that exist are never changed. The caller closes the link.
func (t *Tier) connect(ctx context.Context, create bool) (h *hub, err error) {
	h = &hub{place: &t.options.place}
	if h.link, err = t.dialer.Connect(ctx); err != nil {
		return nil, err
	}
	var major, minor int
	_, _ = fmt.Sscanf(h.link.ConnectedServerVersion(), "%d.%d", &major, &minor)
	if major < 2 || major == 2 && minor < 11 { // It would ignore the header that fences.
		err = fmt.Errorf("the server has version %s, and workers need 2.11 or later", h.link.ConnectedServerVersion())
	} else if h.js, err = h.link.JetStream(h.Domain); err == nil {
		err = h.find(ctx, &t.options, create)
	}
	if err != nil {
		h.link.Close()
		return nil, err
	}
	return h, nil
}

func (h *hub) find(ctx context.Context, o *options, create bool) (err error) {
	// attach does nothing after an error.
	attach := func(name string, lookUp, build func(context.Context) error) {
		if err != nil {
			return
		}
		if err = h.link.Ask(ctx, lookUp); isMissing(err) && create {
			if err = h.link.Ask(ctx, build); errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
				err = h.link.Ask(ctx, lookUp)
			}
		}
		if isMissing(err) {
			err = fmt.Errorf("there is no %s yet; the first worker makes it", name)
		} else if err != nil {
			err = brokernats.Explain(fmt.Errorf("%s: %w", name, err))
		}
	}
	stream := func(c jetstream.StreamConfig) (s jetstream.Stream) {
		c.Replicas = o.Replicas
		attach("stream "+c.Name,
			func(ctx context.Context) (err error) { s, err = h.js.Stream(ctx, c.Name); return err },
			func(ctx context.Context) (err error) { s, err = h.js.CreateStream(ctx, c); return err })
		return s
	}
	bucket := func(c jetstream.KeyValueConfig) (kv jetstream.KeyValue) {
		c.Replicas = o.Replicas
		attach("bucket "+c.Bucket,
			func(ctx context.Context) (err error) { kv, err = h.js.KeyValue(ctx, c.Bucket); return err },
			func(ctx context.Context) (err error) { kv, err = h.js.CreateKeyValue(ctx, c); return err })
		return kv
	}
	h.in = stream(jetstream.StreamConfig{
		Name: h.stream("in"), Subjects: []string{h.subject("in", "*", "*")}, MaxAge: o.MaxAge, Discard: jetstream.DiscardNew,
		MaxConsumers: 100_000, // Each partition has one, and a server's default is 1,000.
		Metadata:     map[string]string{metaVersion: strconv.Itoa(version), metaPartitions: strconv.Itoa(o.Partitions), metaID: rand.Text()[:10]},
	})
	h.out = stream(jetstream.StreamConfig{
		Name: h.stream("out"), Subjects: []string{h.subject("out", ">"), h.subject("fence", ">")}, MaxAge: o.MaxAge, Discard: jetstream.DiscardNew,
	})
	h.checkpoints = stream(jetstream.StreamConfig{Name: h.stream("checkpoints"), Subjects: []string{h.subject("checkpoint", ">")}})
	h.claims = bucket(jetstream.KeyValueConfig{Bucket: h.stream("partitions")})
	h.workers = bucket(jetstream.KeyValueConfig{Bucket: h.stream("workers"), TTL: o.Lease})
	if err != nil {
		return err
	}
	if h.layout, err = layoutOf(h.in.CachedInfo()); err != nil {
		return err
	} else if h.partitions != o.Partitions {
		return fmt.Errorf("the stream %s has %d partitions for each site, and this file asks for %d; that cannot change, so give the new tier another name",
			h.stream("in"), h.partitions, o.Partitions)
	}
	leases, err := h.js.Stream(ctx, "KV_"+h.workers.Bucket())
	if err == nil {
		h.lease = max(leases.CachedInfo().Config.MaxAge, time.Second)
	}
	return err
}

func isMissing(err error) bool {
	return errors.Is(err, jetstream.ErrStreamNotFound) || errors.Is(err, jetstream.ErrBucketNotFound)
}

// subjectsOf returns what follows a prefix in a stream's subjects, sorted. Unlike a
// listing of keys, that needs no consumer.
func (h *hub) subjectsOf(ctx context.Context, stream, prefix string) (rests []string, info *jetstream.StreamInfo, err error) {
	s, err := h.js.Stream(ctx, stream) // A handle cannot be shared for this.
	if err == nil {
		info, err = s.Info(ctx, jetstream.WithSubjectFilter(prefix+">"))
	}
	if err != nil {
		return nil, nil, fmt.Errorf("stream %s: %w", stream, err)
	}
	for _, subject := range slices.Sorted(maps.Keys(info.State.Subjects)) {
		rests = append(rests, strings.TrimPrefix(subject, prefix))
	}
	return rests, info, nil
}

var errReplaced = errors.New("the input stream has been replaced")

// listPartitions returns those that have input.
func (h *hub) listPartitions(ctx context.Context) (all []partitionID, err error) {
	keys, info, err := h.subjectsOf(ctx, h.stream("in"), h.subject("in", ""))
	if isMissing(err) || err == nil && info.Config.Metadata[metaID] != h.inputID {
		return nil, errReplaced
	}
	for _, key := range keys {
		if id, ok := parsePartition(key); ok && id.number < h.partitions {
			all = append(all, id)
		}
	}
	return all, err
}
