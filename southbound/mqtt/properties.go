package mqtt

import (
	"encoding/hex"
	"strconv"
	"time"

	"github.com/taglift/taglift/broker/mqtt"
	"github.com/taglift/taglift/southbound/payload"
	"github.com/taglift/taglift/tag"
)

const maxUserProperties = 100

// listProperties names a message's properties for rules and templates. The list
// is valid until the next call.
func (r *receiver) listProperties(p *mqtt.Properties) []tag.Property {
	if p == nil {
		return nil
	}
	r.properties = r.properties[:0]
	r.properties.Add("content_type", p.ContentType)
	r.properties.Add("response_topic", p.ResponseTopic)
	r.properties.Add("correlation_data", hex.EncodeToString(p.CorrelationData))
	if p.UTF8 {
		r.properties.Add("payload_format", "utf8")
	}
	if p.Expiry > 0 {
		r.properties.Add("message_expiry", strconv.FormatInt(int64(p.Expiry/time.Second), 10))
	}
	for _, user := range p.User[:min(len(p.User), maxUserProperties)] {
		r.properties.AddUser(user.Name, user.Value)
	}
	return r.properties
}

// bodyOf returns a message's payload with the headers that say what it is.
func bodyOf(m *mqtt.Message) payload.Body {
	b := payload.Body{Address: m.Topic, Data: m.Payload, Omitted: m.Omitted}
	if m.Properties != nil {
		b.ContentType = m.Properties.ContentType
		for _, user := range m.Properties.User {
			b.SetHeader(user.Name, user.Value)
		}
	}
	return b
}
