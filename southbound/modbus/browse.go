package modbus

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/modbus/internal/point"
	"github.com/taglift/taglift/southbound/modbus/internal/poll"
	"github.com/taglift/taglift/southbound/modbus/internal/wire"
	"github.com/taglift/taglift/tag"
)

const (
	maxBrowse     = 2000 // addresses in a range
	defaultBrowse = 10   // registers of each table, where there are no tags
	widestValue   = 4    // registers
	maxMisses     = 2    // unanswered reads in a row, after which a unit's table is given up
)

var errNotAsked = errors.New("not asked for, as the unit does not answer")

// Browse implements southbound.Browser. from is an address or a range. By
// default it lists the source's tags, or else the first registers.
func (s *source) Browse(ctx context.Context, from string, found func(southbound.Found)) error {
	b := &browser{source: s, bus: wire.New(s.link), found: found, misses: map[route]int{}}
	defer b.bus.Close()
	switch {
	case from != "":
		address, err := s.parseRange(from)
		switch {
		case err != nil:
			return err
		case address.Bit != point.NoBit:
			b.listPoint(ctx, point.Point{Address: address, Name: from, Type: point.Bool, Order: s.defaults.Order})
		default:
			b.listRange(ctx, address.Request)
		}
	case len(s.points) > 0:
		for _, p := range s.points {
			b.listPoint(ctx, p)
		}
	default:
		for _, table := range []wire.Table{wire.HoldingRegisters, wire.InputRegisters} {
			b.listRange(ctx, wire.Request{Unit: s.defaults.Unit, Table: table, Count: defaultBrowse})
		}
	}
	return b.result()
}

// Interpret implements southbound.Interpreter. from is a range of registers.
func (s *source) Interpret(ctx context.Context, from string, found func(southbound.Tag, tag.Value)) error {
	address, err := s.parseRange(from)
	if err != nil {
		return err
	}
	if address.Table.HoldsBits() || address.Bit != point.NoBit {
		return fmt.Errorf("%s: numbers are in whole registers, such as hr:0-99 or ir:0-99", from)
	}
	b := &browser{source: s, bus: wire.New(s.link), misses: map[route]int{}}
	defer b.bus.Close()
	entries := b.fetchWide(ctx, address.Request)
	for i := range address.Count {
		point.Numbers(wordsAt(entries, i), func(t point.Type, o point.Order, value tag.Value) {
			found(southbound.Tag{Address: b.name(address.Request, i), Datatype: string(t), ByteOrder: string(o)}, value)
		})
	}
	return b.result()
}

func (s *source) parseRange(text string) (point.Address, error) {
	address, err := s.defaults.Parse(text)
	if err == nil && address.Count > maxBrowse {
		err = fmt.Errorf("%s: browse at most %d addresses at a time", text, maxBrowse)
	}
	return address, err
}

// browser is the state of one Browse.
type browser struct {
	source *source
	bus    *wire.Bus
	found  func(southbound.Found)

	answered bool               // by any unit
	failure  error              // the last silence, or what broke the link
	misses   map[route]int      // unanswered reads in a row
	held     []southbound.Found // until a unit answers, as otherwise the error says it all
}

// result is an error if the link broke, or no unit answered.
func (b *browser) result() error {
	if b.answered && !wire.Broken(b.failure) {
		return nil
	}
	return b.source.fault(b.failure)
}

// route is one table of one unit.
type route struct {
	unit  uint8
	table wire.Table
}

func (b *browser) read(ctx context.Context, r wire.Request) ([]byte, error) {
	if wire.Broken(b.failure) {
		return nil, b.failure
	}
	at := route{r.Unit, r.Table}
	if b.misses[at] == maxMisses {
		return nil, errNotAsked
	}
	data, err := poll.Ask(ctx, b.bus, r, b.source.polling.Retries)
	switch {
	case wire.Broken(err):
		b.failure = err
	case wire.Silent(err):
		b.misses[at]++
		b.failure = fmt.Errorf("unit %d: %w", r.Unit, err)
	default:
		b.answered, b.misses[at] = true, 0
	}
	return data, err
}

