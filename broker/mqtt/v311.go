package mqtt

import (
	"io"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// v311 is MQTT 3.1.1.
type v311 struct{}

func (v311) connect(w io.Writer, o Options, s Session) error {
	p := packets.ConnectPacket{
		FixedHeader:  packets.FixedHeader{MessageType: packets.Connect},
		ProtocolName: "MQTT", ProtocolVersion: 4, ClientIdentifier: s.ClientID, CleanSession: s.Expiry == 0,
		Keepalive:    uint16(o.KeepAlive / time.Second),
		UsernameFlag: o.Username != "", Username: o.Username, PasswordFlag: o.Password != "", Password: []byte(o.Password),
	}
	if m := s.Will; m != nil {
		p.WillFlag, p.WillTopic, p.WillMessage, p.WillQos, p.WillRetain = true, m.Topic, m.Payload, m.QoS, m.Retain
	}
	return p.Write(w)
}

func (v311) subscribe(w io.Writer, id uint16, s Subscription) error {
	header := packets.FixedHeader{MessageType: packets.Subscribe, Qos: 1}
	return (&packets.SubscribePacket{FixedHeader: header, MessageID: id, Topics: []string{s.Filter}, Qoss: []byte{s.QoS}}).Write(w)
}

func (v311) unsubscribe(w io.Writer, id uint16, filter string) error {
	header := packets.FixedHeader{MessageType: packets.Unsubscribe, Qos: 1}
	return (&packets.UnsubscribePacket{FixedHeader: header, MessageID: id, Topics: []string{filter}}).Write(w)
}

func (v311) publish(w io.Writer, id uint16, m *Message) error {
	header := packets.FixedHeader{MessageType: packets.Publish, Qos: m.QoS, Retain: m.Retain}
	return (&packets.PublishPacket{FixedHeader: header, MessageID: id, TopicName: m.Topic, Payload: m.Payload}).Write(w)
}

func (v311) connack(body []byte) (terms, error) {
	codes := [...]byte{0, codeBadVersion, codeBadClientID, codeUnavailable, codeBadPassword, codeNotAuthorized}
	if len(body) != 2 {
		return terms{}, errMalformed
	}
	t := terms{answer: answer{code: max(body[1], codeFailure)}, sessionPresent: body[0]&1 != 0}
	if int(body[1]) < len(codes) {
		t.code = codes[body[1]]
	}
	return t, nil
}

func (v311) answer(kind byte, body []byte) (answer, error) {
	if kind != packets.Suback {
		return answer{}, nil
	}
	if len(body) != 1 {
		return answer{}, errMalformed
	}
	return answer{code: body[0]}, nil
}

func (v311) properties(body []byte) (*Properties, []byte, error) { return nil, body, nil }
