// Package data serves stored messages and dead letters.
package data

import (
	"fmt"
	"net/http"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/store"
	"github.com/taglift/taglift/web/internal/api"
)

type service struct{ gateway *pipeline.Gateway }

// Routes returns the package's part of the API.
func Routes(env *api.Env) []api.Route {
	s := service{env.Gateway}
	return []api.Route{
		api.Events("GET /streams/{stream}/tail", api.Viewer, "The latest readings of a stream, as they are stored", s.tail),
		api.JSON("GET /streams/{stream}/messages/{offset}", api.Viewer, "A stored message as RDF", s.message),
		api.Raw("GET /streams/{stream}/export", api.Viewer, "Stored messages as an RDF Message Log, or their readings as CSV", "application/octet-stream", s.export),
		api.Raw("GET /context", api.Viewer, "The RDF that describes the tags and assets", "application/octet-stream", s.context),
		api.JSON("POST /sinks/{sink}/replay", api.Admin, "Send stored messages to a sink again", s.replay),
		api.JSON("POST /sinks/{sink}/forget", api.Admin, "Give up the backlog of a sink that was removed", s.forget),
		api.JSON("GET /dead-letters", api.Viewer, "What could not be read or delivered, the newest first", s.letters),
		api.JSON("GET /dead-letters/{number}", api.Viewer, "A dead letter with its payload", s.letter),
		api.JSON("POST /dead-letters/retry", api.Admin, "Try dead letters again", s.retry),
		api.JSON("POST /dead-letters/purge", api.Admin, "Delete dead letters", s.purge),
	}
}

func (s service) log(stream string) (*store.Log, error) {
	l, err := s.gateway.Log(stream)
	if err != nil {
		return nil, api.Errorf(http.StatusNotFound, "%v", err)
	}
	return l, nil
}

// Stored is a message as a sink would get it.
type Stored struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

type place struct {
	Stream string         `path:"stream" json:"-"`
	Offset uint64         `path:"offset" json:"-"`
	Format message.Format `query:"format" json:"-"`
}

func (s service) message(_ *api.Request, at place) (Stored, error) {
	l, err := s.log(at.Stream)
	if err != nil {
		return Stored{}, err
	}
	if at.Format == message.Jelly {
		return Stored{}, api.Errorf(http.StatusBadRequest, "jelly is not text; export the stream to get it")
	}
	for m, err := range l.Messages(at.Offset) {
		if err != nil {
			return Stored{}, err
		}
		if m.ID.Offset != at.Offset {
			break
		}
		text, err := message.NewRenderer(at.Format).AppendDocument(nil, m)
		return Stored{m.ID.String(), string(text)}, err
	}
	return Stored{}, api.Errorf(http.StatusNotFound, "the store has no message %d of %s", at.Offset, at.Stream)
}

// Replay says what a sink is to get again.
type Replay struct {
	Sink string `path:"sink" json:"-"`
	// Stream is "" for all of the sink's.
	Stream string `json:"stream,omitempty"`
	// From is a time of receipt; without one, it gets all that is kept.
	From time.Time `json:"from,omitzero"`
}

// Replayed has the offset from which each stream now goes on.
type Replayed struct {
	Offsets map[string]uint64 `json:"offsets"`
}

func (s service) replay(r *api.Request, in Replay) (Replayed, error) {
	offsets, err := s.gateway.Replay(in.Sink, in.Stream, pipeline.Position{Time: in.From})
	r.Detail = fmt.Sprint("from ", offsets)
	return Replayed{offsets}, err
}

type sinkName struct {
	Sink string `path:"sink" json:"-"`
}

func (s service) forget(_ *api.Request, in sinkName) ([]pipeline.Orphan, error) {
	return s.gateway.Forget(in.Sink)
}
