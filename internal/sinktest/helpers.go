package sinktest

import (
	"strings"
	"testing"

	"github.com/taglift/taglift/broker"
	"github.com/taglift/taglift/northbound"
)

// Login returns a destination whose options are a template with ADDR for the
// broker's address and PASSWORD for the password, which is "secret".
func Login(options string, received func() []northbound.Record) Destination {
	with := func(password string) func(string) string {
		return func(addr string) string {
			return strings.NewReplacer("ADDR", addr, "PASSWORD", password).Replace(options)
		}
	}
	return Destination{Options: with("secret"), WrongLogin: with(WrongSecret), Received: received}
}

// Received returns a record as a consumer finds it, given its headers.
func Received(key string, body []byte, header func(name string) string) northbound.Record {
	return northbound.Record{
		ID: header(broker.HeaderID), Key: key, Body: body, Profile: header(northbound.HeaderProfile),
		ContentType: header(broker.HeaderContentType), ContentEncoding: header(broker.HeaderContentEncoding),
		First: header(northbound.HeaderFirst), Last: header(northbound.HeaderLast),
	}
}

// Stocked returns a feed with n messages, each a reading of one tag.
func Stocked(t testing.TB, n int) *Feed {
	plant, feed := NewPlant(t), NewFeed(Site, "plant")
	feed.Append(plant.Messages(n, plant.Series("line1/oven", "temp", ""))...)
	return feed
}

// Refuses fails the test unless each of some options is refused, with an error
// that holds the text beside it and no secret.
func Refuses(t *testing.T, connector northbound.Connector, cases map[string]string) {
	t.Helper()
	for options, want := range cases {
		_, _, err := New(t, connector, options)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), WrongSecret) {
			t.Errorf("%s: got %v, want %q", options, err, want)
		}
	}
}

// WaitError waits until the sink's status gives a reason that holds some text.
func (r *Run) WaitError(text string) northbound.Status {
	r.t.Helper()
	return r.Wait("the reason "+text, func(s northbound.Status) bool { return strings.Contains(s.Error, text) })
}
