package http

import (
	"crypto/md5"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// digest answers the challenges of RFC 7616, with MD5 or SHA-256.
type digest struct {
	mu        sync.Mutex
	challenge map[string]string // nil until the server has made one
	count     int               // of the requests under it
}

// learn keeps the first challenge that it can answer, if there is one.
func (d *digest) learn(header http.Header) bool {
	for _, line := range header.Values("Www-Authenticate") {
		scheme, rest, _ := strings.Cut(line, " ")
		c := parameters(rest)
		if strings.EqualFold(scheme, "Digest") && slices.Contains([]string{"", "MD5", "SHA-256"}, strings.ToUpper(c["algorithm"])) {
			d.mu.Lock()
			defer d.mu.Unlock()
			d.challenge, d.count = c, 0
			return true
		}
	}
	return false
}

func (d *digest) sign(r *http.Request, username, password string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.challenge != nil {
		d.count++
		r.Header.Set("Authorization", authorization(d.challenge, r.Method, r.URL.RequestURI(), username, password, rand.Text(), d.count))
	}
}

func authorization(c map[string]string, method, uri, username, password, cnonce string, count int) string {
	hash := func(parts ...string) string {
		text := []byte(strings.Join(parts, ":"))
		if strings.EqualFold(c["algorithm"], "SHA-256") {
			return fmt.Sprintf("%x", sha256.Sum256(text))
		}
		return fmt.Sprintf("%x", md5.Sum(text))
	}
	var b strings.Builder
	quoted := func(name, value string) {
		fmt.Fprintf(&b, `, %s="%s"`, name, strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value))
	}
	quoted("username", username)
	quoted("realm", c["realm"])
	quoted("nonce", c["nonce"])
	quoted("uri", uri)
	nonces := c["nonce"]
	if c["qop"] != "" {
		nonces += fmt.Sprintf(":%08x:%s:auth", count, cnonce)
		fmt.Fprintf(&b, `, qop=auth, nc=%08x, cnonce="%s"`, count, cnonce)
	}
	quoted("response", hash(hash(username, c["realm"], password), nonces, hash(method, uri)))
	if opaque, ok := c["opaque"]; ok {
		quoted("opaque", opaque)
	}
	if algorithm := c["algorithm"]; algorithm != "" {
		b.WriteString(", algorithm=" + algorithm)
	}
	return "Digest" + b.String()[1:]
}

// parameters reads a list such as `realm="a, b", qop=auth`.
func parameters(text string) map[string]string {
	found := map[string]string{}
	for {
		name, rest, ok := strings.Cut(strings.TrimLeft(text, ", \t"), "=")
		if !ok {
			return found
		}
		var value []byte
		rest, quoted := strings.CutPrefix(strings.TrimSpace(rest), `"`)
		for ; rest != "" && (quoted && rest[0] != '"' || !quoted && rest[0] != ',' && rest[0] != ' '); rest = rest[1:] {
			if quoted && rest[0] == '\\' && len(rest) > 1 {
				rest = rest[1:]
			}
			value = append(value, rest[0])
		}
		found[strings.ToLower(strings.TrimSpace(name))], text = string(value), strings.TrimPrefix(rest, `"`)
	}
}
