package http

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/taglift/taglift/internal/quantity"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/payload"
)

const (
	// maxBodies bounds the requests whose bodies are in memory.
	maxBodies   = 16
	bodyTimeout = time.Minute
	// A request this soon after an answer shows a sender that the commits hold back.
	impatience = 20 * time.Millisecond
)

// handler answers a request once what it holds is on disk.
type handler struct {
	*source
	life     context.Context // ends when the source stops
	out      *southbound.Output
	bodies   chan struct{}
	turn     chan struct{} // held while the Reader is in use
	answered atomic.Int64  // in Unix nanoseconds
}

func newHandler(life context.Context, s *source, out *southbound.Output) *handler {
	return &handler{source: s, life: life, out: out, bodies: make(chan struct{}, maxBodies), turn: make(chan struct{}, 1)}
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.Header.Get("Origin") != "": // Any web page could have a browser send this.
		http.Error(w, "requests from web pages are not taken", http.StatusForbidden)
	case !h.allowed(r):
		h.out.Count("refused_logins", 1)
		w.Header().Set("WWW-Authenticate", `Basic realm="taglift"`)
		http.Error(w, "the token or the password is missing or wrong", http.StatusUnauthorized)
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "send payloads with POST", http.StatusMethodNotAllowed)
	case strings.HasPrefix(r.Header.Get("Content-Type"), "application/rdf+xml"):
		http.Error(w, "RDF/XML is not read; send Turtle, TriG, N-Triples, N-Quads, JSON-LD or Jelly", http.StatusUnsupportedMediaType)
	default:
		if status, err := h.store(w, r); err != nil {
			http.Error(w, err.Error(), status)
		} else {
			w.WriteHeader(status)
		}
	}
}

func (h *handler) allowed(r *http.Request) bool {
	same := func(given, want string) bool {
		a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(want))
		return want != "" && subtle.ConstantTimeCompare(a[:], b[:]) == 1
	}
	o := &h.options
	if username, password, ok := r.BasicAuth(); ok && username == o.Username && same(password, o.Password) {
		return true
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return o.Token+o.Password == "" || strings.EqualFold(scheme, "Bearer") && same(token, o.Token)
}

var errStopping = errors.New("the gateway is not storing now; send it again")

func (h *handler) store(w http.ResponseWriter, r *http.Request) (status int, _ error) {
	heldBack := time.Since(time.Unix(0, h.answered.Load())) < impatience
	durable := make(chan struct{})
	out := &witness{Output: h.out}
	if status, err := h.deliver(w, r, out, func() { close(durable) }); err != nil {
		return status, err
	}
	if h.probe {
		return http.StatusServiceUnavailable, errors.New("the gateway is only trying this source out, and stored nothing")
	} else if heldBack {
		h.out.Flush()
	}
	select {
	case <-durable:
	case <-r.Context().Done():
		return http.StatusServiceUnavailable, errStopping
	}
	h.answered.Store(time.Now().UnixNano())
	if out.problem != nil {
		return http.StatusUnprocessableEntity, out.problem
	}
	return http.StatusNoContent, nil
}

func (h *handler) deliver(w http.ResponseWriter, r *http.Request, out payload.Output, ack func()) (status int, _ error) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(h.life, cancel)()
	if !acquire(ctx, h.bodies) {
		return http.StatusServiceUnavailable, errStopping
	}
	defer func() { <-h.bodies }()
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(bodyTimeout)) // The standard server has deadlines.
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, int64(h.MaxPayload())))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return http.StatusRequestEntityTooLarge, fmt.Errorf("the body is larger than max_payload (%s)", quantity.Size(int64(h.MaxPayload())))
	} else if err != nil {
		return http.StatusBadRequest, fmt.Errorf("reading the body: %w", err)
	}
	_ = control.SetReadDeadline(time.Time{})

	body := payload.Body{Address: cmp.Or(strings.Trim(r.URL.Path, "/"), "http"), Data: data, ID: r.Header.Get("Idempotency-Key")}
	var properties payload.Properties
	for name, values := range r.Header {
		if body.SetHeader(name, values[0]); strings.HasPrefix(name, "X-") {
			properties.AddUser(name, values[0])
		}
	}
	if !acquire(ctx, h.turn) {
		return http.StatusServiceUnavailable, errStopping
	}
	defer func() { <-h.turn }()
	if h.Deliver(ctx, out, body, southbound.Event{Properties: properties, Ack: ack}) != nil {
		return http.StatusServiceUnavailable, errStopping
	}
	return 0, nil
}

func acquire(ctx context.Context, semaphore chan struct{}) bool {
	select {
	case semaphore <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

// witness notes why a body became a dead letter, to tell its sender.
type witness struct {
	*southbound.Output
	problem error
}

func (w *witness) Reject(ctx context.Context, r southbound.Reject) error {
	w.problem = r.Reason
	return w.Output.Reject(ctx, r)
}
