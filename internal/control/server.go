package control

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/store"
)

// retryTimeout bounds the retry of one dead letter.
const retryTimeout = 30 * time.Second

// Letter is a dead letter, without the message that it may hold.
type Letter struct {
	Number    uint64    `json:"number"`
	Time      time.Time `json:"time"`
	Reason    string    `json:"reason"`
	Source    string    `json:"source,omitempty"`
	Address   string    `json:"address,omitempty"`
	Sink      string    `json:"sink,omitempty"`
	MessageID string    `json:"message_id,omitempty"`
	Size      int       `json:"size"` // of the payload
	Truncated bool      `json:"truncated,omitempty"`
	Payload   []byte    `json:"payload,omitempty"`
	// Failure says why a retry failed.
	Failure string `json:"failure,omitempty"`
}

// Selection is some dead letters: those with the numbers, or all for nil.
type Selection struct {
	Numbers  []uint64
	Payloads bool // whether they are wanted
}

type replayRequest struct {
	Sink, Stream string
	From         pipeline.Position
}

// Handler serves a gateway. loader is what a reload reads.
func Handler(g *pipeline.Gateway, loader pipeline.Loader) http.Handler {
	mux := http.NewServeMux()
	handle(mux, "status", func(context.Context, struct{}) (pipeline.Status, error) { return g.Status(), nil })
	handle(mux, "reload", func(context.Context, struct{}) (struct{}, error) { return struct{}{}, g.Reload(loader) })
	handle(mux, "replay", func(_ context.Context, r replayRequest) (map[string]uint64, error) {
		return g.Replay(r.Sink, r.Stream, r.From)
	})
	handle(mux, "forget", func(_ context.Context, sink string) ([]pipeline.Orphan, error) { return g.Forget(sink) })
	handle(mux, "context", func(_ context.Context, format string) ([]byte, error) { return RenderContext(g.Context(), format) })
	handle(mux, "letters", func(_ context.Context, s Selection) ([]Letter, error) { return eachLetter(g, s, nil) })
	handle(mux, "retry", func(ctx context.Context, s Selection) ([]Letter, error) {
		if g.Status().Started.IsZero() {
			return nil, pipeline.ErrNotRunning
		}
		return eachLetter(g, s, func(d store.DeadLetter) error {
			ctx, cancel := context.WithTimeout(ctx, retryTimeout)
			defer cancel()
			return g.Retry(ctx, d)
		})
	})
	handle(mux, "purge", func(_ context.Context, s Selection) (int, error) {
		letters, err := eachLetter(g, s, nil)
		if err != nil {
			return 0, err
		}
		return len(letters), g.PurgeDeadLetters(s.Numbers)
	})
	return mux
}

// handle serves a call whose argument and result are JSON.
func handle[In, Out any](mux *http.ServeMux, name string, f func(context.Context, In) (Out, error)) {
	mux.HandleFunc("POST /"+name, func(w http.ResponseWriter, r *http.Request) {
		var in In
		var out Out
		err := json.NewDecoder(r.Body).Decode(&in)
		if err == nil {
			out, err = f(r.Context(), in)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
			return
		}
		_ = json.NewEncoder(w).Encode(out) // The client has gone.
	})
}

// eachLetter lists the selected dead letters, and does something to each if asked.
func eachLetter(g *pipeline.Gateway, s Selection, do func(store.DeadLetter) error) (letters []Letter, err error) {
	var from uint64
	if s.Numbers != nil {
		from = slices.Min(s.Numbers)
	}
	for d, err := range g.DeadLetters(from) {
		if err != nil {
			return nil, err
		}
		if s.Numbers != nil && !slices.Contains(s.Numbers, d.Number) {
			continue
		}
		l := Letter{Number: d.Number, Time: d.Time, Reason: d.Reason, Source: d.Source, Address: d.Address, Sink: d.Sink, Size: len(d.Payload), Truncated: d.Truncated}
		if d.Message != nil {
			l.MessageID = d.Message.ID.String()
		}
		if s.Payloads {
			l.Payload = d.Payload
		}
		if do != nil {
			if err := do(d); err != nil {
				l.Failure = err.Error()
			}
		}
		letters = append(letters, l)
	}
	for _, number := range s.Numbers {
		if !slices.ContainsFunc(letters, func(l Letter) bool { return l.Number == number }) {
			return nil, fmt.Errorf("there is no dead letter %d", number)
		}
	}
	return letters, nil
}

// RenderContext returns the context of some series as one document.
func RenderContext(series []*message.Series, formatName string) ([]byte, error) {
	var format message.Format
	if err := format.UnmarshalText([]byte(formatName)); err != nil {
		return nil, err
	}
	m := message.Context(series...)
	return message.NewRenderer(format).AppendDocument(nil, &m)
}
