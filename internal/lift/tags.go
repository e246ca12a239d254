package lift

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/tag"
)

// maxUnknown bounds the unknown tags that are remembered, to name each only once.
const maxUnknown = 10_000

// errToldBefore refuses a value for a reason that has been reported.
var errToldBefore = errors.New("as before")

type place struct{ source, address, member string }

// tags finds the gateway's tag for each name in an export.
type tags struct {
	options Options
	mapping *mapping.Mapping
	names   *mapping.Names
	warn    func(error)
	listed  map[string][]place // the table's, by what an export may call them
	lifters map[string]*mapping.Lifter
	found   map[string]*found
	unknown map[string]bool
}

// found is one tag of an export.
type found struct {
	place
	lifter *mapping.Lifter
	// text says that its datatype is string, and final that its values are scaled
	// already, to floats if float is set.
	text, final, float bool
	numeric            bool // it has had a number
	last               time.Time
}

func newTags(o Options, m *mapping.Mapping, warn func(error)) (*tags, error) {
	if o.Address != "" && (o.Source == "" || !strings.Contains(o.Address, "{tag}")) {
		return nil, FlagError("--address needs --source, and {tag} where the export's name goes, as in plant/pump#/{tag}")
	}
	ts := &tags{
		options: o, mapping: m, warn: warn, names: mapping.NewNames(nil, func(string, []byte) {}),
		listed: map[string][]place{}, lifters: map[string]*mapping.Lifter{}, found: map[string]*found{}, unknown: map[string]bool{},
	}
	byAddress := map[string][]place{}
	for d := range m.Definitions() {
		at := place{d.Source, d.Address, d.Member}
		switch {
		case o.Source != "" && o.Source != d.Source:
		case o.Match == "" || o.Match == "name":
			if ts.listed[d.Name] = []place{at}; o.Match == "" {
				byAddress[d.Address] = append(byAddress[d.Address], at)
			}
		case o.Match == "address":
			byAddress[d.Address] = append(byAddress[d.Address], at)
		default:
			for c := range d.Cells() {
				if strings.EqualFold(c.Column, o.Match) && c.Text != "" {
					ts.listed[c.Text] = append(ts.listed[c.Text], at)
				}
			}
		}
	}
	maps.Copy(byAddress, ts.listed) // A name wins over an address.
	if ts.listed = byAddress; o.Match != "" && len(ts.listed) == 0 {
		return nil, flagErrorf("--match: no tag in the table has anything in a column %q", o.Match)
	}
	return ts, nil
}

func (ts *tags) find(name string) (*found, error) {
	if t := ts.found[name]; t != nil {
		return t, nil
	}
	if ts.unknown[name] {
		return nil, errToldBefore
	}
	if name == "" {
		return nil, errors.New("the row has no tag")
	}
	name = strings.Clone(name) // so as not to keep its line
	t, err := ts.resolve(name)
	if err == nil {
		ts.found[name] = t
	} else if len(ts.unknown) < maxUnknown {
		ts.unknown[name] = true
	}
	return t, err
}

func (ts *tags) resolve(name string) (*found, error) {
	t := new(found)
	switch places := ts.listed[name]; {
	case len(places) == 1:
		t.place = places[0]
	case len(places) > 1:
		return nil, fmt.Errorf("%q could be %d tags of the table, so its values are refused; give --source, or --match with a column that tells them apart", name, len(places))
	case ts.options.Source == "":
		hint := ""
		if len(ts.unknown) < 20 && len(ts.listed) > 0 { // Each hint goes through the whole table.
			hint = suggest.Hint(name, slices.Sorted(maps.Keys(ts.listed)))
		}
		return nil, fmt.Errorf("%.200q is not in the tag table, so its values are refused unless you give --source or --ignore%s", name, hint)
	default:
		before, after, _ := strings.Cut(cmp.Or(ts.options.Address, "{tag}"), "{tag}")
		step := name
		if strings.Contains(before, "#/") { // It is a step of a JSON Pointer.
			step = strings.NewReplacer("~", "~0", "/", "~1").Replace(name)
		}
		t.place = place{source: ts.options.Source, address: before + step + after}
	}
	if ts.lifters[t.source] == nil {
		ts.lifters[t.source] = mapping.NewLifter(t.source, ts.mapping, ts.names, ts.warnOnce())
	}
	t.lifter = ts.lifters[t.source]
	return t, ts.examine(t, name)
}

// warnOnce passes on the first problem of each subject.
func (ts *tags) warnOnce() func(string, error) {
	told := map[string]bool{}
	return func(subject string, err error) {
		if err != nil && !told[subject] {
			told[subject] = true
			ts.warn(fmt.Errorf("warning: %s: %w", subject, err))
		}
	}
}

// examine learns what the mapping does to a tag's values from what it makes of 0
// and 1, which no scaling leaves both alone.
func (ts *tags) examine(t *found, name string) error {
	scaled := false
	for n := range int64(2) {
		out, ok := t.through(tag.Reading{Value: tag.Int(n), Time: time.Unix(1, 0), Historical: true})
		if !ok {
			return fmt.Errorf("%.200q is beyond max_tags, so its values are refused", name)
		}
		f, isNumber := out.Value.Float()
		scaled = scaled || isNumber && f != float64(n)
		t.text, t.float = out.Value == tag.String(tag.Int(n).String()), out.Value.Kind() == tag.KindFloat64
	}
	if t.final = scaled && ts.options.Values == "final"; scaled && ts.options.Values == "" {
		return flagErrorf("%q has a scale, an offset or convert_to; give --values raw if the export has what the device sent, or --values final if they are applied already", name)
	}
	return nil
}

func (t *found) through(in tag.Reading) (message.Reading, bool) {
	in.Address, in.Member = t.address, t.member
	var one [1]message.Reading
	lifted, _ := t.lifter.Lift(one[:0], []tag.Reading{in}, &mapping.Arrival{})
	if len(lifted) == 0 {
		return one[0], false
	}
	return lifted[0], true
}

// lift marks as Bad a reading without a value, and text among numbers, which is
// how historians write "I/O Timeout".
func (t *found) lift(in tag.Reading) message.Reading {
	value := in.Value
	f, isNumber := value.Float()
	if t.final {
		in.Value = tag.Value{}
	}
	out, _ := t.through(in) // examine has made room for the tag.
	if t.final {
		if out.Value = value; isNumber && t.float {
			out.Value = tag.Float64(f)
		}
	}
	_, staysNumber := out.Value.Float()
	t.last, t.numeric = in.Time, t.numeric || staysNumber
	if value.Kind() == tag.KindNone && in.Quality != tag.Stale || value.Kind() == tag.KindString && (t.numeric || t.final) && !staysNumber {
		out.Quality = tag.Bad
	}
	return out
}
