package control

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"strings"
	"syscall"

	"github.com/taglift/taglift/internal/catalog"
	"github.com/taglift/taglift/pipeline"
)

// Client calls a gateway.
type Client struct {
	http  http.Client
	close func() error
}

func newClient(dial func(context.Context) (net.Conn, error), close func() error) *Client {
	return &Client{close: close, http: http.Client{Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) },
	}}}
}

// Dial reaches the gateway that runs on a store, or returns pipeline.ErrNotRunning.
func Dial(ctx context.Context, dir string) (*Client, error) {
	conn, err := dial(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return nil, pipeline.ErrNotRunning
	}
	if err != nil {
		return nil, fmt.Errorf("cannot reach the gateway on %s: %w", dir, err)
	}
	conn.Close()
	return newClient(func(ctx context.Context) (net.Conn, error) { return dial(ctx, dir) }, func() error { return nil }), nil
}

// Local returns a client of a gateway in this process, which it closes in turn.
func Local(g *pipeline.Gateway, loader pipeline.Loader) *Client {
	l := &pipeListener{conns: make(chan net.Conn)}
	l.closed, l.close = context.WithCancel(context.Background())
	server := &http.Server{Handler: Handler(g, loader)}
	go func() { _ = server.Serve(l) }() // It ends only by Close.
	return newClient(func(context.Context) (net.Conn, error) { return l.dial(), nil }, func() error {
		return errors.Join(server.Close(), g.Close())
	})
}

// Close releases the client.
func (c *Client) Close() error { return c.close() }

func call[Out any](ctx context.Context, c *Client, name string, in any) (out Out, err error) {
	body, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://gateway/"+name, bytes.NewReader(body))
	if err != nil {
		return out, err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return out, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(response.Body)
		return out, errors.New(strings.TrimSpace(string(text)))
	}
	err = json.NewDecoder(response.Body).Decode(&out)
	return out, err
}

// Status calls Gateway.Status.
func (c *Client) Status(ctx context.Context) (pipeline.Status, error) {
	return call[pipeline.Status](ctx, c, "status", nil)
}

// Reload calls Gateway.Reload.
func (c *Client) Reload(ctx context.Context) error {
	_, err := call[struct{}](ctx, c, "reload", nil)
	return err
}

// AcceptRelease calls Gateway.AcceptRelease.
func (c *Client) AcceptRelease(ctx context.Context) ([]string, error) {
	return call[[]string](ctx, c, "accept", nil)
}

// Replay calls Gateway.Replay.
func (c *Client) Replay(ctx context.Context, sink, stream string, from pipeline.Position) (map[string]uint64, error) {
	return call[map[string]uint64](ctx, c, "replay", replayRequest{sink, stream, from})
}

// Forget calls Gateway.Forget.
func (c *Client) Forget(ctx context.Context, sink string) ([]pipeline.Orphan, error) {
	return call[[]pipeline.Orphan](ctx, c, "forget", sink)
}

// Context returns Gateway.Context as a document in the named format.
func (c *Client) Context(ctx context.Context, format string) ([]byte, error) {
	return call[[]byte](ctx, c, "context", format)
}

// Catalog calls catalog.Do.
func (c *Client) Catalog(ctx context.Context, r catalog.Request) ([]catalog.Result, error) {
	return call[[]catalog.Result](ctx, c, "catalog", r)
}

// Letters lists dead letters.
func (c *Client) Letters(ctx context.Context, s pipeline.Selection) ([]pipeline.Letter, error) {
	return call[[]pipeline.Letter](ctx, c, "letters", s)
}

// Retry retries dead letters, and lists them with their failures.
func (c *Client) Retry(ctx context.Context, s pipeline.Selection) ([]pipeline.Letter, error) {
	return call[[]pipeline.Letter](ctx, c, "retry", s)
}

// Purge deletes dead letters, and returns how many.
func (c *Client) Purge(ctx context.Context, s pipeline.Selection) (int, error) {
	return call[int](ctx, c, "purge", s)
}
