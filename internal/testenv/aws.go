package testenv

import (
	"errors"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The dummy login that WithoutAWS gives.
const (
	AWSKey    = "DUMMYKEY"
	AWSSecret = "dummy-secret"
)

// WithoutAWS runs a package's tests with every AWS client kept on loopback, and
// away from the user's own settings.
func WithoutAWS(m *testing.M) (status int) {
	dir, err := os.MkdirTemp("", "aws")
	defer os.RemoveAll(dir) //nolint:errcheck // It is temporary.
	fallback := httptest.NewServer(http.NotFoundHandler())
	defer fallback.Close()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			err = errors.Join(err, os.Unsetenv(name))
		}
	}
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED":         "true",
		"AWS_EC2_METADATA_SERVICE_ENDPOINT": fallback.URL,
		"AWS_ENDPOINT_URL":                  fallback.URL,
		"AWS_ACCESS_KEY_ID":                 AWSKey,
		"AWS_SECRET_ACCESS_KEY":             AWSSecret,
		"AWS_CONFIG_FILE":                   filepath.Join(dir, "config"),
		"AWS_SHARED_CREDENTIALS_FILE":       filepath.Join(dir, "credentials"),
	} {
		err = errors.Join(err, os.Setenv(name, value))
	}
	if err != nil {
		log.Print(err)
		return 1
	}
	return m.Run()
}

// StartKinesalite starts an independent stand-in for Kinesis, which keeps its streams in dir.
func StartKinesalite(t testing.TB, addr, dir string) *Process {
	t.Helper()
	p := Start(t, Node(t, filepath.Join(Root(), "internal/testenv/npm/kinesalite.js"), Port(addr), dir))
	p.WaitFor("listening")
	return p
}
