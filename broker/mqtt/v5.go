package mqtt

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"time"

	"github.com/eclipse/paho.golang/packets"
)

// v5 is MQTT 5.
type v5 struct{}

func (v5) connect(w io.Writer, o Options, s Session) error {
	p := packets.Connect{
		ProtocolName: "MQTT", ProtocolVersion: 5, ClientID: s.ClientID, CleanStart: s.Expiry == 0,
		KeepAlive: uint16(o.KeepAlive / time.Second), Properties: &packets.Properties{SessionExpiryInterval: seconds(s.Expiry)},
		UsernameFlag: o.Username != "", Username: o.Username, PasswordFlag: o.Password != "", Password: []byte(o.Password),
	}
	if s.Window > 0 {
		p.Properties.ReceiveMaximum = &s.Window
	}
	if m := s.Will; m != nil {
		p.WillFlag, p.WillTopic, p.WillMessage, p.WillQOS, p.WillRetain = true, m.Topic, m.Payload, m.QoS, m.Retain
		p.WillProperties = m.Properties.pack()
	}
	_, err := p.WriteTo(w)
	return err
}

func (v5) subscribe(w io.Writer, id uint16, s Subscription) error {
	options := packets.SubOptions{Topic: s.Filter, QoS: s.QoS}
	if s.RetainedIfNew {
		options.RetainHandling = 1
	}
	_, err := (&packets.Subscribe{PacketID: id, Subscriptions: []packets.SubOptions{options}, Properties: &packets.Properties{}}).WriteTo(w)
	return err
}

func (v5) unsubscribe(w io.Writer, id uint16, filter string) error {
	_, err := (&packets.Unsubscribe{PacketID: id, Topics: []string{filter}, Properties: &packets.Properties{}}).WriteTo(w)
	return err
}

func (v5) publish(w io.Writer, id uint16, m *Message) error {
	_, err := (&packets.Publish{PacketID: id, Topic: m.Topic, Payload: m.Payload, QoS: m.QoS, Retain: m.Retain, Properties: m.Properties.pack()}).WriteTo(w)
	return err
}

func (v5) connack(body []byte) (terms, error) {
	if len(body) < 3 || (body[1] != 0 && body[1] < codeFailure) { // The refusal of an older broker.
		return v311{}.connack(body[:min(2, len(body))])
	}
	p, _, err := cutProperties(packets.CONNACK, body[2:])
	if err != nil {
		return terms{}, errMalformed
	}
	return terms{
		answer: answer{body[1], p.ReasonString}, sessionPresent: body[0]&1 != 0,
		keepAlive: time.Duration(or(p.ServerKeepAlive, 0)) * time.Second, window: or(p.ReceiveMaximum, 0),
		maxPacket: or(p.MaximumPacketSize, 0), noQoS: or(p.MaximumQOS, 1) == 0, noRetain: or(p.RetainAvailable, 1) == 0,
	}, nil
}

func (v5) answer(kind byte, body []byte) (answer, error) {
	if kind == packets.SUBACK || kind == packets.UNSUBACK {
		p, codes, err := cutProperties(kind, body)
		if err != nil || len(codes) != 1 {
			return answer{}, errMalformed
		}
		return answer{codes[0], p.ReasonString}, nil
	}
	var a answer // The code and the properties may both be left out.
	if len(body) > 0 {
		a.code = body[0]
		if p, _, err := cutProperties(kind, body[1:]); err == nil {
			a.text = p.ReasonString
		}
	}
	return a, nil
}

func (v5) properties(body []byte) (*Properties, []byte, error) {
	if len(body) > 0 && body[0] == 0 {
		return nil, body[1:], nil
	}
	p, payload, err := cutProperties(packets.PUBLISH, body)
	if err != nil {
		return nil, nil, err
	}
	out := &Properties{
		ContentType: p.ContentType, ResponseTopic: p.ResponseTopic, CorrelationData: p.CorrelationData,
		UTF8: or(p.PayloadFormat, 0) == 1, Expiry: time.Duration(or(p.MessageExpiry, 0)) * time.Second,
	}
	for _, u := range p.User {
		out.User = append(out.User, UserProperty{u.Key, u.Value})
	}
	return out, payload, nil
}

func cutProperties(kind byte, b []byte) (p *packets.Properties, rest []byte, err error) {
	length, n := binary.Uvarint(b)
	if n <= 0 || length > uint64(len(b)-n) {
		return nil, nil, errMalformed
	}
	p, end := &packets.Properties{}, n+int(length)
	return p, b[end:], p.Unpack(bytes.NewBuffer(b[:end]), kind)
}

func (p *Properties) pack() *packets.Properties {
	if p == nil {
		return &packets.Properties{}
	}
	out := &packets.Properties{ContentType: p.ContentType, ResponseTopic: p.ResponseTopic, CorrelationData: p.CorrelationData, MessageExpiry: seconds(p.Expiry)}
	if p.UTF8 {
		out.PayloadFormat = new(byte(1))
	}
	for _, u := range p.User {
		out.User = append(out.User, packets.User{Key: u.Name, Value: u.Value})
	}
	return out
}

// seconds returns an optional interval, which is absent for zero.
func seconds(d time.Duration) *uint32 {
	if d <= 0 {
		return nil
	}
	return new(uint32(min(max(d/time.Second, 1), math.MaxUint32)))
}

func or[T any](p *T, absent T) T {
	if p == nil {
		return absent
	}
	return *p
}
