package pipe

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/taglift/taglift/message"
)

// Endpoint is a source or a sink as a configuration file would have it.
type Endpoint struct {
	// Name is what the user wrote, less the login and the options.
	Name    string
	Type    string
	options map[string]any
}

// scheme says what a kind of URL stands for: a type of connector, and the keys
// that its path fills in a source and in a sink.
type scheme struct{ kind, in, out string }

func schemeOf(name string) scheme {
	switch name {
	case "nats", "tls":
		return scheme{"nats", "subject", "subject"}
	case "redis", "rediss":
		return scheme{"redis", "stream", "stream"}
	case "amqp", "amqps":
		return scheme{"amqp", "queue", "routing_key"}
	case "mqtt", "mqtts":
		return scheme{"mqtt", "topics", "topic"}
	case "kafkas":
		name = "kafka"
	}
	kind, _, _ := strings.Cut(name, "+") // as in pulsar+ssl
	return scheme{kind, "topic", "topic"}
}

// Parse reads a URL, a file's path or "-". Its errors never hold a password.
// format is "" to leave that to the URL, the file's name or each payload.
func Parse(text string, input bool, format string) (e Endpoint, err error) {
	e = Endpoint{Name: text, Type: "file", options: map[string]any{}}
	var query string
	switch name, rest, _ := strings.Cut(text, "://"); {
	case text == "-" && input:
		e.Name, e.Type = "standard input", "stdin"
	case text == "-", text == "/dev/stdout" && !input:
		e.Name, e.Type = "standard output", "stdout"
	case strings.HasPrefix(text, "file:"):
		e.Name, query, _ = strings.Cut(strings.TrimPrefix(text[len("file:"):], "//"), "?")
		e.Name = unescape(e.Name)
		e.options["path"] = e.Name
	case !regexp.MustCompile(`^[a-z][a-z0-9+]*://`).MatchString(text):
		e.options["path"] = text
	case name == "http" || name == "https":
		query, err = e.parseWeb(text, input)
	default:
		query, err = e.parseBroker(name, rest, input)
	}
	if err == nil {
		err = e.setAll(query)
	}
	if err == nil {
		err = e.chooseFormat(input, format)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", e.Name, err)
	}
	return e, err
}

// parseWeb takes the options from after "#", as the query is the server's.
func (e *Endpoint) parseWeb(text string, input bool) (query string, err error) {
	text, query, _ = strings.Cut(text, "#")
	name, rest, _ := strings.Cut(text, "://")
	host, path, _ := strings.Cut(rest, "/")
	host = e.takeLogin(host)
	e.Name, _, _ = strings.Cut(name+"://"+host+"/"+path, "?")
	if e.Type, e.options["url"] = "http", name+"://"+host+"/"+path; input {
		return "", errors.New("a web address can only be an output; to read one, use curl URL | gateway pipe -")
	}
	return query, nil
}

// parseBroker does not use net/url, for which MQTT's "#" would end the path.
func (e *Endpoint) parseBroker(name, rest string, input bool) (query string, err error) {
	rest, query, _ = strings.Cut(rest, "?")
	host, path, _ := strings.Cut(rest, "/")
	if e.Name = name + "://"; strings.Contains(path, "@") && !strings.Contains(host, "@") || strings.Contains(query, "@") && path == "" && name != "kinesis" {
		return "", errors.New("write a / or a ? in a password as %2F or %3F, and an @ after the host as %40")
	}
	host = e.takeLogin(host)
	s := schemeOf(name)
	if e.Name, e.Type = strings.TrimSuffix(name+"://"+host+"/"+path, "/"), s.kind; s.kind == "kinesis" {
		e.options["stream_name"] = host + path
		return query, nil
	}
	// The part of a server that its own URLs name by their path is an option here.
	var part string
	for _, key := range []string{"vhost", "db"} {
		if found := regexp.MustCompile(`(?:^|&)` + key + `=([^&]*)`).FindStringSubmatch(query); found != nil {
			part, query = "/"+found[1], strings.Replace(query, found[0], "", 1)
		}
	}
	e.options["url"] = name + "://" + strings.ReplaceAll(host, ",", ","+name+"://") + part
	if key := s.out; path != "" {
		if input {
			key = s.in
		}
		e.options[key] = unescape(path)
	}
	return query, nil
}

func (e *Endpoint) takeLogin(authority string) (host string) {
	at := strings.LastIndex(authority, "@")
	if at >= 0 {
		username, password, given := strings.Cut(authority[:at], ":")
		if e.options["username"] = unescape(username); given {
			e.options["password"] = unescape(password)
		}
	}
	return authority[at+1:]
}

// setAll reads options such as "group=a&tls.ca=ca.pem". A key alone is true.
func (e *Endpoint) setAll(query string) error {
	for option := range strings.SplitSeq(query, "&") {
		if option == "" {
			continue
		}
		key, value, given := strings.Cut(option, "=")
		if !given {
			value = "true"
		}
		into, steps := e.options, strings.Split(key, ".")
		for _, step := range steps[:len(steps)-1] {
			if into[step] == nil {
				into[step] = map[string]any{}
			}
			if into, _ = into[step].(map[string]any); into == nil {
				return fmt.Errorf("%s has a value, so it cannot have the keys under it too", step)
			}
		}
		last := steps[len(steps)-1]
		if into[last] != nil {
			return fmt.Errorf("%s is given twice", key)
		}
		into[last] = unescape(value)
	}
	return nil
}

// unescape leaves text alone that is not percent-encoded as a whole.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// chooseFormat goes by the URL, the flag and the file's name, in that order.
func (e *Endpoint) chooseFormat(input bool, flag string) error {
	own, _ := e.options["format"].(string)
	name := cmp.Or(own, flag)
	if path := e.Path(); path != "" {
		plain := strings.TrimSuffix(strings.TrimSuffix(path, ".gz"), ".zst")
		if !input && plain != path {
			return errors.New("an output is not compressed; write to - and through gzip or zstd")
		}
		if byName, _, err := message.FormatOf(filepath.Ext(plain)); err == nil {
			name = cmp.Or(name, byName.String())
		}
	}
	var format message.Format
	if err := format.UnmarshalText([]byte(cmp.Or(name, "trig"))); err != nil {
		return err
	}
	e.options["format"] = format.String()
	return nil
}

// Path returns that of a file, or "".
func (e *Endpoint) Path() string {
	path, _ := e.options["path"].(string)
	if e.Type != "file" {
		return ""
	}
	return path
}
