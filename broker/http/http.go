// Package http makes the requests of connectors that talk to a web server,
// with its login. A Client never retries, and follows no redirection.
package http

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/taglift/taglift/broker"
)

// maxAnswer bounds the body of an answer. The rest is not read.
const maxAnswer = 4 << 20

// Options are the keys for a web server. Embed them in a connector's own.
type Options struct {
	URL      string `yaml:"url"`
	Username string `yaml:"username"`
	Password string `yaml:"password"`
	// Auth is how the password is shown: "basic", the default, or "digest".
	Auth    string            `yaml:"auth"`
	Token   string            `yaml:"token"` // a bearer token
	Headers map[string]string `yaml:"headers"`
	TLS     *broker.TLS       `yaml:"tls"`
}

// Client talks to one server. It is safe for concurrent use.
type Client struct {
	options   Options
	url       *url.URL
	transport *http.Transport
	digest    digest
}

// Client checks the options and reports all that is wrong to section, after
// which the result must not be used. It does not touch the network.
func (o Options) Client(section broker.Options) *Client {
	address := broker.Scheme{Name: "http", Port: "80", SecurePort: "443"}.Address(o.URL, o.TLS, section)
	switch {
	case o.Username == "" && o.Password != "":
		section.Errorf("password", "needs a username")
	case o.Username != "" && o.Token != "":
		section.Errorf("token", "give only one of username and token")
	case strings.ContainsFunc(o.Username, unicode.IsControl) || strings.Contains(o.Username, ":"):
		section.Errorf("username", "cannot hold a colon or a control character")
	case strings.ContainsFunc(o.Token, unicode.IsControl):
		section.Errorf("token", "cannot hold a line break or another control character")
	}
	switch {
	case o.Auth != "" && o.Auth != "basic" && o.Auth != "digest":
		section.Errorf("auth", "%q is neither basic nor digest", o.Auth)
	case o.Auth != "" && o.Username == "":
		section.Errorf("auth", "needs a username")
	}
	o.checkHeaders(section)
	return &Client{options: o, url: address.URL, transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: address.TLS, TLSHandshakeTimeout: 10 * time.Second,
		IdleConnTimeout: 30 * time.Second, MaxResponseHeaderBytes: 64 << 10, DisableCompression: true,
	}}
}

func (o Options) checkHeaders(section broker.Options) {
	notInName := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r) }
	own := []string{"Content-Type", "Content-Length", "Content-Encoding", "Transfer-Encoding", "Connection", "Host"}
	if o.Username+o.Token != "" {
		own = append(own, "Authorization")
	}
	for name, value := range o.Headers {
		switch {
		case name == "" || strings.ContainsFunc(name, notInName):
			section.Errorf("headers", "%q is not the name of a header", name)
		case slices.Contains(own, http.CanonicalHeaderKey(name)):
			section.Errorf("headers", "%s is set by the gateway", name)
		case strings.ContainsFunc(value, unicode.IsControl):
			section.Errorf("headers", "%s cannot hold a line break or another control character", name)
		}
	}
}

// URL returns a copy of the server's address.
func (c *Client) URL() *url.URL { return new(*c.url) }

// Answer is a server's response, whatever its status.
type Answer struct {
	Status int
	Header http.Header
	Body   []byte // its first 4 MiB
}

// Do makes a request. An error is a *broker.Error, and leaves the URL out, as
// its query may hold a key.
func (c *Client) Do(ctx context.Context, method string, to *url.URL, header http.Header, body []byte) (*Answer, error) {
	a, err := c.do(ctx, method, to, header, body)
	if err == nil && a.Status == http.StatusUnauthorized && c.options.Auth == "digest" && c.digest.learn(a.Header) {
		a, err = c.do(ctx, method, to, header, body)
	}
	if err != nil {
		return nil, broker.LinkError(err, "check that the server is running, and the host, port and scheme in url")
	}
	return a, nil
}

func (c *Client) do(ctx context.Context, method string, to *url.URL, header http.Header, body []byte) (*Answer, error) {
	request, err := http.NewRequestWithContext(ctx, method, to.String(), bytes.NewReader(body))
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	request.Header.Set("User-Agent", "taglift")
	for name, value := range c.options.Headers {
		request.Header.Set(name, value)
	}
	for name, values := range header {
		request.Header[name] = values
	}
	switch o := c.options; {
	case o.Token != "":
		request.Header.Set("Authorization", "Bearer "+o.Token)
	case o.Auth == "digest":
		c.digest.sign(request, o.Username, o.Password)
	case o.Username != "":
		request.SetBasicAuth(o.Username, o.Password)
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	return &Answer{response.StatusCode, response.Header, text}, err
}

// Close ends the connections that are idle. The client may be used again.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// Err returns nil for a status of 2xx, and else what the server said. Its Step
// is StepLogin if the request is misdirected or not allowed, whatever its body.
func (a *Answer) Err() *broker.Error {
	if a.Status/100 == 2 {
		return nil
	}
	e := &broker.Error{Step: broker.StepLogin, Err: errors.New(a.summary())}
	switch a.Status {
	case http.StatusUnauthorized:
		e.Remedy = "check username and password, or token"
		if strings.HasPrefix(a.Header.Get("Www-Authenticate"), "Digest") {
			e.Remedy = "check username and password, and that auth is digest"
		}
	case http.StatusForbidden, http.StatusProxyAuthRequired:
		e.Remedy = "check the login, and what the server allows it"
	case http.StatusNotFound, http.StatusGone, http.StatusMethodNotAllowed, http.StatusNotImplemented:
		e.Remedy = "check the path in url"
	case http.StatusUnsupportedMediaType, http.StatusNotAcceptable:
		e.Remedy = "check that the server takes this format and compression"
	default:
		if a.Status/100 != 3 {
			e.Step, e.Remedy = broker.StepNetwork, "see the server's log"
			break
		}
		location, _, _ := strings.Cut(a.Header.Get("Location"), "?")
		e.Remedy = fmt.Sprintf("redirections are not followed; set url to %.200q if that is right", location)
	}
	return e
}

// summary gives the status, and the start of a body that is meant to be read.
func (a *Answer) summary() string {
	text := fmt.Sprintf("the server answered %d %s", a.Status, cmp.Or(http.StatusText(a.Status), "(an unknown status)"))
	line, _, _ := bytes.Cut(bytes.TrimSpace(a.Body), []byte("\n"))
	if len(line) == 0 || line[0] == '<' || a.Status == http.StatusUnauthorized {
		return text
	}
	return fmt.Sprintf("%s (%.200q)", text, bytes.TrimSpace(line))
}
