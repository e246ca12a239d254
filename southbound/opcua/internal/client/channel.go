// Package client speaks OPC UA to a server: the secure channel, the session,
// and the services that read.
//
// Message types, their encoding and the security policies are gopcua's. Its
// channel is not used: it decodes on a goroutine of its own, where a malformed
// response ends the process, and it hides why a server refused a connection.
package client

import (
	"cmp"
	"context"
	"crypto/rsa"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/gopcua/opcua/ua"
	"github.com/gopcua/opcua/uapolicy"

	"github.com/taglift/taglift/internal/backoff"
	"github.com/taglift/taglift/southbound/opcua/internal/pki"
	"github.com/taglift/taglift/southbound/opcua/internal/wire"
)

const (
	defaultPort = "4840"
	keyLifetime = time.Hour
	// patience is how many timeouts a request may take on a link that is alive.
	patience = 6
)

// Security is how a channel is protected. The zero value is not at all.
type Security struct {
	Policy  string // a URI
	Encrypt bool   // as well as sign
	Own     *pki.Identity
	// Server is the certificate that the server must hold the key of. Without
	// a policy, it only serves to protect a login.
	Server *pki.Certificate
}

func (s Security) policy() string { return cmp.Or(s.Policy, ua.SecurityPolicyURINone) }
func (s Security) secure() bool   { return s.policy() != ua.SecurityPolicyURINone }

// asymmetric returns a policy's algorithms between a key and the server's.
func (s Security) asymmetric(policy string, key *rsa.PrivateKey) (*uapolicy.EncryptionAlgorithm, error) {
	return uapolicy.Asymmetric(policy, key, s.Server.Key)
}

// ErrSecureChannel is wrapped by an error of Dial if the server answered, and
// then did not open the channel.
var ErrSecureChannel = errors.New("opening the secure channel")

// Channel is a secure channel. It is safe for concurrent use.
type Channel struct {
	transport
	url      string
	security Security
	opening  sealer // for the messages that agree on keys

	life context.Context // ends with the channel, and has the cause
	fail context.CancelCauseFunc
	wg   sync.WaitGroup

	sending  sync.Mutex // keeps the chunks of a message together, and in sequence
	sequence uint32

	mu                sync.Mutex
	id                uint32
	current, previous token
	nonce             []byte // sent with the latest request for keys
	lastRequest       uint32
	waiting           map[uint32]waiter
}

// token is a set of symmetric keys.
type token struct {
	sealer
	id       uint32
	lifetime time.Duration
}

// Dial opens a channel to an opc.tcp URL. The channel fails when the server has
// sent nothing for timeout, so its user must keep asking.
func Dial(ctx context.Context, endpoint string, security Security, timeout time.Duration) (*Channel, error) {
	u, err := url.Parse(endpoint)
	if err != nil {
		return nil, err
	}
	c := &Channel{url: endpoint, security: security, waiting: map[uint32]waiter{}}
	if security.secure() {
		keys, err := security.asymmetric(security.Policy, security.Own.Key)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrSecureChannel, err)
		}
		c.opening = sealer{keys: keys, encrypt: true}
	}
	dialer := net.Dialer{Timeout: timeout}
	socket, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPort)))
	if err != nil {
		return nil, err
	}
	c.transport = transport{socket: socket, timeout: timeout}
	c.life, c.fail = context.WithCancelCause(context.Background())
	c.wg.Go(func() {
		<-c.life.Done()
		socket.Close()
	})
	defer context.AfterFunc(ctx, func() { c.fail(ctx.Err()) })()
	if err := c.hello(endpoint); err != nil {
		c.abort()
		return nil, err
	}
	c.wg.Go(func() { c.fail(c.receive()) })
	if err := c.requestKeys(ua.SecurityTokenRequestTypeIssue); err != nil {
		c.abort()
		if errors.Is(err, errSilent) {
			return nil, err
		}
		return nil, fmt.Errorf("%w: %w", ErrSecureChannel, err)
	}
	c.wg.Go(func() { c.fail(c.renewKeys()) })
	return c, nil
}

