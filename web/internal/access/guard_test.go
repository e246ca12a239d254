package access

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/web/internal/api"
)

const password = "correct horse"

// door is a guard on a clock that the test moves.
type door struct {
	*Guard
	t       *testing.T
	dir     string
	now     time.Duration
	log     testenv.Buffer
	handler http.Handler
	// streaming yields once a stream has begun.
	streaming chan struct{}
}

func newDoor(t *testing.T, dir string) *door {
	d := &door{t: t, dir: dir, streaming: make(chan struct{})}
	d.Guard = NewGuard(dir, slog.New(slog.NewTextHandler(&d.log, nil)), Guest{})
	d.sessions.now = func() time.Duration { return d.now }
	d.limits.now = d.sessions.now
	d.handler = d.Handler(append(d.Routes(),
		api.JSON("GET /thing", api.Viewer, "A thing", func(*api.Request, api.None) (api.None, error) { return api.None{}, nil }),
		api.Events("GET /stream", api.Viewer, "A stream", func(r *api.Request, _ api.None, _ func(int) error) error {
			d.streaming <- struct{}{}
			<-r.Context().Done()
			return nil
		}),
	))
	return d
}

// withAdmin returns a door that has the admin ann, and her browser.
func withAdmin(t *testing.T) (*door, *client) {
	t.Parallel()
	d := newDoor(t, filepath.Join(t.TempDir(), "web"))
	code, err := d.Accounts.SetupCode()
	must(t, err)
	ann := d.client("10.0.0.1")
	ann.want(200, "POST /setup", Login{"ann", password, code})
	return d, ann
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// client calls the handler directly; its address is only a label.
type client struct {
	d       *door
	address string
	header  http.Header
}

func (d *door) client(address string) *client {
	return &client{d, address, http.Header{"Content-Type": {"application/json"}}}
}

func (c *client) call(ctx context.Context, route string, body any) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(route, " ")
	var data []byte
	if body != nil {
		data, _ = json.Marshal(body)
	}
	r := httptest.NewRequestWithContext(ctx, method, api.Prefix+path, strings.NewReader(string(data)))
	r.RemoteAddr, r.Header = c.address+":1", c.header.Clone()
	w := httptest.NewRecorder()
	c.d.handler.ServeHTTP(w, r)
	if cookie, err := http.ParseSetCookie(w.Header().Get("Set-Cookie")); err == nil && cookie.Value != "" {
		c.header.Set("Cookie", cookie.Name+"="+cookie.Value)
	}
	return w
}

func (c *client) want(status int, route string, body any) *httptest.ResponseRecorder {
	c.d.t.Helper()
	w := c.call(c.d.t.Context(), route, body)
	if w.Code != status {
		c.d.t.Fatalf("%s: %d %s, want %d", route, w.Code, w.Body, status)
	}
	return w
}

func (d *door) loggedIn(name, password string) *client {
	d.t.Helper()
	c := d.client("10.0.0.2")
	c.want(200, "POST /session", Login{Name: name, Password: password})
	return c
}

func (c *client) newToken(name string, role api.Role) (program *client, secret string) {
	var s Secret
	must(c.d.t, json.Unmarshal(c.want(200, "POST /tokens", NewToken{name, role}).Body.Bytes(), &s))
	program = c.d.client("10.0.0.3")
	program.header.Set("Authorization", "Bearer "+s.Token)
	return program, s.Token
}

func (d *door) file(name string) string {
	data, err := os.ReadFile(filepath.Join(d.dir, name))
	must(d.t, err)
	return string(data)
}

