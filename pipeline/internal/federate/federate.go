// Package federate answers the SERVICE patterns of queries. It asks only the
// endpoints that the configuration lists, and keeps their answers for a while.
package federate

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/rdf/sparql"
)

const (
	maxCached, maxEntries = 32 << 20, 1024
	// failureCache is the longest that a failure is kept.
	failureCache = 10 * time.Second
)

// Question is a SELECT query for an endpoint.
type Question struct {
	Endpoint string `json:"endpoint"`
	Query    string `json:"query"`
}

// Answer is what came of a question. Derived streams store it as JSON.
type Answer struct {
	Question
	// Body is the solutions in JSON, unless there is a Failure.
	Body    []byte `json:"body,omitempty"`
	Failure string `json:"failure,omitempty"`

	expires time.Time
}

// Result returns the solutions, or the failure.
func (a *Answer) Result() (*sparql.Result, error) {
	if a.Failure != "" {
		return nil, errors.New(a.Failure)
	}
	return sparql.ReadJSON(bytes.NewReader(a.Body), maxAnswer)
}

// IsStale reports whether it is time to ask again, as it is for a stored answer.
func (a *Answer) IsStale() bool { return !time.Now().Before(a.expires) }

// Size is about the bytes that it takes.
func (a *Answer) Size() int { return len(a.Endpoint) + len(a.Query) + len(a.Body) + len(a.Failure) }

// Client is a sparql.Service. It is safe for concurrent use.
type Client struct {
	endpoints map[string]*endpoint // by URL

	mu     sync.Mutex
	cache  map[Question]*Answer
	order  []Question // oldest first
	size   int
	asking map[Question]chan struct{}
}

// New reads the entries under services, and reports their mistakes to them.
func New(services map[string]config.Service) *Client {
	c := &Client{endpoints: map[string]*endpoint{}, cache: map[Question]*Answer{}, asking: map[Question]chan struct{}{}}
	for _, name := range slices.Sorted(maps.Keys(services)) {
		options := services[name].Options
		e := newEndpoint(options)
		if e.URL != "" && c.Allows(e.URL) {
			options.Errorf("url", "is given twice")
		}
		c.endpoints[e.URL] = e
	}
	return c
}

// Allows reports whether an endpoint is on the list.
func (c *Client) Allows(endpoint string) bool { return c.endpoints[endpoint] != nil }

// Select implements sparql.Service.
func (c *Client) Select(ctx context.Context, endpoint, query string) (*sparql.Result, error) {
	answer, err := c.Ask(ctx, Question{endpoint, query})
	if err != nil {
		return nil, err
	}
	return answer.Result()
}

// Ask returns an answer, which must not be changed. Those who ask at the same time
// share one request. The only error is the context's.
func (c *Client) Ask(ctx context.Context, q Question) (*Answer, error) {
	e := c.endpoints[q.Endpoint]
	if e == nil {
		return &Answer{Question: q, Failure: "it is not under services in the configuration", expires: time.Now().Add(failureCache)}, nil
	}
	for {
		cached, busy := c.claim(q)
		if cached != nil {
			return cached, nil
		} else if busy == nil {
			return c.fetch(ctx, e, q)
		}
		select {
		case <-busy:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// claim returns a fresh answer, or the end of another's request. If it returns
// neither, the caller must fetch.
func (c *Client) claim(q Question) (*Answer, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cached := c.cache[q]; cached != nil && !cached.IsStale() {
		return cached, nil
	} else if busy := c.asking[q]; busy != nil {
		return nil, busy
	}
	c.asking[q] = make(chan struct{})
	return nil, nil
}

func (c *Client) fetch(ctx context.Context, e *endpoint, q Question) (*Answer, error) {
	body, err := e.ask(ctx, q.Query)
	answer := &Answer{Question: q, Body: body, expires: time.Now().Add(e.Cache)}
	if err != nil {
		answer.Failure, answer.expires = err.Error(), time.Now().Add(min(e.Cache, failureCache))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	close(c.asking[q])
	if delete(c.asking, q); ctx.Err() != nil {
		return nil, ctx.Err() // which says nothing of the endpoint
	}
	c.forget(q)
	c.cache[q], c.order, c.size = answer, append(c.order, q), c.size+answer.Size()
	for c.size > maxCached || len(c.order) > maxEntries {
		c.forget(c.order[0])
	}
	return answer, nil
}

func (c *Client) forget(q Question) {
	if i := slices.Index(c.order, q); i >= 0 {
		c.order, c.size = slices.Delete(c.order, i, i+1), c.size-c.cache[q].Size()
		delete(c.cache, q)
	}
}
