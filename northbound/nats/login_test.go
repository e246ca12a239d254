package nats_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"
	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/taglift/taglift/internal/sinktest"
	"github.com/taglift/taglift/internal/testenv"
	sink "github.com/taglift/taglift/northbound/nats"
)

func TestLogins(t *testing.T) {
	t.Parallel()
	certs, strange := testenv.MakeCerts(t), testenv.MakeCerts(t)
	withTLS := func(mutual, first bool) func(*natsserver.Options) {
		return func(o *natsserver.Options) {
			o.TLSConfig = must(natsserver.GenTLSConfig(&natsserver.TLSConfigOpts{CertFile: certs.Cert, KeyFile: certs.Key, CaFile: certs.CA, Verify: mutual}))(t)
			o.TLSVerify, o.TLSHandshakeFirst, o.TLSTimeout = mutual, first, testenv.Patience.Seconds()
		}
	}
	user, stranger := must(nkeys.CreateUser())(t), must(nkeys.CreateUser())(t)
	seed := func(pair nkeys.KeyPair) string { return "nkey: " + string(must(pair.Seed())(t)) }
	operator, credentials := newOperator(t)
	_, foreign := newOperator(t)

	for name, c := range map[string]struct {
		server       func(*natsserver.Options)
		right, wrong string
	}{
		"token": {func(o *natsserver.Options) { o.Authorization = "secret" }, "token: secret", "token: guess"},
		"nkey": {
			func(o *natsserver.Options) { o.Nkeys = []*natsserver.NkeyUser{{Nkey: must(user.PublicKey())(t)}} },
			seed(user), seed(stranger),
		},
		"credentials": {operator, "credentials: " + credentials, "credentials: " + foreign},
		"TLS":         {withTLS(false, false), "tls: {ca: " + certs.CA + "}", "tls: {ca: " + strange.CA + "}"},
		"TLS first":   {withTLS(false, true), "tls_first: true\ntls: {ca: " + certs.CA + "}", "tls_first: true"},
		"no TLS":      {func(*natsserver.Options) {}, "", "tls: {}"},
		"mutual TLS": {
			withTLS(true, false),
			fmt.Sprintf("tls: {ca: %s, cert: %s, key: %s}", certs.CA, certs.Cert, certs.Key), "tls: {ca: " + certs.CA + "}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, a := startServer(t, func(o *natsserver.Options) { o.JetStream = false; c.server(o) }), newSite(t, "a")
			a.store(3)
			run := a.start(s.addr, "subject: rdf\n"+c.wrong)
			if status := run.WaitPaused(); status.Streams["plant"].Waiting != 3 {
				t.Errorf("with the wrong login the status is %+v", status)
			}
			run.Stop()
			if books := a.drain(s.addr, "subject: rdf\n"+c.right).Streams["plant"]; books.Delivered != 3 {
				t.Errorf("with the right login the books are %+v", books)
			}
		})
	}
}

// newOperator returns what makes a server trust a new operator, and the
// credentials file of one of its users.
func newOperator(t *testing.T) (trust func(*natsserver.Options), credentials string) {
	operator, account, user := must(nkeys.CreateOperator())(t), must(nkeys.CreateAccount())(t), must(nkeys.CreateUser())(t)
	public := func(pair nkeys.KeyPair) string { return must(pair.PublicKey())(t) }
	resolver := new(natsserver.MemAccResolver)
	must(0, resolver.Store(public(account), must(jwt.NewAccountClaims(public(account)).Encode(operator))(t)))(t)
	text := must(jwt.FormatUserConfig(must(jwt.NewUserClaims(public(user)).Encode(account))(t), must(user.Seed())(t)))(t)
	credentials = filepath.Join(t.TempDir(), "user.creds")
	must(0, os.WriteFile(credentials, text, 0o600))(t)
	return func(o *natsserver.Options) { o.TrustedKeys, o.AccountResolver = []string{public(operator)}, resolver }, credentials
}

func TestOptionsAreChecked(t *testing.T) {
	const ok = "url: nats://127.0.0.1\nsubject: rdf\n"
	for options, wants := range map[string][]string{
		"": {"url: is required", "subject: is required"},
		"url: http://u:hunter2@127.0.0.1\nsubject: a.*":          {":1: url: must start", ":2: subject: cannot hold a wildcard"},
		"url: 'nats://u:hunter2@[x'\nsubject: 'a.{tag}'":         {"url: is not a URL", "unknown variable {tag}"},
		"url: nats://u:hunter2@127.0.0.1\ntoken: x\nsubject: a.": {"holds a login", "with a dot"},
		ok + "password: hunter2\nnkey: hunter2":                  {"needs a username", "not a user's seed"},
		ok + "username: u\ntoken: hunter2":                       {"only one of"},
		ok + "credentials: missing.creds\ntls: {cert: x}":        {"missing.creds", "cert and key"},
		ok + "jetstream: true":                                   {"the name of a stream"},
		ok + "jetstream: a.b\ninbox_prefix: a b":                 {"needs a name", "inbox_prefix: cannot hold spaces"},
		ok + "jetstream: {name: R, storage: disk, replicas: 9, subjects: ['>.a'], max_age: 1m, duplicate_window: 2m}": {
			"jetstream.storage", "jetstream.replicas", "jetstream.subjects", "jetstream.duplicate_window",
		},
	} {
		_, _, err := sinktest.New(t, sink.Connector(), options)
		for _, want := range wants {
			if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%q gave %v, want %s and no secret", options, err, want)
			}
		}
	}
}
