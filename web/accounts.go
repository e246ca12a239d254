package web

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/web/internal/access"
	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/https"
)

// dirOf returns the web server's folder.
func dirOf(c *config.Config) string { return filepath.Join(c.Store.Dir, "web") }

// Accounts changes a gateway's users from outside, whether it runs or not.
type Accounts struct {
	config   *config.Config
	accounts *access.Accounts
	log      *slog.Logger
}

// OpenAccounts returns the accounts in a configuration's store.
func OpenAccounts(c *config.Config, log *slog.Logger) *Accounts {
	return &Accounts{c, access.OpenAccounts(dirOf(c)), log}
}

// Roles returns each user's role, by name.
func (a *Accounts) Roles() (map[string]string, error) {
	users, err := a.accounts.Users()
	roles := map[string]string{}
	for _, u := range users {
		roles[u.Name] = u.Role.String()
	}
	return roles, err
}

// Add adds a user as "viewer" or "admin".
func (a *Accounts) Add(ctx context.Context, name, role, password string) error {
	var r api.Role
	if err := r.UnmarshalText([]byte(role)); err != nil {
		return err
	}
	return a.record(a.accounts.AddUser(ctx, name, r, password), "gateway user add", "Add a user", name+", as "+role)
}

// SetPassword gives a user a new password, and ends that user's sessions.
func (a *Accounts) SetPassword(ctx context.Context, name, password string) error {
	return a.record(a.accounts.SetPassword(ctx, name, password), "gateway user password", "Set a user's password", name)
}

func (a *Accounts) record(err error, command, action, detail string) error {
	if err == nil {
		access.Audit{Dir: dirOf(a.config), Log: a.log}.Record(access.Entry{Action: action, Request: command, Detail: detail, Status: http.StatusOK})
	}
	return err
}

// Entrance says how to get to the pages.
type Entrance struct {
	// Links has one for each of the machine's addresses. They lead to the set-up
	// page while there is a code.
	Links []string `json:"links"`
	// Code makes the first admin. It is empty once there is one.
	Code string `json:"code,omitempty"`
	// Fingerprint is the SHA-256 of the certificate, with HTTPS.
	Fingerprint string `json:"fingerprint,omitempty"`
}

// Entrance makes the set-up code and the certificate if they are needed and missing.
func (a *Accounts) Entrance() (Entrance, error) {
	if a.config.Web.Listen == "" {
		return Entrance{}, errors.New("web.listen is off, so there is nothing to log in to")
	}
	return entrance(a.config, a.config.Web.Listen, a.accounts, &https.Certificates{Log: a.log})
}

// entrance returns what it can, even with an error.
func entrance(c *config.Config, address string, accounts *access.Accounts, certificates *https.Certificates) (e Entrance, err error) {
	scheme, place := "http://", "/"
	if e.Code, err = accounts.SetupCode(); e.Code != "" {
		place = "/#/setup/" + e.Code
	}
	if c.Web.Secure() {
		scheme = "https://"
		certificate, failure := certificates.Get(c.Web, dirOf(c))
		if err = errors.Join(err, failure); failure == nil {
			e.Fingerprint = https.Fingerprint(certificate)
		}
	}
	_, port, _ := net.SplitHostPort(address)
	for _, host := range https.Addresses(c.Web.Listen) {
		e.Links = append(e.Links, scheme+net.JoinHostPort(host, port)+place)
	}
	return e, err
}
