package kinesis

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/sinktest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/northbound"
)

const role = "arn:aws:iam::123456789012:role/gateway"

// wantFailure checks that Open fails with a text, and whether that pauses the sink.
func wantFailure(t *testing.T, options string, paused bool, text string) {
	t.Helper()
	_, err := tryOpen(t, options)
	_, pauses := errors.AsType[*northbound.ConfigError](err)
	if err == nil || pauses != paused || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), sinktest.WrongSecret) {
		t.Errorf("got %v (a pause: %t), want %q (%t)", err, pauses, text, paused)
	}
}

// setFile points a variable at a new file.
func setFile(t *testing.T, variable, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(path, []byte(text), 0o600))
	t.Setenv(variable, path)
	return path
}

func TestOptions(t *testing.T) {
	for options, want := range map[string][]string{
		"region: EU West":                                       {"stream_name: is required", "region: is not"},
		"stream_name: a b":                                      {"1 to 128"},
		"stream_name: " + strings.Repeat("a", 129):              {"1 to 128"},
		"stream_name: 'arn:aws:kinesis:x:1:stream/a'":           {"not an ARN"},
		"endpoint: 127.0.0.1:4567":                              {"endpoint: is not a URL"},
		"endpoint: http://u:not-the-s3cret@127.0.0.1":           {"cannot hold a login"},
		"endpoint: http://127.0.0.1\ntls: {ca: none.pem}":       {"https://", "tls.ca"},
		"partition_key: '{aset}'":                               {"asset"},
		"partition_key: ''":                                     {"1 to 256"},
		"partition_key: " + strings.Repeat("a", 257):            {"1 to 256"},
		`partition_key: "a\tb"`:                                 {"control"},
		"access_key_id: A\nprofile: p":                          {"needs secret_access_key", "only one of"},
		"access_key_id: ''\nsecret_access_key: ''":              {"access_key_id: is empty"},
		`secret_access_key: "not-the-s3cret\n"`:                 {"line break"},
		"session_token: not-the-s3cret\nexternal_id: x":         {"needs access_key_id", "needs role_arn"},
		"role_arn: gateway\nsts_endpoint: 'ftp://127.0.0.1:21'": {"ARN of a role", "sts_endpoint: is not a URL"},
	} {
		_, _, err := sinktest.New(t, Connector(), options)
		for _, text := range want {
			if got := fmt.Sprint(err); !strings.Contains(got, text) || strings.Contains(got, sinktest.WrongSecret) {
				t.Errorf("%s\ngives %v, want %q", options, err, text)
			}
		}
	}
}

func TestTheStateOfAStream(t *testing.T) {
	f := startFront(t, "")
	f.set(func(f *faults) { f.summary = map[string]any{"StreamStatus": "CREATING"} })
	wantFailure(t, f.options("plant"), false, "being created")
	f.set(func(f *faults) { f.summary = map[string]any{"StreamStatus": "DELETING"} })
	wantFailure(t, f.options("plant"), true, "being deleted")
	f.set(func(f *faults) { f.call = func(http.ResponseWriter, string, []wireRecord) bool { return true } })
	wantFailure(t, f.options("plant"), true, "check the endpoint")
}

func TestAWrongClockIsNamed(t *testing.T) {
	f := startFront(t, "")
	s := open(t, f.options("plant"))
	f.set(func(f *faults) { f.clock = -48 * time.Hour })
	wantFailure(t, f.options("plant"), true, "ahead of the server's")
	f.set(func(f *faults) { f.clock = time.Hour })
	if o := s.Send(t.Context(), keyed("a"))[0]; o.Verdict != northbound.BadConfig || !matches(`.*clock is \w+m behind.*`, o.Err.Error()) {
		t.Errorf("got %v", o)
	}
	early := &tls.CertificateVerificationError{Err: x509.CertificateInvalidError{Cert: &x509.Certificate{}, Reason: x509.Expired}}
	if o := judge(early); o.Verdict != northbound.BadConfig || !strings.Contains(o.Err.Error(), "clock") {
		t.Errorf("a certificate outside its dates gives %v", o)
	}
}

func TestRegionAndEndpointFromTheEnvironment(t *testing.T) {
	t.Setenv("AWS_ENDPOINT_URL_KINESIS", startFront(t, "").URL)
	wantFailure(t, "stream_name: plant", true, "no region")
	t.Setenv("AWS_REGION", "eu-west-1")
	open(t, "stream_name: plant")
}

func TestAProfileIsReadAtEachOpen(t *testing.T) {
	f, path := startFront(t, ""), setFile(t, "AWS_SHARED_CREDENTIALS_FILE", "")
	f.set(func(f *faults) { f.key = "PROFILEKEY" })
	wantFailure(t, f.options("plant"), true, "login was refused")
	s, err := tryOpen(t, f.options("plant", "profile: plant"))
	if _, paused := errors.AsType[*northbound.ConfigError](err); !paused {
		t.Errorf("a missing profile gives %v", err)
	}
	check(t, os.WriteFile(path, []byte("[plant]\naws_access_key_id = PROFILEKEY\naws_secret_access_key = dummy\n"), 0o600))
	_, err = s.Open(t.Context())
	check(t, err)
	s.Close()
}

