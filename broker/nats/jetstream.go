package nats

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/taglift/taglift/broker"
)

// JetStream returns the API of a domain, or of the server's own for "".
func (l *Link) JetStream(domain string) (jetstream.JetStream, error) {
	if domain == "" {
		return jetstream.New(l.Conn)
	}
	return jetstream.NewWithDomain(l.Conn, domain)
}

// ExplainAPI marks the errors of the JetStream API that will not pass by themselves.
func ExplainAPI(doing string, err error) error {
	err = fmt.Errorf("%s: %w", doing, err)
	switch {
	case errors.Is(err, nats.ErrNoResponders), errors.Is(err, jetstream.ErrJetStreamNotEnabled), errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return &broker.Error{Step: broker.StepLogin, Err: err, Remedy: "enable JetStream on the server, or check jetstream.domain"}
	case Refused(err):
		return &broker.Error{Step: broker.StepLogin, Err: err, Remedy: "check the keys under jetstream against the server"}
	}
	return Explain(err)
}

// Refused reports whether the API answered with an error that is not temporary.
func Refused(err error) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && api.Code != http.StatusServiceUnavailable && api.Code != http.StatusTooManyRequests
}
