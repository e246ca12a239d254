package otlp

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/taglift/taglift/broker"
)

// maxAnswer bounds what is read of a collector's answer.
const maxAnswer = 64 << 10

// endpoint is where one signal goes.
type endpoint struct {
	signal     string
	url        *url.URL
	header     http.Header
	grpc, gzip bool
	client     *http.Client
}

func newEndpoint(v *variables, httpPath, grpcPath string) *endpoint {
	e := &endpoint{
		signal: strings.ToLower(v.signal), header: http.Header{},
		grpc: v.choice(v.option("PROTOCOL"), "http/protobuf", "grpc") == "grpc",
		gzip: v.choice(v.option("COMPRESSION"), "none", "gzip") == "gzip",
	}
	for key, value := range v.pairs(v.option("HEADERS")) {
		e.header.Set(key, value)
	}
	certificates := broker.TLS{CA: v.get(v.option("CERTIFICATE")), Cert: v.get(v.option("CLIENT_CERTIFICATE")), Key: v.get(v.option("CLIENT_KEY"))}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: certificates.Config(tlsVariables{v})}
	e.client = &http.Client{
		Transport: transport, Timeout: v.millis(v.option("TIMEOUT"), 10*time.Second),
		// A redirect would take the headers, and their secrets, elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}

	contentType, encodingKey := "application/x-protobuf", "Content-Encoding"
	if e.grpc {
		contentType, encodingKey = "application/grpc", "Grpc-Encoding"
		e.header.Set("TE", "trailers")
		transport.Protocols = new(http.Protocols)
		transport.Protocols.SetHTTP2(true)
		transport.Protocols.SetUnencryptedHTTP2(true)
		transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: 10 * time.Minute} // to notice a dead link
		e.url = locate(v, "http://localhost:4317", true)
		e.url.Path = grpcPath
	} else if e.url = locate(v, "http://localhost:4318", false); !strings.Contains(v.option("ENDPOINT"), v.signal) {
		e.url = e.url.JoinPath(httpPath) // A signal's own endpoint is used as it stands.
	}
	if e.header.Set("Content-Type", contentType); e.gzip {
		e.header.Set(encodingKey, "gzip")
	}
	return e
}

func locate(v *variables, otherwise string, schemeIsOptional bool) *url.URL {
	text := cmp.Or(v.get(v.option("ENDPOINT")), otherwise)
	if schemeIsOptional && !strings.Contains(text, "://") {
		if v.word(v.option("INSECURE")) == "true" {
			text = "http://" + text
		} else {
			text = "https://" + text
		}
	}
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		v.fail(v.option("ENDPOINT"), "it is not a URL such as %s", otherwise)
		return &url.URL{}
	}
	return u
}

// tlsVariables is a broker.Options.
type tlsVariables struct{ *variables }

func (tlsVariables) Path(path string) string { return path }

func (v tlsVariables) Errorf(key, format string, args ...any) {
	if key == "tls.ca" {
		v.fail(v.option("CERTIFICATE"), format, args...)
	} else {
		v.fail(v.option("CLIENT_CERTIFICATE"), format, args...)
	}
}

func (e *endpoint) send(ctx context.Context, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url.String(), bytes.NewReader(e.frame(body)))
	if err != nil {
		return err
	}
	request.Header = e.header.Clone()
	response, err := e.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, io.LimitReader(response.Body, maxAnswer)); err != nil {
		return err
	}
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the collector answered %s", response.Status)
	}
	// A gRPC answer with no body has its trailers among its headers.
	trailer := func(key string) string { return cmp.Or(response.Trailer.Get(key), response.Header.Get(key)) }
	if status := trailer("Grpc-Status"); e.grpc && status != "0" {
		return fmt.Errorf("the collector answered with the gRPC status %q: %s", status, trailer("Grpc-Message"))
	}
	return nil
}

// frame compresses a message, and gives it gRPC's prefix, as far as those apply.
func (e *endpoint) frame(body []byte) []byte {
	var compressed byte
	if e.gzip {
		var b bytes.Buffer
		w := gzip.NewWriter(&b)
		_, _ = w.Write(body) // A buffer takes everything.
		w.Close()
		body, compressed = b.Bytes(), 1
	}
	if e.grpc {
		return append(binary.BigEndian.AppendUint32([]byte{compressed}, uint32(len(body))), body...)
	}
	return body
}
