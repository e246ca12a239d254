package otlp

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// variables reads the environment for one signal, and collects what is wrong.
type variables struct {
	getenv func(string) string
	signal string // METRICS or TRACES
	err    error
}

func (v *variables) get(name string) string { return strings.TrimSpace(v.getenv(name)) }

// word returns a value whose case does not matter.
func (v *variables) word(name string) string { return strings.ToLower(v.get(name)) }

func (v *variables) fail(name, format string, args ...any) {
	v.err = errors.Join(v.err, fmt.Errorf("%s: %s", name, fmt.Sprintf(format, args...)))
}

// option returns the name of the signal's own variable for one of the exporter's
// options if that is set, and otherwise that of the general one.
func (v *variables) option(name string) string {
	if own := "OTEL_EXPORTER_OTLP_" + v.signal + "_" + name; v.get(own) != "" {
		return own
	}
	return "OTEL_EXPORTER_OTLP_" + name
}

// isOn differs from an SDK, which exports to localhost unless it is told not to.
func (v *variables) isOn() bool {
	if v.word("OTEL_SDK_DISABLED") == "true" {
		return false
	}
	if exporters := v.word("OTEL_" + v.signal + "_EXPORTER"); exporters != "" {
		return slices.Contains(strings.Split(strings.ReplaceAll(exporters, " ", ""), ","), "otlp")
	}
	return v.get(v.option("ENDPOINT")) != ""
}

// choice returns one of the choices, by default the first.
func (v *variables) choice(name string, choices ...string) string {
	word := v.word(name)
	if slices.Contains(choices, word) {
		return word
	}
	if word != "" {
		v.fail(name, "%q is not one of %s", word, strings.Join(choices, ", "))
	}
	return choices[0]
}

func (v *variables) number(name string, otherwise int) int {
	if v.get(name) == "" {
		return otherwise
	}
	n, err := strconv.ParseInt(v.get(name), 10, 32)
	if err != nil || n <= 0 {
		v.fail(name, "%q is not a whole number above 0", v.get(name))
	}
	return int(n)
}

func (v *variables) millis(name string, otherwise time.Duration) time.Duration {
	return time.Duration(v.number(name, int(otherwise.Milliseconds()))) * time.Millisecond
}

// pairs reads key=value,key=value. An error does not quote them, as they may be secret.
func (v *variables) pairs(name string) map[string]string {
	pairs := map[string]string{}
	for i, item := range strings.Split(v.get(name), ",") {
		if strings.TrimSpace(item) == "" {
			continue
		}
		key, encoded, ok := strings.Cut(item, "=")
		value, err := url.PathUnescape(strings.TrimSpace(encoded))
		if key = strings.TrimSpace(key); !ok || key == "" || err != nil {
			v.fail(name, "item %d is not key=value, with the value percent-encoded", i+1)
		}
		pairs[key] = value
	}
	return pairs
}

// sampleRatio treats the parent-based samplers as their roots, since no span has a parent.
func (v *variables) sampleRatio() float64 {
	const argument = "OTEL_TRACES_SAMPLER_ARG"
	sampler := v.choice("OTEL_TRACES_SAMPLER",
		"always_on", "always_off", "traceidratio", "parentbased_always_on", "parentbased_always_off", "parentbased_traceidratio")
	if strings.HasSuffix(sampler, "always_off") {
		return 0
	}
	if strings.HasSuffix(sampler, "always_on") || v.get(argument) == "" {
		return 1
	}
	ratio, err := strconv.ParseFloat(v.get(argument), 64)
	if inRange := ratio >= 0 && ratio <= 1; err != nil || !inRange {
		v.fail(argument, "%q is not a number from 0 to 1", v.get(argument))
	}
	return ratio
}
