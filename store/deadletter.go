package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"iter"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/store/internal/segment"
	"github.com/taglift/taglift/tag"
)

// DeadLetters is the stream in which dead letters are kept, as RDF Messages that
// a sink can forward like any others. It has room of its own, from which the
// oldest are dropped, and so never blocks a source.
const DeadLetters = "dead-letters"

// maxPayload is how much of a payload is kept, in a store that has the room.
const maxPayload = 1 << 20

// The properties of a dead letter.
const (
	pAt        = "http://www.w3.org/ns/prov#generatedAtTime"
	pSource    = message.Namespace + "source"
	pAddress   = message.Namespace + "address"
	pSink      = message.Namespace + "sink"
	pReason    = message.Namespace + "reason"
	pPayload   = message.Namespace + "payload"
	pTruncated = message.Namespace + "truncated"
	pMessage   = message.Namespace + "message"
	pSegment   = message.Namespace + "segment"

	xsdBase64 = rdf.XSD + "base64Binary"
)

// DeadLetter is a payload that a source could not read, or a message that a
// sink could not take.
type DeadLetter struct {
	Number  uint64 // its offset in the stream DeadLetters
	Time    time.Time
	Reason  string
	Source  string
	Address string // where the source got it
	Sink    string // empty for a payload
	// Payload is what the source got, or the message as N-Quads.
	Payload   []byte
	Truncated bool
	// Message is what the sink refused, whole and with its ID.
	Message *message.Message
	// Note is written as an Entry's, and is not read back here.
	Note []byte
}

// AddDeadLetter queues a dead letter, like an Entry with the given Durable.
func (s *Store) AddDeadLetter(ctx context.Context, d DeadLetter, durable func()) error {
	subject := rdf.IRI(message.Namespace + "dead-letter:" + s.site + ":" + rand.Text())
	m := message.Message{Source: d.Source, Received: d.Time.UnixNano()}
	say := func(property string, object rdf.Term) {
		if object.Value() != "" {
			m.Quads = append(m.Quads, rdf.Quad{Subject: subject, Predicate: rdf.IRI(property), Object: object})
		}
	}
	say(rdf.RDFType, rdf.IRI(message.Namespace+"DeadLetter"))
	say(pAt, rdf.Literal(tag.Time(d.Time).String(), rdf.XSDDateTime))
	for _, text := range [][2]string{{pReason, d.Reason}, {pSource, d.Source}, {pAddress, d.Address}, {pSink, d.Sink}} {
		say(text[0], rdf.String(strings.ToValidUTF8(text[1], "\uFFFD")))
	}
	if d.Message != nil {
		d.Payload, _ = message.NewRenderer(message.NQuads).AppendDocument(nil, d.Message) // N-Quads holds any message.
		say(pMessage, rdf.IRI(d.Message.ID.String()))
		say(pSegment, rdf.Literal(base64.StdEncoding.EncodeToString(segment.Marshal([]message.Message{*d.Message}, &s.pool)), xsdBase64))
	}
	s.mu.Lock()
	limit := int(min(maxPayload, s.limits.deadLetterRoom()/8))
	s.mu.Unlock()
	if len(d.Payload) > limit {
		for range utf8.UTFMax - 1 {
			if !utf8.RuneStart(d.Payload[limit]) {
				limit--
			}
		}
		d.Payload, d.Truncated = d.Payload[:limit], true
	}
	if d.Truncated {
		say(pTruncated, rdf.Literal("true", rdf.XSDBoolean))
	}
	if utf8.Valid(d.Payload) && bytes.IndexByte(d.Payload, 0) < 0 {
		say(pPayload, rdf.String(string(d.Payload)))
	} else {
		say(pPayload, rdf.Literal(base64.StdEncoding.EncodeToString(d.Payload), xsdBase64))
	}
	l := s.Log(DeadLetters)
	if err := l.WaitForRoom(ctx, true); err != nil {
		return err
	}
	return l.append(Entry{Messages: []message.Message{m}, Note: d.Note, Durable: durable}, estimate(&m))
}

// DeadLettersFrom yields the dead letters that are kept, from a number on.
func (s *Store) DeadLettersFrom(number uint64) iter.Seq2[DeadLetter, error] {
	return func(yield func(DeadLetter, error) bool) {
		for m, err := range s.Log(DeadLetters).Messages(number) {
			if err != nil {
				yield(DeadLetter{}, err)
				return
			}
			if !s.check(func() bool { return s.isRemoved(m.ID.Offset) }) && !yield(s.readDeadLetter(m), nil) {
				return
			}
		}
	}
}

func (s *Store) readDeadLetter(m *message.Message) DeadLetter {
	said := map[string][]byte{}
	for _, q := range m.Quads {
		if said[q.Predicate.Value()] = []byte(q.Object.Value()); q.Object.Datatype() == xsdBase64 {
			said[q.Predicate.Value()], _ = base64.StdEncoding.DecodeString(q.Object.Value())
		}
	}
	letter := DeadLetter{
		Number: m.ID.Offset, Time: time.Unix(0, m.Received), Reason: string(said[pReason]),
		Source: string(said[pSource]), Address: string(said[pAddress]), Sink: string(said[pSink]),
		Payload: said[pPayload], Truncated: said[pTruncated] != nil,
	}
	if held, err := segment.Unmarshal(said[pSegment], &s.pool); err == nil {
		letter.Message = &held[0]
	}
	return letter
}

// RemoveDeadLetter takes a dead letter off the list.
func (s *Store) RemoveDeadLetter(number uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if number >= s.firstDeadLetter() && number < s.logOf(DeadLetters).end {
		s.facts.set(removedKeys+strconv.FormatUint(number, 10), []byte{1})
	}
}

// PurgeDeadLetters deletes every dead letter.
func (s *Store) PurgeDeadLetters() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.facts.setNumber(purgedKey, s.logOf(DeadLetters).end)
	s.forgetRemovals()
	signal(s.moved)
}

func (s *Store) isRemoved(number uint64) bool {
	return number < s.facts.number(purgedKey) || s.facts.values[removedKeys+strconv.FormatUint(number, 10)] != nil
}

func (s *Store) firstDeadLetter() uint64 {
	return max(s.logOf(DeadLetters).first(), s.facts.number(purgedKey))
}

func (s *Store) countDeadLetters() uint64 {
	count := s.logOf(DeadLetters).end - s.firstDeadLetter()
	for range s.facts.under(removedKeys) {
		count--
	}
	return count
}

// forgetRemovals keeps only the marks of dead letters that would else be listed.
// It also mends what a damaged cursors.db has left, lest it hide new ones.
func (s *Store) forgetRemovals() {
	l := s.logOf(DeadLetters)
	l.grow(s.facts.number(purgedKey))
	for key := range s.facts.under(removedKeys) {
		if number, _ := strconv.ParseUint(key, 10, 64); number < s.firstDeadLetter() || number >= l.end {
			s.facts.set(removedKeys+key, nil)
		}
	}
}

// deadLettersOverflow reports whether their oldest segment should go.
func (s *Store) deadLettersOverflow() bool {
	l := s.logOf(DeadLetters)
	return len(l.segments) > 0 && l.endOf(0) <= s.facts.number(purgedKey) ||
		len(l.segments) > 1 && l.size > s.limits.deadLetterRoom()
}
