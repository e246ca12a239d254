package http

import (
	"strings"
	"testing"
)

// The example of RFC 7616, section 3.9.1.
func TestDigest(t *testing.T) {
	for algorithm, want := range map[string]string{
		"MD5":     "8ca523f5e9506fed4657c9700eebdbec",
		"SHA-256": "753927fa0e85d155564e2e272a28d1802ca10daf4496794697cf8db5856cb6c1",
	} {
		challenge := parameters(`realm="http-auth@example.org", qop="auth, auth-int", algorithm=` + algorithm +
			`, nonce="7ypf/xlj9XXwfDPEoM4URrv/xwf94BcCAzFZH4GiTo0v"`)
		got := authorization(challenge, "GET", "/dir/index.html", "Mufasa", "Circle of Life", "f2/wE4q74E6zIJEtWaHKaf5wv/H5QzzpXusqGemxURZJ", 1)
		if !strings.Contains(got, `response="`+want+`"`) {
			t.Errorf("%s: got %s", algorithm, got)
		}
	}
}

func FuzzChallenge(f *testing.F) {
	f.Add(`realm="a, \"b\\", nonce=c, qop="auth`)
	f.Fuzz(func(t *testing.T, text string) {
		challenge := parameters(text)
		answer := parameters(strings.TrimPrefix(authorization(challenge, "GET", "/", "u", "p", "c", 1), "Digest "))
		if algorithm := challenge["algorithm"]; algorithm == "" && (answer["realm"] != challenge["realm"] || answer["nonce"] != challenge["nonce"]) {
			t.Errorf("%q is answered with %q", challenge, answer)
		}
	})
}
