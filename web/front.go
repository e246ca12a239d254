package web

import (
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/https"
)

// setHeaders tells browsers to load nothing from elsewhere, and to lend nothing
// to other sites. There is no HSTS: it would bind the host's other ports too, and
// bar the way past a self-made certificate.
func setHeaders(h http.Header) {
	h.Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; object-src 'none'; form-action 'self'; frame-ancestors 'none'")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("X-Frame-Options", "DENY")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Permissions-Policy", "camera=(), microphone=(), geolocation=()")
	h.Set("Cache-Control", "no-store")
}

// private passes on a request that names this gateway, over HTTPS if that is needed.
func (s *Server) private(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c := s.config()
		host := strings.TrimSuffix(strings.ToLower((&url.URL{Host: r.Host}).Hostname()), ".")
		switch {
		case c == nil:
			next.ServeHTTP(w, r) // There is no API yet.
		case !s.answersTo(c, host):
			api.Fail(w, api.Errorf(http.StatusMisdirectedRequest, "this gateway does not answer to the name %q; use its IP address, or add the name to web.hosts", host))
		case r.TLS != nil || !c.Web.Secure():
			next.ServeHTTP(w, r)
		case r.Method == http.MethodGet && r.Header.Get("Authorization") == "":
			http.Redirect(w, r, "https://"+r.Host+r.URL.RequestURI(), http.StatusTemporaryRedirect)
		default: // A program that was redirected would go on sending its secrets in the clear.
			api.Fail(w, api.Errorf(http.StatusBadRequest, "this gateway needs HTTPS: use https://%s", r.Host))
		}
	}
}

// answersTo keeps out a page whose own name has been pointed at this machine. That
// cannot be done with an IP address.
func (s *Server) answersTo(c *config.Config, host string) bool {
	if _, err := netip.ParseAddr(host); err == nil || slices.Contains(https.Names(c.Web), host) {
		return true
	}
	if c.Web.Cert == "" {
		return false
	}
	given, err := s.certificates.Get(c.Web, dirOf(c))
	return err == nil && given.Leaf.VerifyHostname(host) == nil
}

const (
	// bodyPatience is how long a body may pause.
	bodyPatience = 30 * time.Second
	// slowestByte is the slowest pace that a body may keep up: 1 kB a second.
	slowestByte = time.Millisecond
)

// pacedBody fails a body that stalls or trickles. A limit on the whole request
// would cut off large uploads and event streams.
type pacedBody struct {
	io.ReadCloser
	control  *http.ResponseController
	patience time.Duration
	deadline time.Time
}

// pace also bounds the server's own wait for a body that no route reads.
func pace(w http.ResponseWriter, body io.ReadCloser, patience time.Duration) io.ReadCloser {
	b := &pacedBody{body, http.NewResponseController(w), patience, time.Now().Add(patience)}
	_ = b.control.SetReadDeadline(b.deadline) // Not every writer has one.
	return b
}

func (b *pacedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err == nil {
		b.deadline = time.Now().Add(min(time.Until(b.deadline)+time.Duration(n)*slowestByte, b.patience))
		_ = b.control.SetReadDeadline(b.deadline) // As above. At the body's end, the server lifts it.
	}
	return n, err
}
