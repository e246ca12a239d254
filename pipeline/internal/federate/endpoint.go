package federate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/taglift/taglift/broker"
	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/rdf/sparql"
)

const (
	maxAnswer                  = 4 << 20
	defaultTimeout, maxTimeout = 5 * time.Second, 30 * time.Second
	defaultCache, maxCache     = time.Minute, 366 * 24 * time.Hour
)

// endpoint is an entry under services.
type endpoint struct {
	URL      string        `yaml:"url"`
	Timeout  time.Duration `yaml:"timeout"`
	Cache    time.Duration `yaml:"cache"`
	Username string        `yaml:"username"`
	Password string        `yaml:"password"`
	Token    string        `yaml:"token"`
	TLS      *broker.TLS   `yaml:"tls"`

	client *http.Client
}

func newEndpoint(options *config.Section) *endpoint {
	e := &endpoint{Timeout: defaultTimeout, Cache: defaultCache}
	options.Decode(e)
	switch u, err := url.Parse(e.URL); {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		options.Errorf("url", "must be an endpoint such as https://graph.plant.example/sparql")
	case u.User != nil:
		options.Errorf("url", "stands in queries, so give the login as username and password")
	case e.TLS != nil && u.Scheme != "https":
		options.Errorf("tls", "needs a url that starts with https://")
	}
	if e.Timeout < time.Millisecond || e.Timeout > maxTimeout {
		options.Errorf("timeout", "must be from 1ms to 30s")
	}
	if e.Cache < time.Second || e.Cache > maxCache {
		options.Errorf("cache", "must be from 1s to 366d")
	}
	if e.Token != "" && e.Username+e.Password != "" {
		options.Errorf("token", "cannot go with username and password")
	} else if strings.ContainsFunc(e.Token, unicode.IsControl) {
		options.Errorf("token", "has a line break or another control character")
	}
	e.client = &http.Client{
		// Answers are kept for long, so an idle connection would serve little.
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: e.TLS.Config(options), DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return e
}

// ask returns the JSON of a query's solutions.
func (e *endpoint) ask(ctx context.Context, query string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, e.Timeout)
	defer cancel()
	body, err := e.post(ctx, query)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("no answer within %v", e.Timeout)
	} else if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, failed.Err // The caller names the endpoint.
	} else if err != nil {
		return nil, err
	}
	result, err := sparql.ReadJSON(bytes.NewReader(body), maxAnswer)
	if err != nil || result.Form != sparql.FormSelect {
		return nil, fmt.Errorf("the answer is not SPARQL results in JSON: %w", cmp.Or(err, errors.New("it has no solutions")))
	}
	return body, nil
}

func (e *endpoint) post(ctx context.Context, query string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.URL, strings.NewReader(url.Values{"query": {query}}.Encode()))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Accept", string(sparql.JSON))
	if e.Token != "" {
		request.Header.Set("Authorization", "Bearer "+e.Token)
	} else if e.Username != "" {
		request.SetBasicAuth(e.Username, e.Password)
	}
	response, err := e.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	switch code := response.StatusCode; {
	case code/100 == 3:
		return nil, fmt.Errorf("it answers %d %s, and a redirect is not followed", code, http.StatusText(code))
	case code != http.StatusOK:
		return nil, fmt.Errorf("it answers %d %s", code, http.StatusText(code))
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	if len(body) > maxAnswer {
		return nil, fmt.Errorf("the answer has more than %d MiB", maxAnswer>>20)
	}
	return body, err
}