// report passes on what was found at an address, or why nothing was.
func (b *browser) report(name string, value tag.Value, note string, err error) {
	if err != nil && wire.Broken(b.failure) {
		return
	}
	f := southbound.Found{Reading: tag.Reading{Address: name, Value: value}, Note: note}
	if err != nil {
		exception, _ := wire.Refusal(err)
		f.Quality, f.Status, f.Note = tag.Bad, uint32(exception), err.Error()+note
	}
	if b.held = append(b.held, f); b.answered {
		for _, f := range b.held {
			b.found(f)
		}
		b.held = nil
	}
}

// listPoint reads a tag as the table describes it.
func (b *browser) listPoint(ctx context.Context, p point.Point) {
	data, err := b.read(ctx, p.Request)
	switch {
	case err != nil:
		b.report(p.Name, tag.Value{}, p.ManualHint(), err)
	case p.Table.HoldsBits():
		b.report(p.Name, p.Value(p.Request, data), "", nil)
	default:
		b.report(p.Name, p.Value(p.Request, data), point.Describe(data), nil)
	}
}

// entry is one register or bit, or why it cannot be read.
type entry struct {
	raw []byte
	bit bool
	err error
}

// listRange lists each address of r. A register's value is its raw word, and
// its note also reads it with those that follow, even beyond the range.
func (b *browser) listRange(ctx context.Context, r wire.Request) {
	entries := b.fetchWide(ctx, r)
	for i, e := range entries[:r.Count] {
		switch name := b.name(r, i); {
		case e.err != nil:
			b.report(name, tag.Value{}, addressIn(r, i).ManualHint(), e.err)
		case r.Table.HoldsBits():
			b.report(name, tag.Bool(e.bit), "", nil)
		default:
			raw := wordsAt(entries, i)
			b.report(name, tag.Int(int64(binary.BigEndian.Uint16(raw))), point.Describe(raw), nil)
		}
	}
}

func addressIn(r wire.Request, i int) point.Address {
	return point.Address{Request: wire.Request{Unit: r.Unit, Table: r.Table, Start: r.Start + i, Count: 1}}
}

// name spells an address of r as the tag table would.
func (b *browser) name(r wire.Request, i int) string {
	if r.Unit != b.source.defaults.Unit {
		return fmt.Sprintf("%d/%s", r.Unit, addressIn(r, i).String())
	}
	return addressIn(r, i).String()
}

// wordsAt returns the registers of the widest value that can start at an entry.
func wordsAt(entries []entry, i int) (raw []byte) {
	for j := i; j < min(i+widestValue, len(entries)) && entries[j].err == nil; j++ {
		raw = append(raw, entries[j].raw...)
	}
	return raw
}

// fetchWide is fetch, with the registers that a value at the end of r may reach.
func (b *browser) fetchWide(ctx context.Context, r wire.Request) []entry {
	entries, beyond := b.fetch(ctx, r), r
	beyond.Start, beyond.Count = r.End(), min(widestValue-1, wire.TableSize-r.End())
	if beyond.Count > 0 && !r.Table.HoldsBits() && entries[r.Count-1].err == nil {
		entries = append(entries, b.fetch(ctx, beyond)...)
	}
	return entries
}

// fetch returns an entry for each address of r, halving what is too long or
// refused. Halves keep pairs together, as some meters refuse half a float.
func (b *browser) fetch(ctx context.Context, r wire.Request) []entry {
	if r.Count <= b.source.polling.Limits.Longest(r.Table) {
		data, err := b.read(ctx, r)
		if exception, refused := wire.Refusal(err); !refused || exception.Passing() || r.Count == 1 {
			return entriesOf(r, data, err)
		}
	}
	first, second := r, r
	first.Count = min((r.Count/2+1)&^1, r.Count-1)
	second.Start, second.Count = first.End(), r.Count-first.Count
	return append(b.fetch(ctx, first), b.fetch(ctx, second)...)
}

func entriesOf(r wire.Request, data []byte, err error) []entry {
	entries := make([]entry, r.Count)
	for i := range entries {
		switch {
		case err != nil:
			entries[i].err = err
		case r.Table.HoldsBits():
			entries[i].bit = wire.Bit(data, i)
		default:
			entries[i].raw = data[2*i : 2*i+2]
		}
	}
	return entries
}
