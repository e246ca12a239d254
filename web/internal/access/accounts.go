// Package access says who may use the API: it keeps users and tokens, guards each
// route, and records what was done.
package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/taglift/taglift/web/internal/api"
)

// maxAccounts bounds the users, and the tokens.
const maxAccounts = 200

// User is someone who logs in with a password.
type User struct {
	Name    string    `json:"name"`
	Role    api.Role  `json:"role"`
	Created time.Time `json:"created"`
}

// Token lets a program call the API.
type Token struct {
	Name      string    `json:"name"`
	Role      api.Role  `json:"role"`
	Created   time.Time `json:"created"`
	CreatedBy string    `json:"created_by"`
}

// Accounts are the users and tokens in a folder. Several processes may use it at once.
type Accounts struct {
	file   bookFile
	hasher hasher
	// unsavedCode is the set-up code if the disk would not take it.
	unsavedCode atomic.Pointer[string]
}

// OpenAccounts does not touch the folder, which need not exist.
func OpenAccounts(dir string) *Accounts {
	return &Accounts{file: bookFile{dir: dir}, hasher: newHasher()}
}

var validName = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN._@-]*$`)

// fold gives the spelling under which a name is kept.
func fold(name string) string { return strings.ToLower(norm.NFKC.String(strings.TrimSpace(name))) }

func checkNew(name string, role api.Role, taken bool, count int) error {
	switch {
	case !validName.MatchString(name) || utf8.RuneCountInString(name) > 64:
		return errors.New(`a name must be 1 to 64 letters, digits, ".", "-", "_" and "@", and start with a letter or digit`)
	case role == api.Anyone:
		return errors.New("a role is required: viewer or admin")
	case taken:
		return api.Errorf(http.StatusConflict, "the name %s is taken", name)
	case count >= maxAccounts:
		return fmt.Errorf("the limit of %d is reached; remove one first", maxAccounts)
	}
	return nil
}

func stampTime() time.Time { return time.Now().UTC().Truncate(time.Second) }

func (b *book) user(name string) int {
	name = fold(name)
	return slices.IndexFunc(b.Users, func(u storedUser) bool { return u.Name == name })
}

func (b *book) token(name string) int {
	name = fold(name)
	return slices.IndexFunc(b.Tokens, func(t storedToken) bool { return t.Name == name })
}

// Users lists the users, oldest first.
func (a *Accounts) Users() ([]User, error) {
	b, err := a.file.read()
	if err != nil {
		return nil, err
	}
	users := make([]User, len(b.Users))
	for i, u := range b.Users {
		users[i] = u.User
	}
	return users, nil
}

// AddUser adds a user whose name is not taken.
func (a *Accounts) AddUser(ctx context.Context, name string, role api.Role, password string) error {
	_, err := a.addUser(ctx, name, role, password, func(*book) error { return nil })
	return err
}

func (a *Accounts) addUser(ctx context.Context, name string, role api.Role, password string, allow func(*book) error) (storedUser, error) {
	hash, err := a.hasher.hash(ctx, password)
	if err != nil {
		return storedUser{}, err
	}
	u := storedUser{User{fold(name), role, stampTime()}, hash, rand.Text()}
	return u, a.file.update(func(b *book) error {
		err := cmp.Or(allow(b), checkNew(u.Name, role, b.user(name) >= 0, len(b.Users)))
		b.Users = append(b.Users, u)
		return err
	})
}

// SetPassword gives a user a new password, and so ends that user's sessions.
func (a *Accounts) SetPassword(ctx context.Context, name, password string) error {
	_, err := a.changeUser(ctx, name, api.Anyone, &password)
	return err
}

// changeUser keeps the role if given Anyone, and the password if given nil.
func (a *Accounts) changeUser(ctx context.Context, name string, role api.Role, password *string) (changed storedUser, err error) {
	var hash string
	if password != nil {
		if hash, err = a.hasher.hash(ctx, *password); err != nil {
			return changed, err
		}
	}
	err = a.withUser(name, func(b *book, i int) {
		u := &b.Users[i]
		if role = cmp.Or(role, u.Role); role != u.Role || hash != "" {
			u.Role, u.Password, u.Stamp = role, cmp.Or(hash, u.Password), rand.Text()
		}
		changed = *u
	})
	return changed, err
}

func (a *Accounts) removeUser(name string) error {
	return a.withUser(name, func(b *book, i int) { b.Users = slices.Delete(b.Users, i, i+1) })
}

func (a *Accounts) withUser(name string, change func(b *book, i int)) error {
	return a.file.update(func(b *book) error {
		i := b.user(name)
		if i < 0 {
			return api.Errorf(http.StatusNotFound, "there is no user %q", name)
		}
		change(b, i)
		return nil
	})
}

// digest is enough for a secret that is random.
func digest(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func (a *Accounts) addToken(name string, role api.Role, by string) (secret string, err error) {
	secret = "taglift_" + rand.Text()
	return secret, a.file.update(func(b *book) error {
		err := checkNew(fold(name), role, b.token(name) >= 0, len(b.Tokens))
		b.Tokens = append(b.Tokens, storedToken{Token{fold(name), role, stampTime(), by}, digest(secret)})
		return err
	})
}

func (a *Accounts) removeToken(name string) error {
	return a.file.update(func(b *book) error {
		i := b.token(name)
		if i < 0 {
			return api.Errorf(http.StatusNotFound, "there is no token %q", name)
		}
		b.Tokens = slices.Delete(b.Tokens, i, i+1)
		return nil
	})
}

// SetupCode returns the code that makes the first admin, or "" if there is one.
// With an error it may still return a code, which only this process knows.
func (a *Accounts) SetupCode() (code string, err error) {
	b, err := a.file.read()
	if err != nil || b.hasAdmin() {
		return "", err
	}
	if b.SetupCode != "" {
		return b.SetupCode, nil
	}
	code = newCode()
	err = a.file.update(func(b *book) error {
		b.SetupCode = cmp.Or(b.SetupCode, code)
		code = b.SetupCode
		return nil
	})
	if err != nil {
		a.unsavedCode.Store(&code)
	}
	return code, err
}

func (a *Accounts) checkSetupCode(b *book, typed string) error {
	if b.hasAdmin() {
		return api.Errorf(http.StatusForbidden, "this gateway has been set up already; log in instead")
	}
	if unsaved := a.unsavedCode.Load(); !sameCode(typed, b.SetupCode) && (unsaved == nil || !sameCode(typed, *unsaved)) {
		return api.Errorf(http.StatusForbidden, "the set-up code is wrong")
	}
	return nil
}

// newCode returns 60 random bits to be read off a screen, as 7KQM-2XHD-R9WP.
func newCode() string {
	const alphabet = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"
	code := make([]byte, 14)
	_, _ = rand.Read(code) // It never fails.
	for i, b := range code {
		code[i] = alphabet[int(b)%len(alphabet)]
	}
	code[4], code[9] = '-', '-'
	return string(code)
}

// sameCode overlooks case, spaces and dashes.
func sameCode(typed, code string) bool {
	bare := strings.NewReplacer("-", "", " ", "", "–", "")
	return same(bare.Replace(fold(typed)), bare.Replace(fold(code)))
}
