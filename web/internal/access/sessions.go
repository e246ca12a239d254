package access

import (
	"crypto/rand"
	"sync"
	"time"

	"github.com/taglift/taglift/web/internal/api"
)

const (
	sessionIdle    = 8 * time.Hour
	sessionLife    = 7 * 24 * time.Hour
	sessionsByUser = 32
)

// caller is whoever sent a request.
type caller struct {
	name string
	role api.Role
	// stamp is that of the user at login. Tokens and guests have none.
	stamp string
}

type session struct {
	caller
	began, used time.Duration
}

// sessions live in memory only, so that a login needs no disk and no right clock.
type sessions struct {
	now      clock
	mu       sync.Mutex
	byDigest map[string]*session
}

func (s *sessions) expired(e *session) bool {
	return s.now()-e.used > sessionIdle || s.now()-e.began > sessionLife
}

// begin ends the user's least recently used session if there are too many.
func (s *sessions) begin(c caller) (secret string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	count, stalest := 0, ""
	for key, e := range s.byDigest {
		if s.expired(e) {
			delete(s.byDigest, key)
		} else if e.name == c.name {
			if count++; stalest == "" || e.used < s.byDigest[stalest].used {
				stalest = key
			}
		}
	}
	if count >= sessionsByUser {
		delete(s.byDigest, stalest)
	}
	secret = rand.Text()
	s.byDigest[digest(secret)] = &session{c, s.now(), s.now()}
	return secret
}

// use returns the zero caller for a session that is not there.
func (s *sessions) use(secret string) caller {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.byDigest[digest(secret)]
	if e == nil || s.expired(e) {
		return caller{}
	}
	e.used = s.now()
	return e.caller
}

func (s *sessions) end(secret string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.byDigest, digest(secret))
}
