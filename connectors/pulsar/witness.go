package pulsar

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"

	"github.com/taglift/taglift/broker"
	"github.com/taglift/taglift/northbound"
)

// witness is the client's log. It keeps why the last attempt to connect failed,
// and tells when the producer loses its link, which the client says nowhere else.
type witness struct {
	cause atomic.Pointer[broker.Error]
	lost  func(error)
}

const networkRemedy = "check that the broker is running, and the host, port and scheme in url"

func (w *witness) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }
func (w *witness) WithGroup(string) slog.Handler                    { return w }

// WithAttrs is how the client's WithError arrives.
func (w *witness) WithAttrs(attrs []slog.Attr) slog.Handler {
	for _, a := range attrs {
		if err, ok := a.Value.Any().(error); ok {
			return withError{w, err}
		}
	}
	return w
}

func (w *witness) Handle(_ context.Context, r slog.Record) error {
	if why, refused := strings.CutPrefix(r.Message, "Failed to establish connection with broker: "); refused {
		w.cause.Store(&broker.Error{Step: broker.StepLogin, Err: fmt.Errorf("the broker refused the login: %.200s", why), Remedy: "check token, or tls.cert"})
	} else if r.Message == "Connection is ready" {
		w.cause.Store(nil)
	} else if r.Message == "Connection was closed" {
		w.lost(errLost)
	}
	return nil
}

type withError struct {
	*witness
	err error
}

func (w withError) Handle(_ context.Context, r slog.Record) error {
	if strings.HasPrefix(r.Message, "Failed to connect") || strings.HasPrefix(r.Message, "Failed to perform initial handshake") {
		w.cause.Store(broker.LinkError(w.err, networkRemedy))
	}
	return nil
}

// explain returns the cause of a failure, as a *northbound.ConfigError if only a
// person can mend it. The client gives the broker's refusals as text.
func (w *witness) explain(err error) error {
	for code, remedy := range map[string]string{
		"AuthorizationError": "allow this role to produce to the topic", "TopicNotFound": "check topic, or create it",
		"InvalidTopicName": "check topic", "TopicTerminatedError": "use another topic",
		"ProducerFenced": "stop the producer that has the topic to itself", "IncompatibleSchema": "use a topic without a schema",
	} {
		if strings.Contains(err.Error(), code) {
			return &northbound.ConfigError{Err: fmt.Errorf("%w; %s", err, remedy)}
		}
	}
	switch cause := w.cause.Load(); {
	case cause == nil:
		return err
	case cause.Step == broker.StepNetwork:
		return errors.Unwrap(cause)
	default:
		return &northbound.ConfigError{Err: fmt.Errorf("%w; %s", cause, cause.Remedy)}
	}
}
