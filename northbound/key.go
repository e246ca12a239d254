package northbound

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/taglift/taglift/internal/suggest"
)

// Key is a template for a subject, a routing key or a partition key, over
// {site}, {stream}, {source} and {asset}.
type Key struct {
	text     string
	steps    []keyStep
	site     string
	reserved string
}

// keyStep is fixed text, then a variable unless it is the last.
type keyStep struct{ text, variable string }

// ParseKey reads a template. reserved lists the ASCII characters that mean
// something to the broker. In a variable's value they are percent-encoded, as
// are "%", spaces, control characters and all that is not ASCII. An empty value
// becomes "_".
func ParseKey(text, site, reserved string) (*Key, error) {
	k := &Key{text: text, site: site, reserved: reserved}
	variables := []string{"site", "stream", "source", "asset"}
	for {
		before, rest, opened := strings.Cut(text, "{")
		name, after, closed := strings.Cut(rest, "}")
		switch {
		case strings.Contains(before, "}") || opened && !closed:
			return nil, errors.New("its braces do not match")
		case opened && !slices.Contains(variables, name):
			return nil, fmt.Errorf("unknown variable {%s}%s", name, suggest.Hint(name, variables))
		}
		k.steps = append(k.steps, keyStep{before, name})
		if text = after; !opened {
			return k, nil
		}
	}
}

// Fill returns the template with each variable replaced, as it is, by what
// value gives for its name. It serves to make a pattern for many keys.
func (k *Key) Fill(value func(variable string) string) string {
	if len(k.steps) == 1 {
		return k.text
	}
	var b strings.Builder
	for _, step := range k.steps {
		if b.WriteString(step.text); step.variable != "" {
			b.WriteString(value(step.variable))
		}
	}
	return b.String()
}

// Escape returns a value as it stands in a key. No two values give the same.
func (k *Key) Escape(value string) string {
	if value == "" {
		return "_"
	}
	b := make([]byte, 0, 64)
	for _, c := range []byte(value) {
		if c <= ' ' || c > '~' || c == '%' || value == "_" || strings.IndexByte(k.reserved, c) >= 0 {
			b = fmt.Appendf(b, "%%%02X", c)
		} else {
			b = append(b, c)
		}
	}
	return string(b)
}

func (k *Key) of(stream, source, asset string) string {
	return k.Fill(func(variable string) string {
		switch variable {
		case "site":
			return k.Escape(k.site)
		case "stream":
			return k.Escape(stream)
		case "source":
			return k.Escape(source)
		}
		return k.Escape(asset)
	})
}