func TestTheSetupCodeServesOnce(t *testing.T) {
	t.Parallel()
	d := newDoor(t, t.TempDir())
	c := d.client("10.0.0.1")
	c.want(403, "POST /setup", Login{"ann", password, ""}) // There is no code yet.
	c.want(401, "POST /session", Login{})
	code, err := OpenAccounts(d.dir).SetupCode()
	must(t, err)
	if again, _ := d.Accounts.SetupCode(); again != code {
		t.Fatalf("the command has %s, and the gateway %s", code, again)
	}
	c.want(401, "POST /session", Login{Code: code})
	c.want(403, "POST /setup", Login{"ann", password, "AAAA-AAAA-AAAA"})
	c.want(422, "POST /setup", Login{"ann", "short", code})
	c.want(422, "POST /setup", Login{"token:ann", password, code})
	cookie := c.want(200, "POST /setup", Login{"Ann", password, " " + strings.ToLower(strings.ReplaceAll(code, "-", ""))}).Header().Get("Set-Cookie")
	if !strings.Contains(cookie, "HttpOnly; SameSite=Strict") {
		t.Errorf("the cookie is %s", cookie)
	}
	c.want(200, "GET /users", nil)
	d.client("10.0.0.2").want(403, "POST /setup", Login{"eve", password, code})
	if again, _ := d.Accounts.SetupCode(); again != "" || strings.Contains(d.file(usersFile), code) {
		t.Error("there is still a code")
	}
}

func TestSessionsEnd(t *testing.T) {
	d, ann := withAdmin(t)
	ann.want(200, "POST /users", NewUser{"bob", api.Viewer, password})
	for _, c := range []struct {
		when string
		end  func(bob *client)
	}{
		{"logging out", func(bob *client) { bob.want(200, "DELETE /session", nil) }},
		{"a new role", func(*client) {
			ann.want(200, "PATCH /users/bob", UserChange{Role: api.Admin})
			ann.want(200, "PATCH /users/bob", UserChange{Role: api.Viewer})
		}},
		{"a password set by a command", func(*client) { must(t, OpenAccounts(d.dir).SetPassword(t.Context(), "BOB", password)) }},
		{"a password changed in another browser", func(*client) {
			other := d.loggedIn("bob", password)
			other.want(403, "PUT /password", PasswordChange{"not the one", password})
			other.want(200, "PUT /password", PasswordChange{password, password})
			other.want(200, "GET /thing", nil)
		}},
		{"removal", func(*client) {
			ann.want(200, "DELETE /users/bob", nil)
			ann.want(200, "POST /users", NewUser{"bob", api.Viewer, password})
		}},
		{"many more logins", func(bob *client) {
			who := d.sessions.use(strings.TrimPrefix(bob.header.Get("Cookie"), "taglift="))
			for range sessionsByUser {
				d.now++
				d.sessions.begin(who)
			}
		}},
		{"idling", func(*client) { d.now += sessionIdle + 1 }},
		{"a week of use", func(bob *client) {
			for range sessionLife / time.Hour {
				d.now += time.Hour
				bob.want(200, "GET /thing", nil)
			}
			d.now++
		}},
	} {
		bob := d.loggedIn("bob", password)
		bob.want(200, "GET /thing", nil)
		c.end(bob)
		if w := bob.call(t.Context(), "GET /thing", nil); w.Code != 401 {
			t.Errorf("after %s: %d", c.when, w.Code)
		}
	}
}

func TestStreamsEndWithTheirRight(t *testing.T) {
	d, ann := withAdmin(t)
	program, _ := ann.newToken("tail", api.Viewer)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var streams sync.WaitGroup
	for _, c := range []*client{d.loggedIn("ann", password), program} {
		streams.Go(func() { c.call(ctx, "GET /stream", nil) })
		<-d.streaming
	}
	ann.want(200, "DELETE /tokens/tail", nil)
	ann.want(200, "PUT /password", PasswordChange{password, password + "!"})
	if streams.Wait(); ctx.Err() != nil {
		t.Error("a stream went on")
	}
}

