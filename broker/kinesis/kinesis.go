// Package kinesis reaches Amazon Kinesis Data Streams, for the connectors that
// write and read them. A Client never retries.
package kinesis

import (
	"crypto/tls"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"github.com/taglift/taglift/broker"
)

// Options are the keys that every Kinesis connector has. Embed them in its own.
type Options struct {
	StreamName string      `yaml:"stream_name"`
	Region     string      `yaml:"region"`
	Endpoint   string      `yaml:"endpoint"`
	TLS        *broker.TLS `yaml:"tls"`

	AccessKeyID     string `yaml:"access_key_id"`
	SecretAccessKey string `yaml:"secret_access_key"`
	SessionToken    string `yaml:"session_token"`
	Profile         string `yaml:"profile"`
	RoleARN         string `yaml:"role_arn"`
	ExternalID      string `yaml:"external_id"`
	STSEndpoint     string `yaml:"sts_endpoint"`
}

// Section is a connector's part of the configuration file.
type Section interface {
	broker.Options
	Has(key string) bool
}

// Dialer makes clients for one stream.
type Dialer struct {
	options Options
	tls     *tls.Config
	session string // the name under which a role is assumed
}

// Dialer checks the options and reports all that is wrong, after which the
// result must not be used. It does not touch the network.
func (o *Options) Dialer(report Section, site string) *Dialer {
	o.checkStream(report)
	o.checkLogin(report)
	return &Dialer{options: *o, tls: o.TLS.Config(report), session: sessionName(site)}
}

func (o *Options) checkStream(report Section) {
	switch {
	case o.StreamName == "":
		report.Errorf("stream_name", "is required")
	case strings.HasPrefix(o.StreamName, "arn:"):
		report.Errorf("stream_name", "takes a name and not an ARN; reach another account's stream with role_arn")
	case !matches(`[\w.-]{1,128}`, o.StreamName):
		report.Errorf("stream_name", "must be 1 to 128 letters, digits or any of _ . -")
	}
	if report.Has("region") && !matches(`[a-z0-9][a-z0-9-]{0,62}`, o.Region) {
		report.Errorf("region", "is not the name of a region, such as eu-west-1")
	}
	if checkEndpoint("endpoint", o.Endpoint, report) == "http" && o.TLS != nil {
		report.Errorf("tls", "needs an endpoint that starts with https://")
	}
}

func (o *Options) checkLogin(report Section) {
	// An empty value, as from a variable that is not filled in, must not fall back to another identity.
	for _, option := range []struct{ key, value, needs string }{
		{"access_key_id", o.AccessKeyID, "secret_access_key"},
		{"secret_access_key", o.SecretAccessKey, "access_key_id"},
		{"session_token", o.SessionToken, "access_key_id"},
		{"profile", o.Profile, ""},
		{"role_arn", o.RoleARN, ""},
		{"external_id", o.ExternalID, "role_arn"},
		{"sts_endpoint", o.STSEndpoint, "role_arn"},
	} {
		switch {
		case !report.Has(option.key):
		case option.value == "":
			report.Errorf(option.key, "is empty")
		case strings.ContainsFunc(option.value, unicode.IsControl):
			report.Errorf(option.key, "holds a line break or another control character")
		case option.needs != "" && !report.Has(option.needs):
			report.Errorf(option.key, "needs %s", option.needs)
		}
	}
	if o.Profile != "" && o.AccessKeyID != "" {
		report.Errorf("profile", "give only one of profile and access_key_id")
	}
	if o.RoleARN != "" && !matches(`arn:[a-z-]+:iam::\d{12}:role/\S+`, o.RoleARN) {
		report.Errorf("role_arn", "is not the ARN of a role, such as arn:aws:iam::123456789012:role/gateway")
	}
	if o.STSEndpoint != "" {
		checkEndpoint("sts_endpoint", o.STSEndpoint, report)
	}
}

// checkEndpoint returns the scheme of a URL that may be left out. The errors do
// not repeat the URL, as it may hold a password.
func checkEndpoint(key, text string, report Section) (scheme string) {
	switch u, err := url.Parse(text); {
	case !report.Has(key):
	case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
		report.Errorf(key, "is not a URL that starts with https:// or http://")
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		report.Errorf(key, "cannot hold a login, a query or a fragment")
	default:
		return u.Scheme
	}
	return ""
}

// sessionName names a site in the audit log of an assumed role.
func sessionName(site string) string {
	name := regexp.MustCompile(`[^\w+=,.@-]`).ReplaceAllString("taglift-"+site, "_")
	return name[:min(len(name), 64)]
}

func matches(pattern, text string) bool {
	return regexp.MustCompile(`^(?:` + pattern + `)$`).MatchString(text)
}
