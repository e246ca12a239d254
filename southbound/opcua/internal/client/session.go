package client

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"encoding/binary"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gopcua/opcua/ua"

	"github.com/taglift/taglift/southbound/opcua/internal/pki"
)

// ErrImpostor means that a session's peer is not the holder of the trusted
// certificate.
var ErrImpostor = errors.New("the server did not prove that it holds the trusted certificate")

// Login is a user's identity. Its Policy's TokenType says which fields count.
type Login struct {
	Policy             *ua.UserTokenPolicy
	Username, Password string
	Certificate        *pki.Identity
}

// Ticket is what takes a session from one channel to the next.
type Ticket struct {
	auth  *ua.NodeID
	nonce []byte // the server's latest
	// Timeout is how long the server keeps the session without a request.
	Timeout time.Duration
	// Endpoints are the server's, told over the secured channel.
	Endpoints []*ua.EndpointDescription
}

// Session is an activated session on a channel. It is safe for concurrent use.
type Session struct {
	*Channel
	auth       *ua.NodeID
	namespaces atomic.Pointer[[]string]

	perRead, perBrowse, perMonitor limit
}

// CreateSession makes a session, which must then be activated.
func (c *Channel) CreateSession(ctx context.Context, name string, timeout time.Duration) (*Ticket, error) {
	req := &ua.CreateSessionRequest{
		ClientDescription: &ua.ApplicationDescription{
			ApplicationURI: "urn:taglift:gateway", ProductURI: "urn:taglift",
			ApplicationName: ua.NewLocalizedText("Taglift"), ApplicationType: ua.ApplicationTypeClient,
		},
		EndpointURL: c.url, SessionName: name, ClientNonce: nonce(32),
		RequestedSessionTimeout: float64(timeout.Milliseconds()), MaxResponseMessageSize: maxMessage,
	}
	if c.security.secure() {
		req.ClientCertificate, req.ClientDescription.ApplicationURI = c.security.Own.DER, c.security.Own.URI
	}
	var resp ua.CreateSessionResponse
	if err := c.call(ctx, nil, req, &resp); err != nil {
		return nil, err
	}
	if c.security.secure() {
		signed := slices.Concat(req.ClientCertificate, req.ClientNonce)
		if !bytes.HasPrefix(resp.ServerCertificate, c.security.Server.DER) ||
			c.opening.keys.VerifySignature(signed, resp.ServerSignature.Signature) != nil {
			return nil, ErrImpostor
		}
	}
	return &Ticket{
		auth: resp.AuthenticationToken, nonce: resp.ServerNonce, Endpoints: resp.ServerEndpoints,
		Timeout: time.Duration(resp.RevisedSessionTimeout) * time.Millisecond,
	}, nil
}

// Activate logs in to a session, be it new or left by an earlier channel.
func (c *Channel) Activate(ctx context.Context, ticket *Ticket, login Login) (*Session, error) {
	req := &ua.ActivateSessionRequest{ClientSignature: &ua.SignatureData{}, UserTokenSignature: &ua.SignatureData{}}
	var err error
	if c.security.secure() {
		if req.ClientSignature, err = c.prove(c.security.Policy, c.security.Own.Key, ticket); err != nil {
			return nil, err
		}
	}
	var identity any = &ua.AnonymousIdentityToken{PolicyID: login.Policy.PolicyID}
	switch policy := login.Protection(c.security); login.Policy.TokenType {
	case ua.UserTokenTypeUserName:
		identity, err = c.passwordToken(policy, login, ticket)
	case ua.UserTokenTypeCertificate:
		identity = &ua.X509IdentityToken{PolicyID: login.Policy.PolicyID, CertificateData: login.Certificate.DER}
		if policy != ua.SecurityPolicyURINone {
			req.UserTokenSignature, err = c.prove(policy, login.Certificate.Key, ticket)
		}
	default:
	}
	if err != nil {
		return nil, err
	}
	req.UserIdentityToken = ua.NewExtensionObject(identity)
	var resp ua.ActivateSessionResponse
	if err := c.call(ctx, ticket.auth, req, &resp); err != nil {
		return nil, err
	}
	ticket.nonce = resp.ServerNonce
	return &Session{Channel: c, auth: ticket.auth}, nil
}

// Protection returns the URI of the policy that protects the login on a channel.
func (l Login) Protection(channel Security) string {
	switch {
	case l.Policy.TokenType == ua.UserTokenTypeAnonymous:
		return ua.SecurityPolicyURINone
	case l.Policy.SecurityPolicyURI == "":
		return channel.policy()
	}
	return l.Policy.SecurityPolicyURI
}

// prove signs the server's certificate and nonce with a key.
func (c *Channel) prove(policy string, key *rsa.PrivateKey, ticket *Ticket) (*ua.SignatureData, error) {
	keys, err := c.security.asymmetric(policy, key)
	if err != nil {
		return nil, err
	}
	signature, err := keys.Signature(slices.Concat(c.security.Server.DER, ticket.nonce))
	return &ua.SignatureData{Algorithm: keys.SignatureURI(), Signature: signature}, err
}

func (c *Channel) passwordToken(policy string, login Login, ticket *Ticket) (*ua.UserNameIdentityToken, error) {
	token := &ua.UserNameIdentityToken{PolicyID: login.Policy.PolicyID, UserName: login.Username, Password: []byte(login.Password)}
	if policy == ua.SecurityPolicyURINone {
		return token, nil
	}
	keys, err := c.security.asymmetric(policy, nil)
	if err != nil {
		return nil, err
	}
	length := binary.LittleEndian.AppendUint32(nil, uint32(len(token.Password)+len(ticket.nonce)))
	token.EncryptionAlgorithm = keys.EncryptionURI()
	token.Password, err = keys.Encrypt(slices.Concat(length, token.Password, ticket.nonce))
	return token, err
}

// CloseSession ends a session and its subscriptions.
func (c *Channel) CloseSession(ctx context.Context, ticket *Ticket) error {
	return c.call(ctx, ticket.auth, &ua.CloseSessionRequest{DeleteSubscriptions: true}, &ua.CloseSessionResponse{})
}

// Call sends a request and decodes its answer, as Reply.Decode does.
func (s *Session) Call(ctx context.Context, req ua.Request, resp any) error {
	return s.call(ctx, s.auth, req, resp)
}

func nonce(size int) []byte {
	b := make([]byte, size)
	rand.Read(b)
	return b
}
