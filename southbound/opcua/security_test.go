package opcua_test

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/sourcetest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/opcua"
	"github.com/taglift/taglift/southbound/opcua/internal/pki"
)

// fails runs a source once, and wants it to fail at a step with the given words.
func fails(t *testing.T, c sourcetest.Config, step southbound.Step, words ...string) southbound.Truster {
	t.Helper()
	source, err := sourcetest.New(t, opcua.Connector(), c)
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	defer cancel()
	err = southbound.NewSupervisor(source, nil, time.Time{}, slog.New(slog.DiscardHandler)).Once(ctx)
	fault, ok := errors.AsType[*southbound.Fault](err)
	if !ok || fault.Step != step || fault.Remedy == "" {
		t.Fatalf("got %v, want a fault with a remedy at the step %s", err, step)
	}
	for _, word := range words {
		if text := fault.Error() + "; " + fault.Remedy; !strings.Contains(text, word) {
			t.Errorf("%q lacks %q", text, word)
		}
	}
	return source.(southbound.Truster)
}

func certificate(t testing.TB, truster southbound.Truster, state string) southbound.Certificate {
	t.Helper()
	list, err := truster.Certificates()
	must(t, err)
	for _, c := range list {
		if c.State == state {
			return c
		}
	}
	t.Fatalf("no certificate is %s: %v", state, list)
	return southbound.Certificate{}
}

// trustedDir returns a Setup.Dir in which the plant's server has been approved.
func trustedDir(t testing.TB, p *plant) string {
	t.Helper()
	c := p.config("")
	c.Dir = t.TempDir()
	source, err := sourcetest.New(t, opcua.Connector(), c)
	must(t, err)
	if source.(southbound.Browser).Browse(t.Context(), "", nil) == nil {
		t.Fatal("an unknown server was accepted")
	}
	truster := source.(southbound.Truster)
	must(t, truster.Trust(certificate(t, truster, "pending").Fingerprint, true))
	return c.Dir
}

func in(dir string, c sourcetest.Config) sourcetest.Config {
	c.Dir = dir
	return c
}

const channelSecurity = "return sessions().map(s => s.channel.securityPolicy.split('#')[1] + ' ' + ua.MessageSecurityMode[s.channel.securityMode]).join()"

func TestPoliciesAndModes(t *testing.T) {
	t.Parallel()
	// The value spans several chunks.
	p := sharedPlant(t, "add('A', 'String', 'x'.repeat(200000))")
	dir := trustedDir(t, p)
	cases := map[string]string{"": "Aes256_Sha256_RsaPss SignAndEncrypt", "security: none": "None None"}
	// Node.js refuses the padding of Basic128Rsa15, which is tested against a stand-in.
	for _, policy := range []string{"Basic256", "Basic256Sha256", "Aes128_Sha256_RsaOaep", "Aes256_Sha256_RsaPss"} {
		cases["security: "+policy] = policy + " SignAndEncrypt"
		cases["security_mode: sign, security: "+strings.ToLower(policy)] = policy + " Sign"
	}
	for options, want := range cases {
		run := p.start(in(dir, p.config("every: 50ms, username: operator, password: pässword, "+options, "A")))
		equal(t, options, len(run.WaitReadings("", 1)[0].Value.Text()), 200000)
		equal(t, options, p.do(channelSecurity), `"`+want+`"`)
		deprecated := strings.HasPrefix(want, "Basic256 ")
		equal(t, options+" warns", run.Supervisor.Status().Warnings["security"] != "", deprecated)
		run.Stop()
		p.until("sessions().length == 0")
	}
}

func TestUnknownServerIsRefusedUntilTrusted(t *testing.T) {
	t.Parallel()
	p := sharedPlant(t, "add('A', 'Int32', 1)")
	c := in(t.TempDir(), p.config("", "A"))
	fingerprint := strings.Trim(p.do("return require('crypto').createHash('sha256').update(server.getCertificate()).digest('hex')"), `"`)
	truster := fails(t, c, southbound.StepCertificate, "not trusted", "gateway trust opcua "+fingerprint)
	equal(t, "pending", certificate(t, truster, "pending").Fingerprint, fingerprint)
	if truster.Trust(certificate(t, truster, "own").Fingerprint, true) == nil {
		t.Error("a certificate that no server showed was trusted")
	}

	// The server also offers no security, which is not taken instead.
	run := p.start(c)
	testenv.Eventually(t, "a refusal", func() bool { return run.Supervisor.Status().Error != "" })
	equal(t, "readings before the approval", len(run.Readings("")), 0)
	must(t, truster.Trust(strings.ToUpper(fingerprint), true))
	run.WaitReadings("", 1)
	equal(t, "trusted", certificate(t, truster, "trusted").Fingerprint, fingerprint)

	run.Stop()
	must(t, truster.Trust(fingerprint, false))
	fails(t, c, southbound.StepCertificate, "not trusted")
	// A password is not given to an unknown server either.
	fails(t, p.config("security: none, username: operator, password: pässword", "A"), southbound.StepCertificate, "not trusted")
}