func TestACredentialProcess(t *testing.T) {
	testenv.Program(t, "cat")
	f, printed := startFront(t, ""), filepath.Join(t.TempDir(), "printed")
	f.set(func(f *faults) { f.key = "PROCESSKEY" })
	setFile(t, "AWS_CONFIG_FILE", "[profile plant]\ncredential_process = cat "+printed+" 2>/dev/null\n")
	options, keys := f.options("plant", "profile: plant"), `{"Version": 1, "AccessKeyId": "PROCESSKEY", "SecretAccessKey": "`+sinktest.WrongSecret+`"`
	wantFailure(t, options, true, "exit status 1")
	check(t, os.WriteFile(printed, []byte(keys), 0o600))
	wantFailure(t, options, true, "no valid credentials")
	check(t, os.WriteFile(printed, []byte(keys+"}"), 0o600))
	open(t, options)
}

func TestAnAssumedRole(t *testing.T) {
	var issued atomic.Int32
	var revoked atomic.Bool
	sts := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if revoked.Load() || accessKey(r) != dummyKey || r.FormValue("RoleArn") != role ||
			r.FormValue("ExternalId") != "line1" || r.FormValue("RoleSessionName") != "taglift-test" {
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprint(w, `<ErrorResponse><Error><Code>AccessDenied</Code><Message>no sts:AssumeRole</Message></Error></ErrorResponse>`)
			return
		}
		issued.Add(1)
		// They expire so soon that each call renews them.
		fmt.Fprintf(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>ROLEKEY</AccessKeyId>
			<SecretAccessKey>dummy</SecretAccessKey><SessionToken>dummy</SessionToken><Expiration>%s</Expiration>
			</Credentials></AssumeRoleResult></AssumeRoleResponse>`, time.Now().Add(30*time.Second).UTC().Format(time.RFC3339))
	}))
	defer sts.Close()
	f := startFront(t, "")
	f.set(func(f *faults) { f.key = "ROLEKEY" })
	options := f.options("plant", "role_arn: "+role, "sts_endpoint: "+sts.URL)
	wantFailure(t, options, true, "sts:AssumeRole")
	s := open(t, options+"\nexternal_id: line1")
	before := issued.Load()
	if got := verdicts(s.Send(t.Context(), keyed("a"))); got != "A" || issued.Load() == before {
		t.Errorf("got %s after %d renewals", got, issued.Load()-before)
	}

	t.Setenv("AWS_ENDPOINT_URL_STS", sts.URL)
	setFile(t, "AWS_CONFIG_FILE", fmt.Sprintf("[profile base]\naws_access_key_id = %s\naws_secret_access_key = dummy\n"+
		"[profile plant]\nsource_profile = base\nrole_arn = %s\nexternal_id = line1\nrole_session_name = taglift-test\n", dummyKey, role))
	open(t, f.options("plant", "profile: plant"))

	revoked.Store(true)
	if got := verdicts(s.Send(t.Context(), keyed("a"))); got != "C" {
		t.Errorf("with the role revoked, got %s", got)
	}
	link := testenv.StartProxy(t, sts.Listener.Addr().String())
	link.Down()
	wantFailure(t, f.options("plant", "role_arn: "+role, "sts_endpoint: http://"+link.Addr), false, "getting AWS credentials")
}

func TestTLS(t *testing.T) {
	certs, f := testenv.MakeCerts(t), newFront(t, "")
	pair, err := tls.LoadX509KeyPair(certs.Cert, certs.Key)
	check(t, err)
	f.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAnyClientCert}
	f.Config.ErrorLog = log.New(io.Discard, "", 0)
	f.StartTLS()
	mine := fmt.Sprintf("cert: %s, key: %s", certs.Cert, certs.Key)
	open(t, f.options("plant", fmt.Sprintf("tls: {ca: %s, %s}", certs.CA, mine)))
	wantFailure(t, f.options("plant", "tls: {"+mine+"}"), true, "tls.ca")
	t.Setenv("AWS_CA_BUNDLE", certs.CA)
	open(t, f.options("plant", "tls: {"+mine+"}"))
	wantFailure(t, f.options("plant", "tls: {server_name: other, "+mine+"}"), true, "tls.server_name")
	wantFailure(t, strings.Replace(startFront(t, "").options("plant"), "http:", "https:", 1), true, "does not offer TLS")

	// Only before TLS 1.3 is the refusal sure to arrive ahead of a reset.
	old := newFront(t, "")
	old.TLS, old.Config.ErrorLog = f.TLS.Clone(), f.Config.ErrorLog
	old.TLS.MaxVersion = tls.VersionTLS12
	old.StartTLS()
	wantFailure(t, old.options("plant"), true, "tls.cert")
}

func matches(pattern, text string) bool {
	return regexp.MustCompile(`^(?:` + pattern + `)$`).MatchString(text)
}
