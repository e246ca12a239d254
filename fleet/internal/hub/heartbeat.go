package hub

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	heartbeatFormat = 1
	// maxHeartbeat has room for the longest texts, with every character escaped.
	maxHeartbeat = 8 << 10
	// readAtOnce is how many heartbeats are asked for at a time.
	readAtOnce = 32
)

// What a site has done with the release that it was offered last.
const (
	Fetching   = "fetching"
	Trying     = "trying"
	Held       = "held"
	Refused    = "refused"
	RolledBack = "rolled back"
)

// Heartbeat is what a site says of itself. What is in order is left out.
type Heartbeat struct {
	Format int `json:"format"`
	// Sent is in Unix milliseconds by the site's clock, and Every is in seconds.
	Sent  int64  `json:"sent"`
	Every uint32 `json:"every"`
	Build string `json:"build,omitempty"`
	// Version is the last to pass its trial.
	Version uint64 `json:"version,omitempty"`
	Offer   Offer  `json:"offer,omitzero"`
	// Drift names the files that were edited on the box.
	Drift string `json:"drift,omitempty"`
	// Twin says that another box sends heartbeats for the site.
	Twin bool `json:"twin,omitempty"`
	// Problem is the gravest of Problems.
	Problems uint32 `json:"problems,omitempty"`
	Problem  string `json:"problem,omitempty"`
	Backlog  uint64 `json:"backlog,omitempty"`
	Stale    uint32 `json:"stale,omitempty"`
	// Expires is when the first certificate does, in Unix seconds.
	Expires int64 `json:"expires,omitempty"`
}

// Offer is a release that a site does not run, or not yet.
type Offer struct {
	Version uint64 `json:"version,omitempty"`
	State   string `json:"state"`
	Reason  string `json:"reason,omitempty"`
}

// TurnedDown reports whether the site will not run the release unless someone acts.
func (o Offer) TurnedDown() bool {
	return o.State == Held || o.State == Refused || o.State == RolledBack
}

// tidy makes the texts short and safe to print. Both ends do it, as a site may send anything.
func (b *Heartbeat) tidy() {
	for text, limit := range map[*string]int{&b.Build: 64, &b.Offer.State: 16, &b.Offer.Reason: 500, &b.Drift: 200, &b.Problem: 200} {
		words := strings.FieldsFunc(*text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
		if *text = strings.Join(words, " "); len(*text) > limit {
			*text = strings.ToValidUTF8((*text)[:limit-len("…")], "") + "…"
		}
	}
}

// Beat stores a site's heartbeat. last is the revision that the previous call on this
// connection returned, or 0; overtaken says that something else was stored since.
func (h *Hub) Beat(ctx context.Context, site string, b Heartbeat, last uint64) (revision uint64, overtaken bool, err error) {
	b.tidy()
	b.Format, b.Sent = heartbeatFormat, time.Now().UnixMilli()
	data, _ := json.Marshal(b) // It is only text and numbers.
	err = h.ask(ctx, "sending a heartbeat", func(ctx context.Context) (err error) {
		if last != 0 {
			revision, err = h.status.Update(ctx, Token(site), data, last)
			overtaken = isConflict(err)
		}
		if last == 0 || overtaken {
			revision, err = h.status.Put(ctx, Token(site), data)
		}
		return err
	})
	return revision, overtaken, err
}

// Heard is a site's last heartbeat, with times by the server's clock.
type Heard struct {
	Heartbeat
	At  time.Time
	Age time.Duration
}

// Heartbeats returns the last of each site that has sent one.
func (h *Hub) Heartbeats(ctx context.Context) (map[string]Heard, error) {
	keys, info, err := h.keys(ctx, h.status, "*")
	if err != nil {
		return nil, err
	}
	heard := map[string]Heard{}
	keys = slices.DeleteFunc(keys, func(key string) bool { return !IsSite(siteOf(key)) })
	for some := range slices.Chunk(keys, readAtOnce) {
		entries, err := h.readStatus(ctx, some)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			if e != nil {
				heard[siteOf(e.Key())] = Heard{decode(e), e.Created(), max(info.TimeStamp.Sub(e.Created()), 0)}
			}
		}
	}
	return heard, nil
}

func siteOf(token string) string { return strings.ReplaceAll(token, "=", ".") }

func (h *Hub) readStatus(ctx context.Context, keys []string) ([]jetstream.KeyValueEntry, error) {
	entries, errs := make([]jetstream.KeyValueEntry, len(keys)), make([]error, len(keys))
	return entries, h.ask(ctx, "reading heartbeats", func(ctx context.Context) error {
		var reads sync.WaitGroup
		for i, key := range keys {
			reads.Go(func() { entries[i], errs[i] = get(ctx, h.status, key) })
		}
		reads.Wait()
		return errors.Join(errs...)
	})
}

// endOfTime is the last second that RFC 3339 can write in every zone.
const endOfTime = 253402214399

func decode(e jetstream.KeyValueEntry) (b Heartbeat) {
	if json.Unmarshal(e.Value(), &b) != nil || b.Format != heartbeatFormat {
		return Heartbeat{Sent: e.Created().UnixMilli(), Problems: 1, Problem: "its heartbeat is damaged, or of a later format"}
	}
	b.tidy()
	b.Expires = min(max(b.Expires, 0), endOfTime)
	return b
}