func TestUsersAndTokens(t *testing.T) {
	d, ann := withAdmin(t)
	ann.want(409, "DELETE /users/ann", nil)
	ann.want(409, "PATCH /users/ann", UserChange{Role: api.Viewer})
	ann.want(409, "POST /users", NewUser{"ANN", api.Viewer, password})
	ann.want(404, "DELETE /users/bob", nil)
	ann.want(400, "POST /tokens", map[string]string{"name": "x", "role": "root"})
	ann.want(422, "POST /tokens", map[string]string{"name": "x"})
	ann.want(200, "POST /users", NewUser{"Jörg", api.Viewer, "süße Grüße!"})
	d.loggedIn(" jo\u0308rg", "su\u0308ße Gru\u0308ße!").want(403, "GET /users", nil)

	program, secret := ann.newToken("deploy", api.Admin)
	listed := program.want(200, "GET /tokens", nil).Body.String() + program.want(200, "GET /users", nil).Body.String()
	if strings.Contains(listed, digest(secret)) || strings.Contains(listed, "argon2") || !strings.Contains(listed, "last_used") {
		t.Errorf("the lists are %s", listed)
	}
	for _, name := range []string{usersFile, doneFile, refusedFile} {
		info, err := os.Stat(filepath.Join(d.dir, name))
		must(t, err)
		if text := d.file(name); info.Mode() != 0o600 || strings.Contains(text, secret) || strings.Contains(text, password) || !strings.Contains(text, `"version"`) {
			t.Errorf("%s has mode %v, and holds %s", name, info.Mode(), text)
		}
	}
	program.d = newDoor(t, d.dir) // A restart.
	program.want(200, "DELETE /tokens/deploy", nil)
	program.want(401, "GET /thing", nil)
}

func TestOtherSitesCannotChangeAnything(t *testing.T) {
	_, ann := withAdmin(t)
	for _, header := range [][2]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "http://example.com:81"}, {"Origin", "null"}} {
		ann.header.Set(header[0], header[1])
		ann.want(403, "POST /tokens", NewToken{"x", api.Admin})
		ann.want(403, "POST /session", Login{Name: "ann", Password: password})
		ann.header.Del(header[0])
	}
	ann.header.Set("Origin", "http://example.com")
	ann.want(200, "POST /tokens", NewToken{"x", api.Admin})
	ann.want(413, "POST /session", Login{Name: strings.Repeat("x", maxOpenBody)})
	ann.header.Set("Content-Type", "text/plain")
	ann.want(415, "POST /tokens", NewToken{"y", api.Admin})
}

func TestFailedLoginsAreLimited(t *testing.T) {
	d, ann := withAdmin(t)
	right, guesser := Login{Name: "ann", Password: password}, d.client("10.0.0.66")
	for range 5 {
		guesser.want(401, "POST /session", Login{Name: "Ann", Password: "a guess"})
	}
	if wait := guesser.want(429, "POST /session", right).Header().Get("Retry-After"); wait != "60" {
		t.Errorf("Retry-After is %q", wait)
	}
	d.now += time.Minute
	guesser.want(200, "POST /session", right)

	// guess stands for a failed login, without the cost of its hash.
	guess := func(address, name string) (allowed bool) {
		r := &api.Request{Request: &http.Request{RemoteAddr: address + ":1"}, Reply: httptest.NewRecorder()}
		_ = d.attempt(r, name, func() error { allowed = true; return os.ErrPermission })
		return allowed
	}
	for range 3600 {
		d.now += time.Second
		guess("10.0.0.67", "ann")
	}
	ann.want(200, "POST /session", right) // One client does not lock her out.

	byName, byAddress := 0, 0
	for i := range 100 {
		if guess(fmt.Sprint("10.0.1.", i), "ann") {
			byName++
		}
		if guess("10.0.0.68", fmt.Sprint("user", i)) {
			byAddress++
		}
	}
	if byName > 20 || byAddress != 20 {
		t.Errorf("%d guesses for one name, and %d from one address", byName, byAddress)
	}
	d.client("10.0.0.9").want(429, "POST /session", right)
	ann.want(200, "POST /session", right) // Nor do many, where she last logged in.

	for i := range 2 * maxKeys {
		d.now += 20 * time.Millisecond
		guess(fmt.Sprint("host", i), fmt.Sprint("name", i))
	}
	if n := len(d.limits.whole); n > maxKeys+2 {
		t.Errorf("the limiter holds %d keys", n)
	}
}
