package mqtt

import "time"

// Message is what is published or received.
type Message struct {
	Topic   string
	Payload []byte
	QoS     byte // 0 or 1
	// Retain asks the broker to keep the message. On a received one, it says
	// that the message was kept from before the subscription.
	Retain bool
	// Properties is nil if there are none. MQTT 3.1.1 cannot carry them.
	Properties *Properties

	// Received is when a message was read from the link.
	Received time.Time
	// Duplicate says that a received message may have been delivered before.
	Duplicate bool
	// Omitted is how many bytes were cut from a received message, because its
	// payload was longer than Session.MaxPayload.
	Omitted int

	id   uint16
	size int64 // of the packet that it keeps in memory
}

// Properties are what MQTT 5 carries beside a payload.
type Properties struct {
	ContentType     string
	ResponseTopic   string
	CorrelationData []byte
	UTF8            bool          // the publisher says that the payload is text
	Expiry          time.Duration // the life that the message has left; 0 for no end
	User            []UserProperty
}

// UserProperty is a publisher's own property. Names may repeat.
type UserProperty struct{ Name, Value string }

// Subscription asks for the messages that a filter covers.
type Subscription struct {
	Filter string
	QoS    byte // 0 or 1
	// RetainedIfNew spares the retained messages if the session already has this
	// subscription. MQTT 3.1.1 sends them regardless.
	RetainedIfNew bool
}

// Session is what a connector asks of one connection. The zero value is a
// clean session that ends with the connection.
type Session struct {
	// ClientID is used unless the options give one. If neither does, a random
	// one is made.
	ClientID string
	// Expiry, if not zero, makes the session persistent: an earlier one is
	// resumed, and the broker keeps this one so long after the connection ends.
	// With MQTT 3.1.1 the broker decides how long.
	Expiry time.Duration
	// Will is published by the broker if the connection ends without Close.
	Will *Message
	// Window is how many unacknowledged messages an MQTT 5 broker may send.
	// 0 leaves it to the broker.
	Window uint16
	// MaxPayload is the length at which a received payload is cut. The default
	// is 16 MiB.
	MaxPayload int
	// Heartbeat, if set, is called when the broker has answered a ping and no
	// message waits for Receive. It must not block.
	Heartbeat func()
}