func TestNothingFallsBackToNoSecurity(t *testing.T) {
	t.Parallel()
	p := ownPlant(t, "{securityPolicies: [ua.SecurityPolicy.None], securityModes: [ua.MessageSecurityMode.None]}", "add('A', 'Int32', 1)")
	fails(t, p.config("", "A"), southbound.StepCertificate, "it offers none")
	fails(t, p.config("security: Basic256Sha256", "A"), southbound.StepCertificate, "it offers none")
}

func TestServerThatHidesItsBestEndpointIsRefused(t *testing.T) {
	t.Parallel()
	p := ownPlant(t, "{}", `add('A', 'Int32', 1);
		const answer = server._on_GetEndpointsRequest.bind(server);
		server._on_GetEndpointsRequest = (message, channel) => answer(message, Object.create(channel, {send_response: {value(type, response, ...rest) {
			response.endpoints = response.endpoints.filter(e => e.securityPolicyUri == ua.SecurityPolicy.Basic256);
			channel.send_response(type, response, ...rest);
		}}}))`)
	fails(t, in(trustedDir(t, p), p.config("", "A")), southbound.StepCertificate, "discovery showed only Basic256")
}

func TestServerMustTrustTheGateway(t *testing.T) {
	t.Parallel()
	p := ownPlant(t, "{serverCertificateManager: manager('strict', false), defaultSecureTokenLifetime: 14000}", "count('N', 100)")
	c := in(trustedDir(t, p), p.config("every: 50ms", "N"))
	own := certificate(t, fails(t, c, southbound.StepCertificate, "make the server trust the gateway's certificate"), "own")
	p.do("await server.serverCertificateManager.trustCertificate(fs.readFileSync(%q))", own.File)
	run := p.start(c)
	run.WaitReadings("", 1)

	// The server grants short-lived keys, which are renewed without a break.
	run.WaitReadings("", 190) // by when the first have expired
	equal(t, "connections", run.Supervisor.Status().Counts["connections"], 1)
	checkNothingLost(t, run, p.address("N"))
}

func TestLogins(t *testing.T) {
	t.Parallel()
	p := ownPlant(t, "{allowAnonymous: false}", "add('A', 'Int32', 1)")
	dir := trustedDir(t, sharedPlant(t, "")) // Both servers have the same certificate.
	fails(t, in(dir, p.config("", "A")), southbound.StepLogin, "it offers Certificate, UserName")
	fails(t, in(dir, p.config("username: operator, password: wrong", "A")), southbound.StepLogin, "check username and password")

	user, err := pki.Own(t.TempDir(), "a user")
	must(t, err)
	c := in(dir, p.config(fmt.Sprintf("user_cert: %q, user_key: %q", user.File, filepath.Join(filepath.Dir(user.File), "key.pem")), "A"))
	fails(t, c, southbound.StepLogin, "trust the user certificate")
	p.until("server.currentSessionCount == 0")
	p.do("await users.trustCertificate(fs.readFileSync(%q))", user.File)
	p.start(c).WaitReadings("", 1)
	equal(t, "login", p.do("return sessions()[0].userIdentityToken.constructor.name"), `"X509IdentityToken"`)
}

func TestCertificatesWithLongKeys(t *testing.T) {
	t.Parallel()
	p := ownPlant(t, "{serverCertificateManager: manager('long', true, 3072)}", "add('A', 'Int32', 1)")
	cert, key := longIdentity(t)
	run := p.start(in(trustedDir(t, p), p.config(fmt.Sprintf("cert: %q, key: %q", cert, key), "A")))
	run.WaitReadings("", 1)
	equal(t, "the gateway's certificate", certificate(t, run.Source.(southbound.Truster), "own").File, cert)
	equal(t, "application", p.do("return sessions()[0].clientDescription.applicationUri"), `"urn:plant:gateway"`)
}

func TestFaultsNameTheirStep(t *testing.T) {
	t.Parallel()
	nobody := &plant{addr: testenv.FreeAddr(t)}
	fails(t, nobody.config("security: none"), southbound.StepNetwork, "refused", nobody.addr)

	p := sharedPlant(t, "folder('Furnace')")
	fails(t, p.config("security: none"), southbound.StepFirstValue, "no tags")
	fails(t, p.config("security: none, browse: Furnase"), southbound.StepFirstValue, `did you mean "Furnace"`)

	blocked := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(blocked, nil, 0o600))
	fails(t, in(blocked, p.config("")), southbound.StepCertificate, "can be read and written")
}

func longIdentity(t *testing.T) (certFile, keyFile string) {
	key, err := rsa.GenerateKey(rand.Reader, 3072)
	must(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "plant"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0),
		URIs: []*url.URL{{Scheme: "urn", Opaque: "plant:gateway"}}, BasicConstraintsValid: true,
		KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageContentCommitment | x509.KeyUsageKeyEncipherment | x509.KeyUsageDataEncipherment | x509.KeyUsageCertSign,
	}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	must(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	certFile, keyFile = filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.der")
	must(t, os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), 0o600))
	must(t, os.WriteFile(keyFile, keyDER, 0o600))
	return certFile, keyFile
}
