package kinesis

import (
	"errors"
	"fmt"

	"github.com/taglift/taglift/broker/kinesis"
	"github.com/taglift/taglift/northbound"
)

func outcome(verdict northbound.Verdict, format string, args ...any) northbound.Outcome {
	return northbound.Outcome{Verdict: verdict, Err: fmt.Errorf(format, args...)}
}

// asError returns the failure of a call without records as Open and Watch report it.
func asError(o northbound.Outcome) error {
	if o.Verdict == northbound.BadConfig || o.Verdict == northbound.BadMessage {
		return &northbound.ConfigError{Err: o.Err}
	}
	return o.Err
}

// judge says what the error of a call means. BadMessage is for a call that was
// refused for something in it.
func judge(err error) northbound.Outcome {
	e := kinesis.Explain(err)
	o := northbound.Outcome{Err: e}
	switch e.Kind {
	case kinesis.Busy, kinesis.Throttled:
		o.Verdict = northbound.Retry
	case kinesis.Invalid:
		o.Verdict = northbound.BadMessage
	case kinesis.TooLarge:
		o = outcome(northbound.BadMessage, "%w: %w", northbound.ErrTooLarge, e)
	case kinesis.Refused:
		o.Verdict = northbound.BadConfig
	}
	return o
}

func throttled(o northbound.Outcome) bool {
	e, ok := errors.AsType[*kinesis.Error](o.Err)
	return ok && e.Kind == kinesis.Throttled
}
