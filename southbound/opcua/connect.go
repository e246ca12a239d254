package opcua

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gopcua/opcua/ua"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/opcua/internal/client"
	"github.com/taglift/taglift/southbound/opcua/internal/pki"
)

// farewell bounds the wait for a server to close a session.
const farewell = 3 * time.Second

// link is an open channel to a trusted server, and the login to use on it.
type link struct {
	*client.Channel
	endpoint *ua.EndpointDescription
	security client.Security
	login    client.Login
}

// dial finds the endpoint, checks its certificate, and opens a channel to it.
// It uses the configured URL: servers often advertise a name that does not resolve.
func (s *source) dial(ctx context.Context) (l link, err error) {
	discovery, err := client.Dial(ctx, s.URL, client.Security{}, s.Timeout)
	if err != nil {
		return l, s.networkFault(err)
	}
	endpoints, err := discovery.Endpoints(ctx)
	discovery.Close()
	if err != nil {
		return l, s.networkFault(err)
	}
	if l.endpoint, l.login, err = s.choose(endpoints); err != nil {
		return l, err
	}
	l.security = client.Security{
		Policy: l.endpoint.SecurityPolicyURI, Encrypt: l.endpoint.SecurityMode == ua.MessageSecurityModeSignAndEncrypt,
	}
	if s.Security != noSecurity {
		if l.security.Own, err = s.identity(); err != nil {
			return l, s.diskFault(err)
		}
	}
	if s.Security != noSecurity || l.login.Protection(l.security) != ua.SecurityPolicyURINone {
		if l.security.Server, err = pki.Parse(l.endpoint.ServerCertificate); err != nil {
			return l, &southbound.Fault{
				Step: southbound.StepCertificate, Err: fmt.Errorf("the server's certificate cannot be used: %w", err),
				Remedy: "give the server an RSA application certificate",
			}
		}
		if err := s.checkTrust(l.security.Server); err != nil {
			return l, err
		}
	}
	l.Channel, err = client.Dial(ctx, s.URL, l.security, s.Timeout)
	if errors.Is(err, client.ErrSecureChannel) && l.security.Own != nil {
		return l, l.refusedFault(err)
	}
	return l, s.networkFault(err)
}

func (s *source) checkTrust(cert *pki.Certificate) error {
	switch trusted, err := pki.List(s.dir).Check(cert); {
	case err != nil:
		return s.diskFault(fmt.Errorf("checking the server's certificate against the trust list: %w", err))
	case !trusted:
		return &southbound.Fault{
			Step: southbound.StepCertificate, Err: fmt.Errorf("the server's certificate %.200q is not trusted", cert.Subject),
			Remedy: fmt.Sprintf("compare its SHA-256 fingerprint with the server's own, then run: gateway trust %s %s",
				s.setup.Name, cert.Fingerprint()),
			Fingerprint: cert.Fingerprint(),
		}
	}
	return nil
}

// openSession creates a session and logs in.
func (s *source) openSession(ctx context.Context, l link, purpose string, timeout time.Duration) (*client.Session, *client.Ticket, error) {
	ticket, err := l.CreateSession(ctx, fmt.Sprintf("%s %s/%s", purpose, s.setup.Site, s.setup.Name), timeout)
	if err != nil {
		return nil, nil, s.sessionFault(l, err)
	}
	// Discovery is not signed, so someone on the way could have hidden the best.
	if best, _, err := s.choose(ticket.Endpoints); err == nil && s.rank(best) > s.rank(l.endpoint) {
		l.closeSession(ctx, ticket)
		return nil, nil, &southbound.Fault{
			Step:   southbound.StepCertificate,
			Err:    fmt.Errorf("the server has %s, but discovery showed only %s", describeEndpoint(best), describeEndpoint(l.endpoint)),
			Remedy: "find what alters the traffic to the server, or name the policy in security",
		}
	}
	session, err := l.Activate(ctx, ticket, l.login)
	if err != nil {
		err = s.sessionFault(l, err)
		l.closeSession(ctx, ticket)
		return nil, nil, err
	}
	return session, ticket, nil
}

// closeSession frees a session at once, even after ctx has ended: a PLC has few.
func (l link) closeSession(ctx context.Context, ticket *client.Ticket) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewell)
	defer cancel()
	_ = l.CloseSession(ctx, ticket) // If this fails, the session expires.
}

// doubts returns what is unsafe about a link that the options allow. Dates are
// no reason to refuse a certificate that was approved: either clock may be wrong.
func (l link) doubts() error {
	switch cert, now := l.security.Server, time.Now(); {
	case exposesPassword(l.endpoint, l.login):
		return errors.New("the password crosses the network unencrypted; use a secure endpoint")
	case cert != nil && (now.Before(cert.NotBefore) || now.After(cert.NotAfter)):
		return fmt.Errorf("the server's certificate is only valid from %s to %s; renew it, or set the gateway's clock",
			cert.NotBefore.Format(time.DateOnly), cert.NotAfter.Format(time.DateOnly))
	case l.security.Policy == ua.SecurityPolicyURIBasic128Rsa15, l.security.Policy == ua.SecurityPolicyURIBasic256:
		return fmt.Errorf("the policy %s is deprecated; enable a newer one on the server", policyName(l.security.Policy))
	}
	return nil
}

func (s *source) networkFault(err error) error {
	if err == nil {
		return nil
	}
	return &southbound.Fault{
		Step: southbound.StepNetwork, Err: err,
		Remedy: "check that an OPC UA server runs at " + s.URL + ", and that no firewall is in the way",
	}
}

func (s *source) diskFault(err error) error {
	return &southbound.Fault{
		Step: southbound.StepCertificate, Err: err, Remedy: "check that " + s.setup.Dir + " can be read and written, and has room",
	}
}

// refusedFault blames the gateway's certificate. Servers seldom say more than
// that a security check failed, and some just hang up.
func (l link) refusedFault(err error) error {
	own := l.security.Own
	return &southbound.Fault{
		Step: southbound.StepCertificate, Err: err,
		Remedy: fmt.Sprintf("make the server trust the gateway's certificate %s (SHA-256 %s), and check the server's clock",
			own.File, own.Fingerprint()),
		Fingerprint: own.Fingerprint(),
	}
}

func (s *source) sessionFault(l link, err error) error {
	fault := &southbound.Fault{Step: southbound.StepLogin, Err: fmt.Errorf("the server refused the session: %w", err)}
	switch {
	case errors.Is(err, client.ErrImpostor):
		return &southbound.Fault{Step: southbound.StepCertificate, Err: err, Remedy: "check which device answers at " + s.URL}
	case l.security.Own != nil && client.Is(err, ua.StatusBadSecurityChecksFailed, ua.StatusBadCertificateUntrusted,
		ua.StatusBadCertificateInvalid, ua.StatusBadCertificateTimeInvalid, ua.StatusBadCertificateURIInvalid,
		ua.StatusBadCertificateUseNotAllowed, ua.StatusBadCertificateRevoked, ua.StatusBadCertificateChainIncomplete):
		return l.refusedFault(fault.Err)
	case client.Is(err, ua.StatusBadTooManySessions):
		fault.Remedy = "close another client of the server, or wait for its old sessions to expire"
	case l.Err() != nil && !client.Is(err):
		return s.networkFault(err)
	case s.Username != "":
		fault.Remedy = "check username and password, and that the user may read"
	case s.user != nil:
		fault.Remedy = "make the server trust the user certificate " + s.user.File
	default:
		fault.Remedy = "allow anonymous logins on the server, or set username and password"
	}
	return fault
}
