package connections

import (
	"cmp"
	"context"
	"encoding/hex"
	"maps"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/taglift/taglift/internal/probe"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
	"github.com/taglift/taglift/web/internal/api"
)

const (
	listenTimeout = 15 * time.Minute
	tellEvery     = 500 * time.Millisecond
	maxHeard      = 20_000 // tags
	maxTopics     = 1_000
	maxPayload    = 16 << 10 // bytes that are shown of one
)

// Topic is the latest payload of a topic.
type Topic struct {
	Topic string `json:"topic"`
	// Payload is text, or hexadecimal if Binary. Of a long one, it is the start.
	Payload  string `json:"payload"`
	Binary   bool   `json:"binary,omitempty"`
	Size     int    `json:"size"`
	Messages int    `json:"messages"`
	// Problem says why it could not be read.
	Problem string `json:"problem,omitempty"`
}

// Heard is what has arrived since the last event.
type Heard struct {
	Entries []Entry `json:"entries"`
	Topics  []Topic `json:"topics"`
	// Full says that further tags or topics are being left out.
	Full bool `json:"full,omitempty"`
}

func (s *service) listen(r *api.Request, in Named, send func(Heard) error) error {
	source, err := sourceAs[southbound.Source](s, Unsaved{Named: in}, "listen")
	if err != nil {
		return err
	}
	ctx, end, err := s.begin(r, listenTimeout)
	if err != nil {
		return err
	}
	defer end()
	h := &hearing{
		tabled: s.tabled(in.Name), metas: map[place]*tag.Meta{}, messages: map[string]int{},
		readings: map[place]tag.Reading{}, topics: map[string]Topic{},
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	ended := make(chan error)
	go func() {
		_, err := (&probe.Listener{Heard: h.reading, Payload: h.payload}).Listen(ctx, source)
		ended <- err
	}()
	tick := time.NewTicker(tellEvery)
	defer tick.Stop()
	for {
		select {
		case err := <-ended:
			return s.explain(err)
		case <-tick.C:
			if send(h.take()) != nil {
				stop()
			}
		}
	}
}

// hearing keeps the latest of each tag and topic until it is taken.
type hearing struct {
	tabled map[place]bool

	mu       sync.Mutex
	metas    map[place]*tag.Meta // of every tag so far
	messages map[string]int      // of every topic so far
	full     bool
	readings map[place]tag.Reading
	topics   map[string]Topic
}

func (h *hearing) reading(r tag.Reading) {
	h.mu.Lock()
	defer h.mu.Unlock()
	at := place{r.Address, r.Member}
	meta, known := h.metas[at]
	if !known && len(h.metas) == maxHeard {
		h.full = true
		return
	}
	r.Meta = cmp.Or(r.Meta, meta)
	h.metas[at], h.readings[at] = r.Meta, r
}

func (h *hearing) payload(topic string, payload []byte, problem error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.messages[topic] == 0 && len(h.messages) == maxTopics {
		h.full = true
		return
	}
	h.messages[topic]++
	t := Topic{Topic: topic, Binary: !utf8.Valid(payload), Size: len(payload), Messages: h.messages[topic]}
	if t.Binary {
		t.Payload = hex.EncodeToString(payload[:min(len(payload), maxPayload/2)])
	} else {
		t.Payload = string(payload[:min(len(payload), maxPayload)])
	}
	if problem != nil {
		t.Problem = problem.Error()
	}
	h.topics[topic] = t
}

func (h *hearing) take() Heard {
	h.mu.Lock()
	defer h.mu.Unlock()
	heard := Heard{Entries: []Entry{}, Topics: slices.AppendSeq([]Topic{}, maps.Values(h.topics)), Full: h.full}
	for _, r := range h.readings {
		heard.Entries = append(heard.Entries, entryOf(r, h.tabled))
	}
	clear(h.readings)
	clear(h.topics)
	return heard
}
