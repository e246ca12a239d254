// Package link holds what the sinks share that reach their servers through the
// packages under broker.
package link

import (
	"errors"
	"fmt"

	"github.com/taglift/taglift/broker"
	"github.com/taglift/taglift/northbound"
)

// Failure returns an error for Open or Watch: a *northbound.ConfigError that
// ends in its remedy if err is a *broker.Error that needs a person, else err.
func Failure(err error) error {
	if e, ok := errors.AsType[*broker.Error](err); ok && e.Step != broker.StepNetwork {
		return &northbound.ConfigError{Err: fmt.Errorf("%w; %s", err, e.Remedy)}
	}
	return err
}

// Failed is Failure for a record: BadConfig, or else Unknown.
func Failed(err error) northbound.Outcome {
	if e, ok := errors.AsType[*northbound.ConfigError](Failure(err)); ok {
		return northbound.Outcome{Verdict: northbound.BadConfig, Err: e.Err}
	}
	return northbound.Outcome{Verdict: northbound.Unknown, Err: err}
}

// TooLarge is the outcome of a record that the server has no room for.
func TooLarge(cause error) northbound.Outcome {
	return northbound.Outcome{Verdict: northbound.BadMessage, Err: fmt.Errorf("%w: %w", northbound.ErrTooLarge, cause)}
}

// HeldBack returns the outcomes of n records that have not been tried.
func HeldBack(n int) []northbound.Outcome {
	outcomes := make([]northbound.Outcome, n)
	for i := range outcomes {
		outcomes[i].Verdict = northbound.Retry
	}
	return outcomes
}

// Fitting returns the records that come before the first one larger than limit.
// If that is the very first, it also sets its outcome. A limit of 0 is none.
func Fitting(records []northbound.Record, outcomes []northbound.Outcome, limit int) []northbound.Record {
	for i := range records {
		if size := records[i].Size(); limit > 0 && size > limit {
			if i == 0 {
				outcomes[0] = TooLarge(fmt.Errorf("it has %d bytes, and %d fit", size, limit))
			}
			return records[:i]
		}
	}
	return records
}

// HeaderRoom bounds what the names of a record's headers and their framing take.
const HeaderRoom = 256

// Headers calls set for each of a record's headers that has a value.
func Headers(r *northbound.Record, set func(name, value string)) {
	for _, h := range [...][2]string{
		{broker.HeaderID, r.ID + r.Occasion}, {broker.HeaderContentType, r.ContentType}, {broker.HeaderContentEncoding, r.ContentEncoding},
		{northbound.HeaderFirst, r.First}, {northbound.HeaderLast, r.Last}, {northbound.HeaderProfile, r.Profile},
	} {
		if h[1] != "" {
			set(h[0], h[1])
		}
	}
}

// Key parses the template under an option's name. After an error, which it
// reports, it returns an empty template.
func Key(setup northbound.Setup, option, text, reserved string) *northbound.Key {
	key, err := northbound.ParseKey(text, setup.Site, reserved)
	if err != nil {
		setup.Options.Errorf(option, "%v", err)
		key, _ = northbound.ParseKey("", setup.Site, reserved)
	}
	return key
}

// Example returns the key of a site with "_" for every other variable, and
// whether the template gives no other key.
func Example(key *northbound.Key, site string) (example string, fixed bool) {
	fixed = true
	example = key.Fill(func(variable string) string {
		if variable == "site" {
			return key.Escape(site)
		}
		fixed = false
		return key.Escape("")
	})
	return example, fixed
}
