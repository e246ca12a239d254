package hub

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/taglift/taglift/fleet/internal/release"
)

func releaseKey(site string) string   { return Token(site) + ".release" }
func pieceKey(site, id string) string { return Token(site) + ".piece." + id }

// announcements returns the subject on which the server repeats a site's release
// once it has stored it.
func (h *Hub) announcements(site string) string { return "taglift.fleet." + h.name + "." + Token(site) }

// Publish stores the pieces that the site lacks, then its signed release, and then
// removes the pieces that only earlier releases had.
func (h *Hub) Publish(ctx context.Context, site string, signed []byte, pieces release.Pieces) error {
	stored, _, err := h.keys(ctx, h.releases, pieceKey(site, "*"))
	if err != nil {
		return err
	}
	for id, piece := range pieces {
		if i := slices.Index(stored, pieceKey(site, id)); i >= 0 {
			stored = slices.Delete(stored, i, i+1)
		} else if err := h.put(ctx, pieceKey(site, id), compress(piece)); err != nil {
			return err
		}
	}
	if err := h.put(ctx, releaseKey(site), signed); err != nil {
		return err
	}
	for _, key := range stored {
		if err := h.purge(ctx, h.releases, key); err != nil {
			return err
		}
	}
	return nil
}

func (h *Hub) put(ctx context.Context, key string, value []byte) error {
	return h.ask(ctx, "writing "+key, func(ctx context.Context) error {
		_, err := h.releases.Put(ctx, key, value)
		return err
	})
}

// read returns nil for a key that has no value.
func (h *Hub) read(ctx context.Context, key string) (value []byte, revision uint64, err error) {
	err = h.ask(ctx, "reading "+key, func(ctx context.Context) error {
		entry, err := get(ctx, h.releases, key)
		if entry != nil {
			value, revision = entry.Value(), entry.Revision()
		}
		return err
	})
	return value, revision, err
}

// Release returns what is published for a site, unchecked, or nil.
func (h *Hub) Release(ctx context.Context, site string) ([]byte, error) {
	signed, _, err := h.read(ctx, releaseKey(site))
	return signed, err
}

// Announcements yields each release that is published for a site from now on.
func (h *Hub) Announcements(ctx context.Context, site string) (<-chan *nats.Msg, error) {
	messages := make(chan *nats.Msg, 16)
	if _, err := h.link.ChanSubscribe(h.announcements(site), messages); err != nil {
		return nil, err
	}
	return messages, h.ask(ctx, "subscribing", h.link.Confirm)
}

// Piece returns a piece of a site's files, which it has checked against its ID.
func (h *Hub) Piece(ctx context.Context, site, id string) (piece []byte, err error) {
	packed, _, err := h.read(ctx, pieceKey(site, id))
	if err != nil {
		return nil, err
	}
	if r, err := gzip.NewReader(bytes.NewReader(packed)); err == nil {
		piece, _ = io.ReadAll(io.LimitReader(r, release.MaxPiece)) // The ID decides.
	}
	if release.ID(piece) != id {
		return nil, fmt.Errorf("the piece %s is missing, or is not the one that was signed", id)
	}
	return piece, nil
}

func compress(data []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(data) // A buffer takes everything.
	w.Close()
	return packed.Bytes()
}
