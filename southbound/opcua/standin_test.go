package opcua_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/gopcua/opcua/id"
	"github.com/gopcua/opcua/server"
	"github.com/gopcua/opcua/ua"
	"github.com/gopcua/opcua/uacp"
	"github.com/gopcua/opcua/uasc"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/opcua/internal/pki"
)

// standIn is the least that a server can be, on gopcua's secure channel. It does
// what node-opcua cannot: Basic128Rsa15, wrong answers, and a great load. It has
// every node, and publishes what the test sends it.
type standIn struct {
	*plant
	policy string
	mode   ua.MessageSecurityMode
	// advertised is the identity in its endpoint, and held the one that it uses.
	advertised, held *pki.Identity
	publish          chan any // the bodies of DataChangeNotifications
	monitored        atomic.Int32
}

func newStandIn(t testing.TB, policy string, mode ua.MessageSecurityMode) *standIn {
	identity, err := pki.Own(t.TempDir(), "stand-in")
	must(t, err)
	return &standIn{
		plant: &plant{t: t, uri: "urn:stand-in"}, policy: ua.SecurityPolicyURIPrefix + policy, mode: mode,
		advertised: identity, held: identity, publish: make(chan any),
	}
}

func (s *standIn) listen() {
	l, err := uacp.Listen(s.t.Context(), "opc.tcp://127.0.0.1:0", nil)
	must(s.t, err)
	s.addr = l.Addr().String()
	var wg sync.WaitGroup
	s.t.Cleanup(func() { l.Close(); wg.Wait() })
	wg.Go(func() {
		for {
			conn, err := l.Accept(s.t.Context())
			if s.t.Context().Err() != nil {
				return
			}
			if err == nil {
				wg.Go(func() { s.serve(conn) })
			}
		}
	})
}

func (s *standIn) serve(conn *uacp.Conn) {
	var wg sync.WaitGroup
	defer wg.Wait()
	ctx, cancel := context.WithCancel(s.t.Context())
	defer cancel()
	context.AfterFunc(ctx, func() { conn.Close() })
	config := &uasc.Config{
		SecurityPolicyURI: ua.SecurityPolicyURINone, SecurityMode: ua.MessageSecurityModeNone,
		Certificate: s.held.DER, LocalKey: s.held.Key, Lifetime: 3600_000,
	}
	// The library must be told beforehand whether the client asks for security.
	if !strings.Contains(peek(conn), ua.SecurityPolicyURINone) {
		config.SecurityPolicyURI, config.SecurityMode = s.policy, s.mode
	}
	channel, err := uasc.NewServerSecureChannel("", conn, config, make(chan error, 1), 7, 1, 1)
	if err != nil {
		s.t.Error(err)
		return
	}
	waiting := make(chan uint32, 100)
	wg.Go(func() { s.answerPublishing(ctx, channel, waiting) })
	for {
		msg := channel.Receive(ctx)
		switch req := msg.Request(); req.(type) {
		case nil:
			if msg.Err != nil {
				return
			}
		case *ua.PublishRequest:
			waiting <- msg.RequestID
		default:
			_ = channel.SendResponseWithContext(ctx, msg.RequestID, s.answer(channel, req))
		}
	}
}

// peek returns the start of what has arrived, and leaves it there.
func peek(conn *uacp.Conn) string {
	raw, err := conn.SyscallConn()
	if err != nil {
		return ""
	}
	b, n := make([]byte, 100), 0
	_ = raw.Read(func(fd uintptr) bool {
		n, _, err = syscall.Recvfrom(int(fd), b, syscall.MSG_PEEK)
		return !errors.Is(err, syscall.EAGAIN)
	})
	return string(b[:max(n, 0)])
}

func header(status ua.StatusCode) *ua.ResponseHeader {
	return &ua.ResponseHeader{ServiceResult: status, ServiceDiagnostics: &ua.DiagnosticInfo{}}
}

func (s *standIn) answer(channel *uasc.SecureChannel, request ua.Request) ua.Response {
	switch req := request.(type) {
	case *ua.GetEndpointsRequest:
		return &ua.GetEndpointsResponse{ResponseHeader: header(0), Endpoints: []*ua.EndpointDescription{{
			Server:            &ua.ApplicationDescription{ApplicationName: &ua.LocalizedText{}},
			ServerCertificate: s.advertised.DER, SecurityPolicyURI: s.policy, SecurityMode: s.mode,
			UserIdentityTokens: []*ua.UserTokenPolicy{{}, {TokenType: ua.UserTokenTypeUserName, SecurityPolicyURI: ua.SecurityPolicyURINone}},
		}}}
	case *ua.CreateSessionRequest:
		signature, _, _ := channel.NewSessionSignature(req.ClientCertificate, req.ClientNonce)
		return &ua.CreateSessionResponse{
			ResponseHeader: header(0), SessionID: ua.NewTwoByteNodeID(1), AuthenticationToken: ua.NewTwoByteNodeID(1),
			ServerCertificate: s.held.DER, ServerNonce: make([]byte, 32), ServerSignature: &ua.SignatureData{Signature: signature},
		}
	case *ua.ActivateSessionRequest:
		return &ua.ActivateSessionResponse{ResponseHeader: header(0)}
	case *ua.ReadRequest:
		resp := &ua.ReadResponse{ResponseHeader: header(0)}
		for _, node := range req.NodesToRead {
			value := &ua.DataValue{EncodingMask: ua.DataValueStatusCode, Status: ua.StatusBadAttributeIDInvalid}
			if node.NodeID.IntID() == id.Server_NamespaceArray {
				value = server.DataValueFromValue([]string{"http://opcfoundation.org/UA/", s.uri})
			}
			resp.Results = append(resp.Results, value)
		}
		return resp
	case *ua.CreateSubscriptionRequest:
		s.monitored.Store(0)
		return &ua.CreateSubscriptionResponse{ResponseHeader: header(0), RevisedPublishingInterval: 1000, RevisedMaxKeepAliveCount: 1000}
	case *ua.CreateMonitoredItemsRequest:
		resp := &ua.CreateMonitoredItemsResponse{ResponseHeader: header(0)}
		for range req.ItemsToCreate {
			resp.Results = append(resp.Results, &ua.MonitoredItemCreateResult{RevisedQueueSize: 10})
		}
		s.monitored.Store(int32(req.ItemsToCreate[len(req.ItemsToCreate)-1].RequestedParameters.ClientHandle))
		return resp
	}
	return &ua.ServiceFault{ResponseHeader: header(ua.StatusBadServiceUnsupported)}
}