// Close ends the channel, and leaves its session on the server.
func (c *Channel) Close() {
	if c.Err() == nil {
		_, _ = c.send(&ua.CloseSecureChannelRequest{}, nil, 0, nil) // It is a courtesy, with no answer.
	}
	c.abort()
}

func (c *Channel) abort() {
	c.fail(net.ErrClosed)
	c.wg.Wait()
}

// Done is closed when the channel has failed or been closed.
func (c *Channel) Done() <-chan struct{} { return c.life.Done() }

// Err returns why the channel ended, or nil while it works.
func (c *Channel) Err() error { return context.Cause(c.life) }

func (c *Channel) requestKeys(kind ua.SecurityTokenRequestType) error {
	req := &ua.OpenSecureChannelRequest{
		RequestType: kind, SecurityMode: ua.MessageSecurityModeNone, RequestedLifetime: uint32(keyLifetime.Milliseconds()),
	}
	if c.security.secure() {
		req.SecurityMode, req.ClientNonce = ua.MessageSecurityModeSign, nonce(c.opening.keys.NonceLength())
		if c.security.Encrypt {
			req.SecurityMode = ua.MessageSecurityModeSignAndEncrypt
		}
	}
	c.mu.Lock()
	c.nonce = req.ClientNonce
	c.mu.Unlock()
	return c.call(context.Background(), nil, req, &ua.OpenSecureChannelResponse{})
}

// installKeys takes the answer to requestKeys. The receiver calls it, since the
// very next chunk may need the keys.
func (c *Channel) installKeys(reply Reply) error {
	var resp ua.OpenSecureChannelResponse
	if err := reply.Decode(&resp); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	next := token{id: resp.SecurityToken.TokenID, lifetime: time.Duration(resp.SecurityToken.RevisedLifetime) * time.Millisecond}
	if c.security.secure() {
		if len(resp.ServerNonce) < len(c.nonce) {
			return Status(ua.StatusBadNonceInvalid)
		}
		keys, err := uapolicy.Symmetric(c.security.Policy, c.nonce, resp.ServerNonce)
		if err != nil {
			return err
		}
		next.sealer = sealer{keys: keys, encrypt: c.security.Encrypt}
	}
	c.id, c.previous, c.current = resp.SecurityToken.ChannelID, c.current, next
	return nil
}

// renewKeys asks for new keys before the old ones expire, until the channel ends.
func (c *Channel) renewKeys() error {
	for {
		c.mu.Lock()
		lifetime := min(max(cmp.Or(c.current.lifetime, keyLifetime), time.Second), keyLifetime)
		c.mu.Unlock()
		if err := backoff.Sleep(c.life, lifetime*3/4); err != nil {
			return err
		}
		if err := c.requestKeys(ua.SecurityTokenRequestTypeRenew); err != nil {
			return fmt.Errorf("renewing the channel's keys: %w", err)
		}
	}
}

// send writes a request in a session, or outside one if auth is nil. Its answer
// goes to replies, which must have room.
func (c *Channel) send(req ua.Request, auth *ua.NodeID, limit time.Duration, replies chan<- Reply) (request uint32, err error) {
	c.sending.Lock()
	defer c.sending.Unlock()
	service := ua.ServiceTypeID(req)
	c.mu.Lock()
	c.lastRequest = max(c.lastRequest+1, 1)
	request, channel, keys := c.lastRequest, c.id, c.current
	c.mu.Unlock()

	req.SetHeader(&ua.RequestHeader{
		AuthenticationToken: cmp.Or(auth, ua.NewTwoByteNodeID(0)),
		Timestamp:           time.Now(), RequestHandle: request, TimeoutHint: uint32(limit.Milliseconds()),
	})
	body, err := ua.Encode(req)
	if err != nil {
		return 0, err
	}
	body = append(binary.LittleEndian.AppendUint16([]byte{byte(ua.NodeIDTypeFourByte), 0}, service), body...)
	parts := slices.Collect(slices.Chunk(body, int(c.chunkSize)-chunkOverhead))
	if c.messageSize != 0 && uint32(len(body)) > c.messageSize || c.chunkCount != 0 && uint32(len(parts)) > c.chunkCount {
		return 0, Status(ua.StatusBadRequestTooLarge)
	}
	c.mu.Lock()
	c.waiting[request] = waiter{service, replies}
	c.mu.Unlock()

	header, sealer := c.header(req, channel, keys)
	for i, part := range parts {
		if i == len(parts)-1 {
			header[3] = 'F'
		}
		if c.sequence++; c.sequence > lastSequence+1 {
			c.sequence = 1
		}
		payload := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, c.sequence), request)
		chunk, err := sealer.seal(header, append(payload, part...))
		if err == nil {
			err = c.write(chunk)
		}
		if err != nil {
			c.fail(err)
			return 0, c.Err()
		}
	}
	return request, nil
}

