package access

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"github.com/taglift/taglift/web/internal/api"
)

const (
	minPassword, maxPassword = 10, 256 // characters

	// The cost of a new hash, and the most that a stored one may ask for.
	hashKiB, hashPasses       = 19 << 10, 2
	maxHashKiB, maxHashPasses = 64 << 10, 10

	hashHead     = "$argon2id$v=19$m=%d,t=%d,p=1$"
	hashSize     = 32
	hashPatience = 15 * time.Second
)

// hasher runs Argon2id for one caller at a time, which bounds its memory and
// leaves the other cores to collection.
type hasher chan struct{}

func newHasher() hasher { return make(hasher, 1) }

func (h hasher) derive(ctx context.Context, password string, salt []byte, kib, passes uint32) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, hashPatience)
	defer cancel()
	select {
	case h <- struct{}{}:
		defer func() { <-h }()
		// Keyboards differ in how they compose the same letter.
		return argon2.IDKey([]byte(norm.NFKC.String(password)), salt, passes, kib, 1, hashSize), nil
	case <-ctx.Done():
		return nil, api.Errorf(http.StatusServiceUnavailable, "too many logins at once; try again")
	}
}

// hash returns a new password's hash, in the PHC string format.
func (h hasher) hash(ctx context.Context, password string) (string, error) {
	if n := utf8.RuneCountInString(password); n < minPassword || n > maxPassword || !utf8.ValidString(password) {
		return "", fmt.Errorf("a password must have %d to %d characters", minPassword, maxPassword)
	}
	salt := make([]byte, 16)
	_, _ = rand.Read(salt) // It never fails.
	key, err := h.derive(ctx, password, salt, hashKiB, hashPasses)
	text := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf(hashHead, hashKiB, hashPasses) + text(salt) + "$" + text(key), err
}

// matches takes as long for a missing hash as for a real one, so that its time
// does not tell which users exist.
func (h hasher) matches(ctx context.Context, password, hash string) (bool, error) {
	var kib, passes uint32
	var rest string
	_, err := fmt.Sscanf(hash, hashHead+"%s", &kib, &passes, &rest)
	if err != nil || kib > maxHashKiB || passes < 1 || passes > maxHashPasses {
		kib, passes, rest = hashKiB, hashPasses, ""
	}
	saltText, want, _ := strings.Cut(rest, "$")
	salt, _ := base64.RawStdEncoding.DecodeString(saltText) // A damaged one matches nothing.
	key, err := h.derive(ctx, password, salt, kib, passes)
	return err == nil && same(base64.RawStdEncoding.EncodeToString(key), want), err
}

// same compares a secret in constant time. An empty one matches nothing.
func same(given, secret string) bool {
	return secret != "" && subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}
