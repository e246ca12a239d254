package opcua

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gopcua/opcua/ua"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/opcua/internal/client"
)

func policyName(uri string) string { return strings.TrimPrefix(uri, ua.SecurityPolicyURIPrefix) }

// strength ranks a policy from 1 up. It is 0 for none, and for one that is unknown.
func strength(uri string) int { return slices.Index(policies(), policyName(uri)) + 1 }

// rank orders the endpoints that the options allow from 1 up, and gives 0 for
// the others. The server's own ranking comes unsigned, and is ignored.
func (o *options) rank(e *ua.EndpointDescription) int {
	encrypted := e.SecurityMode == ua.MessageSecurityModeSignAndEncrypt
	switch {
	case e.TransportProfileURI != "" && !strings.HasSuffix(e.TransportProfileURI, "/uatcp-uasc-uabinary"):
		return 0
	case o.Security == noSecurity && e.SecurityPolicyURI == ua.SecurityPolicyURINone:
		return 1
	case strength(e.SecurityPolicyURI) == 0,
		o.Security != strongest && o.Security != policyName(e.SecurityPolicyURI),
		!encrypted && e.SecurityMode != ua.MessageSecurityModeSign,
		o.SecurityMode != "" && encrypted != (o.SecurityMode == modeEncrypt):
		return 0
	case encrypted:
		return len(policies()) + strength(e.SecurityPolicyURI)
	}
	return strength(e.SecurityPolicyURI)
}

// login returns the best protected way to log in on an endpoint, if it has one.
func (o *options) login(e *ua.EndpointDescription) (best client.Login, ok bool) {
	kind := ua.UserTokenTypeAnonymous
	if o.Username != "" {
		kind = ua.UserTokenTypeUserName
	} else if o.user != nil {
		kind = ua.UserTokenTypeCertificate
	}
	channel := client.Security{Policy: e.SecurityPolicyURI}
	for _, policy := range e.UserIdentityTokens {
		login := client.Login{Policy: policy, Username: o.Username, Password: o.Password, Certificate: o.user}
		protection := login.Protection(channel)
		switch {
		case policy.TokenType != kind,
			strength(protection) == 0 && protection != ua.SecurityPolicyURINone,
			exposesPassword(e, login) && o.Security != noSecurity:
		case !ok || strength(protection) > strength(best.Protection(channel)):
			best, ok = login, true
		}
	}
	return best, ok
}

func exposesPassword(e *ua.EndpointDescription, login client.Login) bool {
	return login.Policy.TokenType == ua.UserTokenTypeUserName && e.SecurityMode != ua.MessageSecurityModeSignAndEncrypt &&
		login.Protection(client.Security{Policy: e.SecurityPolicyURI}) == ua.SecurityPolicyURINone
}

// choose returns the strongest endpoint that the options allow, with its login.
func (o *options) choose(endpoints []*ua.EndpointDescription) (best *ua.EndpointDescription, login client.Login, err error) {
	var offered, logins []string
	for _, e := range endpoints {
		offered = append(offered, describeEndpoint(e))
		if o.rank(e) == 0 {
			continue
		}
		for _, policy := range e.UserIdentityTokens {
			logins = append(logins, strings.TrimPrefix(policy.TokenType.String(), "UserTokenType"))
		}
		if l, ok := o.login(e); ok && (best == nil || o.rank(e) > o.rank(best)) {
			best, login = e, l
		}
	}
	switch {
	case best != nil:
		return best, login, nil
	case len(endpoints) == 0:
		err = &southbound.Fault{
			Step: southbound.StepNetwork, Err: errors.New("the server offers no endpoint at this URL"),
			Remedy: "use the host name and path that the server's own settings show",
		}
	case len(logins) > 0:
		err = &southbound.Fault{
			Step:   southbound.StepLogin,
			Err:    fmt.Errorf("the server does not take this kind of login, or not safely; it offers %s", listed(logins)),
			Remedy: "set username and password, or user_cert and user_key, or neither, to match",
		}
	default:
		err = &southbound.Fault{
			Step:   southbound.StepCertificate,
			Err:    fmt.Errorf("no endpoint of the server fits security: %s; it offers %s", strings.TrimSpace(o.Security+" "+o.SecurityMode), listed(offered)),
			Remedy: "enable a secure endpoint on the server, or set security to one that it offers",
		}
	}
	return nil, login, err
}

func describeEndpoint(e *ua.EndpointDescription) string {
	switch name := policyName(e.SecurityPolicyURI); e.SecurityMode {
	case ua.MessageSecurityModeSign:
		return name + " (" + modeSign + ")"
	case ua.MessageSecurityModeSignAndEncrypt:
		return name + " (" + modeEncrypt + ")"
	default:
		return noSecurity
	}
}

func listed(words []string) string {
	return fmt.Sprintf("%.500s", strings.Join(slices.Compact(slices.Sorted(slices.Values(words))), ", "))
}
