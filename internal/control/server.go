package control

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"

	"github.com/taglift/taglift/internal/catalog"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/pipeline"
)

type replayRequest struct {
	Sink, Stream string
	From         pipeline.Position
}

// Handler serves a gateway. loader is what a reload reads.
func Handler(g *pipeline.Gateway, loader pipeline.Loader) http.Handler {
	mux := http.NewServeMux()
	handle(mux, "status", func(context.Context, struct{}) (pipeline.Status, error) { return g.Status(), nil })
	handle(mux, "reload", func(context.Context, struct{}) (struct{}, error) { return struct{}{}, g.Reload(loader) })
	handle(mux, "accept", func(context.Context, struct{}) ([]string, error) { return g.AcceptRelease() })
	handle(mux, "replay", func(_ context.Context, r replayRequest) (map[string]uint64, error) {
		return g.Replay(r.Sink, r.Stream, r.From)
	})
	handle(mux, "forget", func(_ context.Context, sink string) ([]pipeline.Orphan, error) { return g.Forget(sink) })
	handle(mux, "context", func(_ context.Context, format string) ([]byte, error) { return RenderContext(g.Context(), format) })
	handle(mux, "letters", func(_ context.Context, s pipeline.Selection) ([]pipeline.Letter, error) { return g.Letters(s) })
	handle(mux, "query", func(ctx context.Context, q pipeline.Question) (answer, error) { return query(ctx, g, q) })
	handle(mux, "retry", g.RetryLetters)
	handle(mux, "purge", func(_ context.Context, s pipeline.Selection) (int, error) {
		letters, err := g.Letters(s)
		if err != nil {
			return 0, err
		}
		return len(letters), g.PurgeDeadLetters(s.Numbers)
	})
	var editing sync.Mutex
	handle(mux, "catalog", func(_ context.Context, r catalog.Request) ([]catalog.Result, error) {
		editing.Lock()
		defer editing.Unlock()
		return catalog.Do(loader, g, r)
	})
	return mux
}

// WorkerHandler serves a worker of the central tier, which can only be reloaded.
func WorkerHandler(reload func(context.Context) error) http.Handler {
	mux := http.NewServeMux()
	handle(mux, "reload", func(ctx context.Context, _ struct{}) (struct{}, error) { return struct{}{}, reload(ctx) })
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "this is a worker of the central tier, which has no store; it takes only check, run, reload and status", http.StatusUnprocessableEntity)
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

// RenderContext returns the context of some series as one document.
func RenderContext(series []*message.Series, formatName string) ([]byte, error) {
	var format message.Format
	if err := format.UnmarshalText([]byte(formatName)); err != nil {
		return nil, err
	}
	m := message.Context(series...)
	return message.NewRenderer(format).AppendDocument(nil, &m)
}