// header returns the header of a request's chunks, and what seals them.
func (c *Channel) header(req ua.Request, channel uint32, keys token) ([]byte, sealer) {
	start := func(kind string) []byte {
		return binary.LittleEndian.AppendUint32([]byte(kind+"C\x00\x00\x00\x00"), channel)
	}
	switch req.(type) {
	case *ua.OpenSecureChannelRequest:
		var own, thumbprint []byte
		if c.security.secure() {
			own, thumbprint = c.security.Own.DER, uapolicy.Thumbprint(c.security.Server.DER)
		}
		return appendBytes(appendBytes(appendBytes(start("OPN"), []byte(c.security.policy())), own), thumbprint), c.opening
	case *ua.CloseSecureChannelRequest:
		return binary.LittleEndian.AppendUint32(start("CLO"), keys.id), keys.sealer
	}
	return binary.LittleEndian.AppendUint32(start("MSG"), keys.id), keys.sealer
}

// call sends a request and decodes its answer.
func (c *Channel) call(ctx context.Context, auth *ua.NodeID, req ua.Request, resp any) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	replies := make(chan Reply, 1)
	request, err := c.send(req, auth, patience*c.timeout, replies)
	if err != nil {
		return err
	}
	defer c.claim(request)
	select {
	case reply := <-replies:
		return reply.Decode(resp)
	case <-c.Done():
		if len(replies) > 0 { // The server answered, and then hung up.
			return (<-replies).Decode(resp)
		}
		return c.Err()
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(patience * c.timeout):
		return fmt.Errorf("the server left a request unanswered for %v", patience*c.timeout)
	}
}

// Endpoints asks the server how it can be reached.
func (c *Channel) Endpoints(ctx context.Context) ([]*ua.EndpointDescription, error) {
	var resp ua.GetEndpointsResponse
	err := c.call(ctx, nil, &ua.GetEndpointsRequest{EndpointURL: c.url}, &resp)
	return resp.Endpoints, err
}

// Reply is the answer to a request, still encoded.
type Reply struct {
	service uint16 // the request's encoding
	body    []byte
	err     error
}

// Decode fills a response, whose first field is its *ua.ResponseHeader, and
// which may leave out the last ones. A refusal gives a Status.
func (r Reply) Decode(into any) error {
	if r.err != nil {
		return r.err
	}
	var encoding ua.ExpandedNodeID
	d := wire.NewDecoder(r.body)
	if err := d.Decode(&encoding); err != nil {
		return err
	}
	var header ua.ResponseHeader
	if err := wire.NewDecoder(r.body[len(r.body)-d.Len():]).Decode(&header); err != nil {
		return err
	}
	if wire.IsBad(header.ServiceResult) {
		return Status(header.ServiceResult)
	}
	// The standard numbers each response three after its request.
	if !wire.IsStandard(encoding.NodeID, uint32(r.service)+3) {
		return fmt.Errorf("%w: the answer to a request of type %d has type %s", wire.ErrMalformed, r.service, encoding.NodeID)
	}
	return d.Decode(into)
}