func (s *standIn) answerPublishing(ctx context.Context, channel *uasc.SecureChannel, waiting <-chan uint32) {
	for sequence := uint32(1); ; sequence++ {
		var request uint32
		select {
		case request = <-waiting:
		case <-ctx.Done():
			return
		}
		select {
		case body := <-s.publish:
			data := &ua.ExtensionObject{
				TypeID:       ua.NewFourByteExpandedNodeID(0, id.DataChangeNotification_Encoding_DefaultBinary),
				EncodingMask: ua.ExtensionObjectBinary, Value: body,
			}
			_ = channel.SendResponseWithContext(ctx, request, &ua.PublishResponse{
				ResponseHeader:      header(0),
				NotificationMessage: &ua.NotificationMessage{SequenceNumber: sequence, NotificationData: []*ua.ExtensionObject{data}},
			})
		case <-ctx.Done():
			return
		}
	}
}

// change publishes one value for count items, from a given handle on.
func (s *standIn) change(handle, count int, value int32, at time.Time) {
	v := &ua.DataValue{EncodingMask: ua.DataValueValue | ua.DataValueSourceTimestamp, Value: ua.MustVariant(value), SourceTimestamp: at}
	var n ua.DataChangeNotification
	for i := range count {
		n.MonitoredItems = append(n.MonitoredItems, &ua.MonitoredItemNotification{ClientHandle: uint32(handle + i), Value: v})
	}
	s.send(&n)
}

func (s *standIn) send(body any) {
	select {
	case s.publish <- body:
	case <-time.After(testenv.Patience):
		s.t.Fatal("no Publish request came")
	}
}

func TestBasic128Rsa15AgainstAStandIn(t *testing.T) {
	t.Parallel()
	for _, mode := range []ua.MessageSecurityMode{ua.MessageSecurityModeSign, ua.MessageSecurityModeSignAndEncrypt} {
		s := newStandIn(t, "Basic128Rsa15", mode)
		s.listen()
		run := s.start(in(trustedDir(t, s.plant), s.config("", "A")))
		s.change(1, 1, 42, time.Now())
		equal(t, mode.String(), summary(run.WaitReadings("", 1)), "42")
		waitWarning(t, run, "security", "deprecated")
	}
}

func TestServerThatShowsATrustedCertificateWithoutItsKeyIsRefused(t *testing.T) {
	t.Parallel()
	s := newStandIn(t, "Basic256Sha256", ua.MessageSecurityModeSignAndEncrypt)
	s.held = newStandIn(t, "", 0).held
	s.listen()
	fails(t, in(trustedDir(t, s.plant), s.config("", "A")), southbound.StepCertificate, "opening the secure channel")
}

func TestPasswordGoesUnencryptedOnlyWithSecurityNone(t *testing.T) {
	t.Parallel()
	signed := newStandIn(t, "Basic256Sha256", ua.MessageSecurityModeSign)
	signed.listen()
	fails(t, signed.config("username: operator, password: secret", "A"), southbound.StepLogin, "not safely")

	open := newStandIn(t, "None", ua.MessageSecurityModeNone)
	open.listen()
	waitWarning(t, open.read("username: operator, password: secret", "A"), "security", "unencrypted")
}

func TestMalformedNotificationIsAGapAndNotACrash(t *testing.T) {
	t.Parallel()
	s := newStandIn(t, "None", ua.MessageSecurityModeNone)
	s.listen()
	run := s.read("", "A")
	s.change(1, 1, 1, time.Now())
	s.send(&struct {
		Count, Handle uint32
		Mask, Type    byte
		Length        int32
	}{1, 1, ua.DataValueValue, byte(ua.TypeIDInt32) | ua.VariantArrayValues, -2})
	testenv.Eventually(t, "a new subscription", func() bool { return s.monitored.Load() == 2 && run.Supervisor.Status().Counts["connections"] == 2 })
	testenv.Eventually(t, "a value", func() bool {
		s.change(2, 1, 2, time.Now())
		return slices.ContainsFunc(run.Readings(""), has("2"))
	})
	equal(t, "readings", summary(run.Readings("")[:3]), "1 Stale 2")
	if gaps := run.Gaps(); len(gaps) != 1 || !strings.Contains(gaps[0].Reason, "a length of -2") {
		t.Errorf("the gaps are %v", gaps)
	}
}

func TestPeerThatIsNotOPCUA(t *testing.T) {
	t.Parallel()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer l.Close()
	go func() {
		if conn, err := l.Accept(); err == nil {
			defer conn.Close()
			fmt.Fprint(conn, "HTTP/1.1 400 Bad Request\r\n\r\n")
			_, _ = io.Copy(io.Discard, conn)
		}
	}()
	fails(t, (&plant{addr: l.Addr().String()}).config(""), southbound.StepNetwork, "does not speak OPC UA", "HTTP/1.1")
}
