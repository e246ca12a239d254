package amqpsink

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/taglift/taglift/broker/amqp"
	"github.com/taglift/taglift/northbound"
)

// standIn is a link whose answers a test decides.
type standIn struct {
	published chan string
	answer    func(r *northbound.Record) northbound.Outcome
	stalled   error
}

func (l *standIn) Publish(r *northbound.Record) (Receipt, northbound.Outcome) {
	l.published <- r.ID
	return func() northbound.Outcome { return l.answer(r) }, northbound.Outcome{}
}
func (l *standIn) Mend()          {}
func (l *standIn) Stalled() error { return l.stalled }
func (l *standIn) Err() error     { return nil }
func (l *standIn) Close()         {}

func accept(*northbound.Record) northbound.Outcome {
	return northbound.Outcome{Verdict: northbound.Accepted}
}

func openStandIn(t *testing.T) (northbound.Sink, *standIn) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	link := &standIn{published: make(chan string, 100), answer: accept}
	s := New(amqp.Endpoint{HostPort: listener.Addr().String()}, func(context.Context, *amqp.Socket) (Link, northbound.Traits, error) {
		return link, northbound.Traits{}, nil
	})
	if _, err := s.Open(t.Context()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s, link
}

// send offers a record for each letter of ids, a large one for a capital, under
// a key of its own. want has the first letter of each verdict.
func send(t *testing.T, s northbound.Sink, ids, want string) []northbound.Outcome {
	t.Helper()
	var records []northbound.Record
	for id := range strings.SplitSeq(ids, "") {
		r := northbound.Record{ID: id, Key: id}
		if id == strings.ToUpper(id) {
			r.Body = make([]byte, SafeSize+1)
		}
		records = append(records, r)
	}
	outcomes := s.Send(t.Context(), records)
	var got []byte
	for _, outcome := range outcomes {
		got = append(got, "uarbc"[outcome.Verdict])
	}
	if string(got) != want {
		t.Fatalf("%s had the verdicts %s, want %s", ids, got, want)
	}
	return outcomes
}

func TestWindowIsPublishedBeforeAnyAnswer(t *testing.T) {
	s, link := openStandIn(t)
	var order []string
	link.answer = func(r *northbound.Record) northbound.Outcome {
		for len(order) < 3 {
			order = append(order, <-link.published)
		}
		return accept(r)
	}
	send(t, s, "abc", "aaa")
	if !slices.Equal(order, []string{"a", "b", "c"}) {
		t.Errorf("the order was %v", order)
	}
}

func TestUnprovenSizeGoesAlone(t *testing.T) {
	s, link := openStandIn(t)
	send(t, s, "abCd", "aarr")
	send(t, s, "Cd", "ar")
	send(t, s, "dEf", "aaa")
	// A limit that has been lowered is no reason for a dead letter yet.
	link.answer = func(*northbound.Record) northbound.Outcome { return Failed(northbound.ErrTooLarge) }
	send(t, s, "G", "u")
}

func TestStalledRecordsArePublishedOnce(t *testing.T) {
	t.Parallel()
	s, link := openStandIn(t)
	link.stalled = errors.New("alarm")
	over := make(chan struct{})
	link.answer = func(r *northbound.Record) northbound.Outcome {
		<-over
		return accept(r)
	}
	if err := send(t, s, "abc", "rrr")[0].Err; !errors.Is(err, link.stalled) {
		t.Errorf("the reason is %v", err)
	}
	send(t, s, "x", "r")
	close(over)
	link.stalled = nil
	send(t, s, "x", "a")
	send(t, s, "a", "a")
	send(t, s, "bcd", "aar")
	send(t, s, "d", "a")
	if n := len(link.published); n != 5 {
		t.Errorf("%d records were published, want 5", n)
	}
}

func TestOnlyALostQueueNeedsContext(t *testing.T) {
	s, link := openStandIn(t)
	send(t, s, "a", "a")
	link.answer = func(*northbound.Record) northbound.Outcome {
		return northbound.Outcome{Verdict: northbound.Retry, Err: ErrNoQueue}
	}
	for i, id := range []string{"b", "b", "a", "a", "a", "a"} {
		if err := send(t, s, id, "r")[0].Err; errors.Is(err, northbound.ErrNeedsContext) != (i == 3) {
			t.Errorf("attempt %d ended in %v", i, err)
		}
	}
}
