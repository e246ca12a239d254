// Package check applies data-quality rules. They mark readings, and hide none.
package check

import (
	"cmp"
	"math"
	"strconv"
	"time"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/stream/internal/timeline"
	"github.com/taglift/taglift/tag"
)

// Rule is what the readings of a tag should satisfy.
type Rule struct {
	Min     *float64      `yaml:"min"`
	Max     *float64      `yaml:"max"`
	Clamp   bool          `yaml:"clamp"`
	MaxRate float64       `yaml:"max_rate"` // a second
	Flat    time.Duration `yaml:"flat"`
	Silence time.Duration `yaml:"silence"`
	Default *string       `yaml:"default"`
	Mark    string        `yaml:"mark"`
}

// Validate reports what is wrong with a rule, by key.
func (r *Rule) Validate(fail func(key, format string, args ...any)) {
	switch {
	case r.Min == nil && r.Max == nil && r.MaxRate == 0 && r.Flat == 0 && r.Silence == 0 && r.Default == nil:
		fail("", "needs at least one of min, max, max_rate, flat, silence and default")
	case r.Min != nil && r.Max != nil && *r.Min > *r.Max:
		fail("max", "must be at least min")
	case r.Clamp && r.Min == nil && r.Max == nil:
		fail("clamp", "needs min or max")
	}
	if r.MaxRate < 0 {
		fail("max_rate", "cannot be negative; it limits both rises and falls")
	}
	if r.Mark != "" && r.Mark != "bad" && r.Mark != "uncertain" {
		fail("mark", "unknown value %q%s", r.Mark, suggest.Hint(r.Mark, []string{"bad", "uncertain"}))
	}
}

// Extend fills what the rule leaves open from another.
func (r *Rule) Extend(other *Rule) {
	if r.Min == nil && r.Max == nil {
		r.Min, r.Max, r.Clamp = other.Min, other.Max, other.Clamp
	}
	r.MaxRate, r.Flat, r.Silence = cmp.Or(r.MaxRate, other.MaxRate), cmp.Or(r.Flat, other.Flat), cmp.Or(r.Silence, other.Silence)
	r.Default, r.Mark = cmp.Or(r.Default, other.Default), cmp.Or(r.Mark, other.Mark)
}

// State is what a rule remembers of a tag.
type State struct {
	// Passed is the last number that was in range and not too fast.
	HasPassed bool
	Passed    float64
	PassedAt  int64
	// Level is the last usable value, which the tag has had since LevelAt.
	Level   timeline.Value
	LevelAt int64
	// SilentAt is the steady time at which the tag counts as silent, or 0.
	SilentAt int64
}

// Apply marks a reading that fails the rule, and returns the name of the check
// that it failed, or "". now is the steady time.
func (r *Rule) Apply(s *State, reading *message.Reading, now int64) (failed string) {
	if s.SilentAt = 0; reading.Quality == tag.Stale {
		s.Level = timeline.Value{}
		return ""
	}
	if r.Silence > 0 {
		s.SilentAt = timeline.Plus(now, int64(r.Silence))
	}
	e := timeline.Event{Value: timeline.Value{Value: reading.Value}, Quality: reading.Quality, At: reading.Time}
	if !e.Usable() {
		if r.Default == nil {
			return ""
		}
		reading.Value, reading.Quality = parseValue(*r.Default, s.Level.Kind()), tag.Uncertain
		return "defaulted"
	}
	if reading.Flags&message.OnReceipt != 0 {
		e.At = now // Setting the gateway's clock makes no line flat, and no change fast.
	}
	current := reading.Flags&message.Historical == 0
	if current && (e.Value != s.Level || e.At < s.LevelAt) {
		s.Level, s.LevelAt = e.Value, e.At
	}
	x, isNumber := reading.Value.Float()
	elapsed := time.Duration(timeline.Minus(e.At, s.PassedAt))
	switch bound := r.exceeded(reading.Value); {
	case bound != nil && r.Clamp:
		reading.Value, reading.Quality = like(reading.Value.Kind(), *bound), tag.Uncertain
		return "clamped"
	case bound != nil:
		return r.mark(reading, tag.Bad, "outOfRange")
	case !current:
		return ""
	case isNumber && r.MaxRate > 0 && s.HasPassed && elapsed > 0 && math.Abs(x-s.Passed) > r.MaxRate*elapsed.Seconds():
		return r.mark(reading, tag.Uncertain, "tooFast")
	}
	s.HasPassed, s.Passed, s.PassedAt = isNumber, x, e.At
	if r.Flat > 0 && timeline.Minus(e.At, s.LevelAt) >= int64(r.Flat) {
		return r.mark(reading, tag.Uncertain, "flatLine")
	}
	return ""
}

// exceeded returns the bound that a value is beyond, if any.
func (r *Rule) exceeded(v tag.Value) *float64 {
	x, isNumber := v.Float()
	rounded := func(bound float64) float64 {
		if v.Kind() == tag.KindFloat32 {
			return float64(float32(bound))
		}
		return bound
	}
	switch {
	case isNumber && r.Min != nil && x < rounded(*r.Min):
		return r.Min
	case isNumber && r.Max != nil && x > rounded(*r.Max):
		return r.Max
	}
	return nil
}

func (r *Rule) mark(reading *message.Reading, usual tag.Quality, check string) string {
	switch reading.Quality = usual; r.Mark {
	case "bad":
		reading.Quality = tag.Bad
	case "uncertain":
		reading.Quality = tag.Uncertain
	}
	return check
}

// like returns a number as a value of some kind, if that can hold it.
func like(kind tag.Kind, x float64) tag.Value {
	switch {
	case kind == tag.KindFloat32:
		return tag.Float32(float32(x))
	case (kind == tag.KindInt || kind == tag.KindUint) && x == math.Trunc(x) && math.Abs(x) < 1<<63:
		return tag.Int(int64(x))
	}
	return tag.Float64(x)
}

// parseValue reads a default, as the kind of value that the tag last had if it can.
func parseValue(text string, kind tag.Kind) tag.Value {
	if kind == tag.KindString {
		return tag.String(text)
	}
	if x, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(x) && !math.IsInf(x, 0) {
		return like(cmp.Or(kind, tag.KindInt), x)
	}
	if text == "true" || text == "false" {
		return tag.Bool(text == "true")
	}
	return tag.String(text)
}
