// Package lift turns a historian's CSV export into RDF Messages, through the
// mapping that lifts live data. Its memory grows with the tags, not the rows.
package lift

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/tag"
)

// Options say how to read an export. They are the command's flags.
type Options struct {
	Source  string `group:"Tags" placeholder:"NAME" help:"The source that the tags belong to. Tags that are not in the table then go through its rules."`
	Address string `group:"Tags" placeholder:"TEMPLATE" help:"The address of such a tag, as in plant/pump#/{tag}. Default: the tag as the export names it."`
	Match   string `group:"Tags" placeholder:"COLUMN" help:"The column of the tag table that has the export's names. Default: name, then address."`
	Values  string `group:"Tags" enum:",raw,final" default:"" placeholder:"raw|final" help:"For tags with scale, offset or convert_to: whether those are still to be applied."`

	Time    []string `group:"Columns" placeholder:"COLUMN" help:"The column of the time, or those of the date and the time."`
	Tag     string   `group:"Columns" placeholder:"COLUMN" help:"The column of the tag, in an export with a row for each value."`
	Value   string   `group:"Columns" placeholder:"COLUMN" help:"The column of the value, in such an export."`
	Quality string   `group:"Columns" placeholder:"COLUMN" help:"The column of the quality of a whole row."`
	Ignore  []string `group:"Columns" sep:"none" placeholder:"TAG" help:"A tag or a column to leave out. May be repeated."`

	Zone         string `group:"Times" placeholder:"ZONE" help:"The zone of times that have none: UTC, Europe/Berlin or +01:00."`
	Layout       string `group:"Times" placeholder:"LAYOUT" help:"How the export would write 2 January 2006 at 15:04:05; or unix, unix_ms, unix_us, unix_ns or excel."`
	RepeatedHour string `group:"Times" enum:",first,second,order" default:"" placeholder:"first|second|order" help:"Which is meant in the hour that repeats when summer time ends."`

	Separator  string   `group:"Text" placeholder:"CHAR" help:"One character, or tab. Default: whichever of , ; | and tab fits."`
	Decimal    string   `group:"Text" enum:",point,comma" default:"" placeholder:"point|comma" help:"The decimal mark. Default: as the first rows show."`
	Encoding   string   `group:"Text" placeholder:"NAME" help:"Such as shift_jis. Default: UTF-8, UTF-16 or Windows-1252, as fits."`
	Codes      string   `group:"Quality" enum:",classic,ua" default:"" placeholder:"classic|ua" help:"Whether quality numbers are those of OPC Classic or of OPC UA."`
	Good       []string `group:"Quality" placeholder:"VALUE" help:"The qualities that mean Good. All others are then Bad."`
	KeepStatus bool     `group:"Quality" help:"Keep every quality number as the reading's status, as a source with records.quality does."`
}

// FlagError is a fault that a flag must settle. It ends the lifting.
type FlagError string

func (e FlagError) Error() string { return string(e) }

func flagErrorf(format string, args ...any) error { return FlagError(fmt.Sprintf(format, args...)) }

// Account says what became of a file. Rows is the sum of the five after it.
type Account struct {
	Rows, Lifted, Headings, Empty, Ignored, Refused int
	// Readings are in Messages. NotGood are those of them with another quality.
	Readings, NotGood, Messages int
	// Lost counts the values that were refused, in rows that were lifted in part.
	Lost int
	// Shape says how the file was understood.
	Shape string
}

// Lifter lifts one export after another.
type Lifter struct {
	options Options
	tags    *tags
	clock   *clock
	write   func(*message.Message) error
	report  func(line int, problem error)
	next    message.ID

	// These are of the file that is being read.
	layout  *layout
	account Account
	line    int
	pending []message.Reading
}

// New checks the options. write gets each message, and may not keep it. report
// is told of each row or value that is refused, and of what the mapping warns of.
func New(o Options, site string, m *mapping.Mapping, write func(*message.Message) error, report func(line int, problem error)) (*Lifter, error) {
	l := &Lifter{options: o, write: write, report: report, next: message.ID{Site: site, Stream: "lift", Epoch: rand.Uint64()}}
	var err error
	if l.clock, err = newClock(o); err != nil {
		return nil, err
	}
	l.tags, err = newTags(o, m, func(problem error) { report(l.line, problem) })
	return l, err
}

