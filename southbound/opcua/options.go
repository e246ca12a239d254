package opcua

import (
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gopcua/opcua/ua"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/opcua/internal/pki"
)

const (
	fastestPoll = 10 * time.Millisecond
	maxQueue    = 100_000
	maxURL      = 4096 // the protocol's bound
)

// Values of `security`, beside the policies' names, and of `security_mode`.
const (
	strongest   = "strongest"
	noSecurity  = "none"
	modeSign    = "sign"
	modeEncrypt = "encrypt"
)

// policies returns the names of the security policies, the weakest first.
func policies() []string {
	return []string{"Basic128Rsa15", "Basic256", "Basic256Sha256", "Aes128_Sha256_RsaOaep", "Aes256_Sha256_RsaPss"}
}

// keys are the source's part of the configuration file.
type keys struct {
	URL            string        `yaml:"url"`
	Security       string        `yaml:"security"`
	SecurityMode   string        `yaml:"security_mode"`
	Cert           string        `yaml:"cert"`
	Key            string        `yaml:"key"`
	Username       string        `yaml:"username"`
	Password       string        `yaml:"password"`
	UserCert       string        `yaml:"user_cert"`
	UserKey        string        `yaml:"user_key"`
	Browse         []string      `yaml:"browse"`
	BrowseEvery    time.Duration `yaml:"browse_every"`
	Every          time.Duration `yaml:"every"`
	Poll           bool          `yaml:"poll"`
	QueueSize      int           `yaml:"queue_size"`
	Deadband       string        `yaml:"deadband"`
	History        time.Duration `yaml:"history"`
	Timeout        time.Duration `yaml:"timeout"`
	SessionTimeout time.Duration `yaml:"session_timeout"`
}

// options are the keys, checked, with what they refer to.
type options struct {
	keys
	own, user *pki.Identity        // nil unless given
	filter    *ua.DataChangeFilter // nil without a deadband
	folders   []folder
}

func readOptions(setup southbound.Setup) options {
	section := setup.Options
	o := options{keys: keys{
		Security: strongest, Every: time.Second, BrowseEvery: 10 * time.Minute,
		History: 24 * time.Hour, Timeout: 10 * time.Second, SessionTimeout: 2 * time.Minute,
	}}
	section.Decode(&o.keys)
	o.checkURL(section)
	o.checkSecurity(section)
	o.checkLogin(section)
	o.checkSampling(section)
	for i, text := range o.Browse {
		f, err := parseFolder(text)
		if err != nil {
			section.Errorf(fmt.Sprintf("browse.%d", i), "%v", err)
		}
		o.folders = append(o.folders, f)
	}
	if o.BrowseEvery < time.Second {
		section.Errorf("browse_every", "must be at least 1s")
	}
	if o.History < 0 {
		section.Errorf("history", "must not be negative")
	}
	if o.Timeout < time.Second || o.Timeout > 10*time.Minute {
		section.Errorf("timeout", "must be from 1s to 10m")
	}
	if o.SessionTimeout < time.Second || o.SessionTimeout > 24*time.Hour {
		section.Errorf("session_timeout", "must be from 1s to 24h")
	}
	return o
}

func (o *options) checkURL(section southbound.Options) {
	u, err := url.Parse(o.URL)
	switch {
	case o.URL == "":
		section.Errorf("url", "is needed, such as opc.tcp://192.168.0.1:4840")
	case err != nil || u.Scheme != "opc.tcp" || u.Hostname() == "" || len(o.URL) > maxURL:
		section.Errorf("url", "must have the form opc.tcp://HOST:PORT")
	case u.User != nil:
		section.Errorf("url", "must not hold a login; use username and password")
	case u.Port() != "":
		if port, err := strconv.ParseUint(u.Port(), 10, 16); err != nil || port == 0 {
			section.Errorf("url", "the port must be from 1 to 65535")
		}
	}
}

func (o *options) checkSecurity(section southbound.Options) {
	choices := append(policies(), strongest, noSecurity)
	if i := slices.IndexFunc(choices, func(c string) bool { return strings.EqualFold(c, o.Security) }); i >= 0 {
		o.Security = choices[i]
	} else {
		section.Errorf("security", "unknown policy %q%s", o.Security, suggest.Hint(o.Security, choices))
	}
	if modes := []string{modeSign, modeEncrypt}; o.SecurityMode != "" && !slices.Contains(modes, o.SecurityMode) {
		section.Errorf("security_mode", "unknown mode %q%s", o.SecurityMode, suggest.Hint(o.SecurityMode, modes))
	}
	for _, key := range []string{"security_mode", "cert"} {
		if o.Security == noSecurity && section.Has(key) {
			section.Errorf(key, "has no effect with security: none")
		}
	}
	o.own = loadIdentity(section, "cert", o.Cert, "key", o.Key)
	if o.own != nil && o.own.URI == "" {
		section.Errorf("cert", "an application certificate needs a URI among its subject's alternative names")
	}
}

func (o *options) checkLogin(section southbound.Options) {
	if o.Password != "" && o.Username == "" {
		section.Errorf("password", "needs a username")
	}
	if o.Username != "" && o.UserCert != "" {
		section.Errorf("user_cert", "cannot be given with username; a session has one login")
	}
	o.user = loadIdentity(section, "user_cert", o.UserCert, "user_key", o.UserKey)
}

func loadIdentity(section southbound.Options, certKey, cert, keyKey, key string) *pki.Identity {
	if cert == "" || key == "" {
		if cert != key {
			section.Errorf(certKey, "%s and %s must be given together", certKey, keyKey)
		}
		return nil
	}
	identity, err := pki.LoadIdentity(section.Path(cert), section.Path(key))
	if err != nil {
		section.Errorf(certKey, "%v", err)
	}
	return identity
}

func (o *options) checkSampling(section southbound.Options) {
	if o.Poll && o.Every < fastestPoll {
		section.Errorf("every", "must be at least %v when polling", fastestPoll)
	} else if o.Every <= 0 {
		section.Errorf("every", "must be more than 0")
	}
	for _, key := range []string{"queue_size", "deadband"} {
		if o.Poll && section.Has(key) {
			section.Errorf(key, "belongs to subscriptions, and has no effect with poll: true")
		}
	}
	if section.Has("queue_size") && (o.QueueSize < 1 || o.QueueSize > maxQueue) {
		section.Errorf("queue_size", "must be from 1 to %d", maxQueue)
	}
	if o.Deadband == "" {
		return
	}
	number, percent := strings.CutSuffix(o.Deadband, "%")
	band, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	switch {
	case err != nil || math.IsNaN(band) || math.IsInf(band, 0) || band < 0 || percent && band > 100:
		section.Errorf("deadband", "must be a number such as 0.5, or a share of each node's range from 0%% to 100%%")
	case band > 0:
		o.filter = &ua.DataChangeFilter{
			Trigger: ua.DataChangeTriggerStatusValue, DeadbandType: uint32(ua.DeadbandTypeAbsolute), DeadbandValue: band,
		}
		if percent {
			o.filter.DeadbandType = uint32(ua.DeadbandTypePercent)
		}
	}
}
