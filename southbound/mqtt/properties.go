package mqtt

import (
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taglift/taglift/broker/mqtt"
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
	r.addProperty("content_type", p.ContentType)
	r.addProperty("response_topic", p.ResponseTopic)
	r.addProperty("correlation_data", hex.EncodeToString(p.CorrelationData))
	if p.UTF8 {
		r.addProperty("payload_format", "utf8")
	}
	if p.Expiry > 0 {
		r.addProperty("message_expiry", strconv.FormatInt(int64(p.Expiry/time.Second), 10))
	}
	for _, user := range p.User[:min(len(p.User), maxUserProperties)] {
		r.addProperty("user_"+strings.Map(nameRune, strings.ToLower(user.Name)), user.Value)
	}
	return r.properties
}

// addProperty joins the values of one name with commas, as HTTP does.
func (r *receiver) addProperty(name, value string) {
	if value == "" {
		return
	}
	if i := slices.IndexFunc(r.properties, func(p tag.Property) bool { return p.Name == name }); i >= 0 {
		r.properties[i].Value += "," + value
	} else {
		r.properties = append(r.properties, tag.Property{Name: name, Value: value})
	}
}

func nameRune(c rune) rune {
	if (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') {
		return c
	}
	return '_'
}