// Lift reads one export. With an error, line is where it stopped, or 0.
func (l *Lifter) Lift(ctx context.Context, in io.Reader) (_ Account, line int, err error) {
	l.account, l.line = Account{}, 0
	rows, err := l.open(in)
	for err == nil {
		var r row
		if r, err = rows.next(); err == nil {
			l.line = r.line
			err = cmp.Or(l.take(r), ctx.Err())
		} else if !errors.Is(err, io.EOF) {
			l.line = rows.line + 1
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	err = cmp.Or(err, l.flush())
	return l.account, l.line, err
}

func (l *Lifter) open(in io.Reader) (*rows, error) {
	text, sample, err := decode(in, l.options.Encoding)
	if err != nil {
		return nil, err
	}
	if l.layout, err = findLayout(sample, l.options); err != nil {
		return nil, err
	}
	l.account.Shape = l.layout.String()
	return newRows(text, l.layout.separator), nil
}

// take accounts for one row.
func (l *Lifter) take(r row) error {
	fate, err := l.fateOf(r)
	if _, fatal := errors.AsType[FlagError](err); fatal || fate == nil && err != nil {
		return err
	}
	if err != nil {
		l.report(r.line, err)
	}
	l.account.Rows++
	*fate++
	return nil
}

// fateOf lifts a row, and returns its counter. That is nil if the output failed.
func (l *Lifter) fateOf(r row) (fate *int, err error) {
	a, header := &l.account, l.layout.header
	switch {
	case len(r.cells) == 0 && r.err == nil:
		return &a.Empty, nil
	case r.err != nil && r.line > l.layout.headerLine:
		return &a.Refused, r.err
	case r.line < l.layout.firstData || slices.Equal(r.cells, header):
		return &a.Headings, nil
	case strings.HasPrefix(r.cells[0], "#") && !looksLikeTime(l.layout.timeOf(r)):
		return &a.Headings, nil
	case len(r.cells) > len(header):
		return &a.Refused, fmt.Errorf("the row has %d cells and the header %d; a cell that holds %q needs double quotes", len(r.cells), len(header), l.layout.separator)
	case r.width < len(header) && r.unended:
		return &a.Refused, errors.New("the file ends in the middle of this row")
	}
	if _, err := l.stampOf(r, -1); err != nil && !l.layout.paired() {
		return &a.Refused, err
	}
	return l.liftValues(r)
}

// stampOf reads the time in a column, or the row's for -1.
func (l *Lifter) stampOf(r row, column int) (stamp, error) {
	if column >= 0 {
		return l.clock.read(r.cell(column))
	}
	s, err := l.clock.read(l.layout.timeOf(r))
	if text := r.cell(l.layout.millis); text != "" && err == nil && s.first.Nanosecond() == 0 {
		ms, notNumber := strconv.ParseUint(text, 10, 16)
		if notNumber != nil || ms > 999 {
			return s, fmt.Errorf("%.40q is not 0 to 999 milliseconds", text)
		}
		if s.first = s.first.Add(time.Duration(ms) * time.Millisecond); !s.twin.IsZero() {
			s.twin = s.twin.Add(time.Duration(ms) * time.Millisecond)
		}
	}
	return s, err
}

func (l *Lifter) liftValues(r row) (fate *int, err error) {
	a := &l.account
	lifted, refused, ignored := 0, 0, 0
	for _, c := range l.layout.values {
		name, text := cmp.Or(c.heading, r.cell(l.layout.tag)), r.cell(c.value)
		if text == "" && c.heading != "" && (r.cell(c.quality) == "" || c.quality == l.layout.quality) {
			continue // The tag has no sample at this time.
		}
		if slices.Contains(l.options.Ignore, name) {
			ignored++
			continue
		}
		var reading message.Reading
		stamp, err := l.stampOf(r, c.time)
		if err == nil {
			reading, err = l.reading(name, text, r.cell(c.quality), stamp)
		}
		if _, fatal := errors.AsType[FlagError](err); fatal {
			return nil, err
		} else if err != nil {
			if refused++; !errors.Is(err, errToldBefore) {
				l.report(r.line, err)
			}
			continue
		}
		if err := l.add(reading); err != nil {
			return nil, err
		}
		lifted++
	}
	switch {
	case lifted > 0:
		a.Lost += refused
		return &a.Lifted, nil
	case refused > 0:
		return &a.Refused, nil
	case ignored > 0:
		return &a.Ignored, nil
	}
	return &a.Empty, nil
}

func (l *Lifter) reading(name, text, quality string, stamp stamp) (none message.Reading, err error) {
	t, err := l.tags.find(name)
	if err != nil {
		return none, err
	}
	t.numeric = t.numeric || l.layout.numeric[name] && !t.text
	in := tag.Reading{Historical: true}
	if in.Time, err = l.clock.settle(stamp, t.last); err != nil {
		return none, err
	}
	if in.Quality, in.Status, err = l.options.readQuality(quality); err != nil {
		return none, err
	}
	if in.Value = tag.String(text); !t.text || text == "" {
		if in.Value, err = l.layout.decimal.read(text); err != nil {
			return none, fmt.Errorf("%s: %w", name, err)
		}
	}
	return t.lift(in), nil
}

// add puts readings of one time that follow each other in one message.
func (l *Lifter) add(r message.Reading) (err error) {
	if n := len(l.pending); n == message.MaxReadings || n > 0 && l.pending[0].Time != r.Time {
		err = l.flush()
	}
	r.Index = uint16(len(l.pending))
	l.pending = append(l.pending, r)
	if l.account.Readings++; r.Quality != tag.Good {
		l.account.NotGood++
	}
	return err
}

// flush gives a message its readings' time as that of receipt, so that the
// statements are the same whenever an export is lifted.
func (l *Lifter) flush() error {
	if len(l.pending) == 0 {
		return nil
	}
	m := message.Message{ID: l.next, Source: l.pending[0].Series.Source, Received: l.pending[0].Time, Readings: l.pending}
	l.pending = l.pending[:0]
	l.next.Offset++
	l.account.Messages++
	return l.write(&m)
}

// stamp is a time as a row has it. twin is set if that stands for two instants.
type stamp struct {
	text        string
	first, twin time.Time
}
