package lift

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/taglift/taglift/internal/suggest"
)

const (
	maxTitleRows = 100 // above the header
	maxUnitRows  = 5   // between it and the first time
)

// The usual headings, as plainWord gives them, and the likeliest first.
const (
	timeHeadings    = "timestamp datetime tstamp zeitstempel timestring eventtime sourcetimestamp timestamputc utc ts time zeit uhrzeit date datum"
	tagHeadings     = "tag tagname tagpath varname variable point pointname item itemid signal sensor name address"
	valueHeadings   = "value varvalue val wert messwert"
	qualityHeadings = "quality opcquality qualität statuscode validity"
)

// layout is what the first rows of a file show. A column that it lacks is -1.
type layout struct {
	separator    string
	header       []string
	headerLine   int
	firstData    int // the line of the first row with a time
	time         []int
	tag, quality int
	values       []valueColumn
	decimal      decimal
	// millis is a column that adds to the time. numeric are the tags with a number in the first rows.
	millis  int
	numeric map[string]bool
}

// valueColumn has no heading where each row names its tag.
type valueColumn struct {
	heading        string
	value, quality int
	time           int // its own column, where each tag has one
}

func (l *layout) String() string {
	name := func(i int) string { return fmt.Sprintf("%q", l.header[i]) }
	text := "time in " + name(l.time[0])
	if len(l.time) > 1 {
		text += " and " + name(l.time[1])
	}
	if l.millis >= 0 {
		text += " and " + name(l.millis)
	}
	if l.paired() {
		text += " and before each further tag"
	}
	if l.tag < 0 {
		text += fmt.Sprintf(", a tag in each of %d columns", len(l.values))
	} else {
		text += ", tag in " + name(l.tag) + ", value in " + name(l.values[0].value)
	}
	if l.quality >= 0 {
		text += ", quality in " + name(l.quality)
	}
	var unread []string
	for i := range l.header {
		if l.tag >= 0 && !slices.Contains(append([]int{l.tag, l.quality, l.millis, l.values[0].value}, l.time...), i) {
			unread = append(unread, name(i))
		}
	}
	if unread != nil {
		text += "; not read: " + strings.Join(unread, ", ")
	}
	return text
}

func (l *layout) paired() bool { return len(l.values) > 0 && l.values[len(l.values)-1].time >= 0 }

func (l *layout) timeOf(r row) string {
	if len(l.time) > 1 {
		return r.cell(l.time[0]) + " " + r.cell(l.time[1])
	}
	return r.cell(l.time[0])
}

// findLayout tries each separator, and takes the one that gives the widest header.
func findLayout(sample string, o Options) (*layout, error) {
	separators := []string{",", ";", "\t", "|"}
	switch {
	case o.Separator == "tab" || o.Separator == `\t`:
		separators = []string{"\t"}
	case utf8.RuneCountInString(o.Separator) == 1 && !strings.ContainsAny(o.Separator, "\"\r\n"):
		separators = []string{o.Separator}
	case o.Separator != "":
		return nil, FlagError("--separator must be one character, or tab")
	}
	var best *layout
	var data []row
	for _, separator := range separators {
		var filled []row
		for reader := newRows(strings.NewReader(sample), separator); ; {
			r, err := reader.next()
			if err != nil {
				break
			}
			if len(r.cells) > 0 {
				filled = append(filled, r)
			}
		}
		if l, rest := findHeader(filled, o); l != nil && (best == nil || len(l.header) > len(best.header)) {
			best, data, l.separator = l, rest, separator
		}
	}
	switch {
	case best == nil && len(o.Time) > 0:
		return nil, flagErrorf("found no header with the column %q and a time below it", strings.Join(o.Time, `" and "`))
	case best == nil:
		return nil, errors.New("found no header with a column of times below it; name that with --time, and perhaps give --layout or --separator")
	}
	if err := best.findValues(o, data); err != nil {
		return nil, err
	}
	best.decimal = learnDecimal(o.Decimal, best, data)
	best.numeric = map[string]bool{}
	for _, r := range data {
		for _, c := range best.values {
			if numeral.MatchString(r.cell(c.value)) {
				best.numeric[cmp.Or(c.heading, r.cell(best.tag))] = true
			}
		}
	}
	return best, nil
}

// findHeader prefers a row that names its time, and otherwise takes the one above
// the first time. Of several, the widest is the header, and the others are titles.
func findHeader(filled []row, o Options) (best *layout, data []row) {
	isTime := looksLikeTime
	if o.Layout != "" {
		isTime = func(text string) bool { return strings.ContainsAny(text, "0123456789") }
	}
	for _, named := range []bool{true, false} {
		for i, r := range filled[:min(len(filled), maxTitleRows)] {
			if len(r.cells) < 2 || slices.ContainsFunc(r.cells, looksLikeDate) || best != nil && len(r.cells) <= len(best.header) || i+1 == len(filled) {
				continue
			}
			l, below := &layout{header: r.cells, headerLine: r.line}, filled[i+1:min(len(filled), i+2+maxUnitRows)]
			if named {
				l.time = timeColumns(r.cells, below[len(below)-1], o.Time)
			} else if at := slices.IndexFunc(below[0].cells, looksLikeDate); at >= 0 && at < len(r.cells) && len(o.Time) == 0 {
				l.time = []int{at}
			}
			if l.time == nil {
				continue
			}
			if first := slices.IndexFunc(below, func(r row) bool { return isTime(l.timeOf(r)) }); first >= 0 {
				// A row with digits where its time should be is data, however wrong.
				first = slices.IndexFunc(below[:first+1], func(r row) bool { return strings.ContainsAny(l.timeOf(r), "0123456789") })
				best, data, l.firstData = l, filled[i+1+first:], below[first].line
			}
		}
		if best != nil {
			break
		}
	}
	return best, data
}

func timeColumns(header []string, example row, given []string) (columns []int) {
	for _, name := range given {
		columns = append(columns, slices.IndexFunc(header, func(h string) bool { return strings.EqualFold(h, name) }))
	}
	if given == nil {
		columns = []int{usualColumn(header, timeHeadings)}
		date, time := usualColumn(header, "date datum"), usualColumn(header, "time zeit uhrzeit")
		if date >= 0 && time == columns[0] && !looksLikeDate(example.cell(time)) {
			columns = []int{date, time}
		}
	}
	if slices.Contains(columns, -1) {
		return nil
	}
	return columns
}

// findValues tells a long export, with a row for each value, from a wide one.
func (l *layout) findValues(o Options, data []row) (err error) {
	column := func(flag, given, usual string) int {
		if given == "" {
			return usualColumn(l.header, usual)
		}
		i := slices.IndexFunc(l.header, func(h string) bool { return strings.EqualFold(h, given) })
		if i < 0 {
			err = flagErrorf("--%s: there is no column %q%s", flag, given, suggest.Hint(given, l.header))
		}
		return i
	}
	l.millis = usualColumn(l.header, "millitm milliseconds millis msec")
	value := column("value", o.Value, valueHeadings)
	l.tag, l.quality = column("tag", o.Tag, tagHeadings), column("quality", o.Quality, qualityHeadings)
	switch {
	case err != nil:
		return err
	case l.tag >= 0 && value >= 0:
		if l.quality < 0 {
			l.quality = usualColumn(l.header, "status")
		}
		if slices.Contains(o.Ignore, row{cells: l.header}.cell(l.quality)) {
			l.quality = -1
		}
		l.values = []valueColumn{{"", value, l.quality, -1}}
		return nil
	case o.Tag != "" || o.Value != "":
		return FlagError("an export with a row for each value needs both columns; give --tag and --value")
	}
	l.tag = -1
	return l.findWideValues(o, data)
}

func (l *layout) findWideValues(o Options, data []row) error {
	if slices.Contains(o.Ignore, row{cells: l.header}.cell(l.quality)) {
		l.quality = -1
	}
	named, ownTime := map[string]int{}, -1
	for i, heading := range l.header {
		if slices.Contains(l.time, i) || i == l.quality || i == l.millis {
			continue
		}
		if l.startsPair(i, data) {
			ownTime = i
			continue
		}
		heading = strings.TrimSuffix(heading, " ValueY") // as WinCC heads a trend
		if _, twice := named[heading]; twice && !slices.Contains(o.Ignore, heading) {
			return fmt.Errorf("two columns are headed %q; give each tag one column, and head its quality as in \"Flow Quality\"", heading)
		}
		if of, ok := named[qualityOf(heading)]; ok && !slices.Contains(o.Ignore, heading) {
			l.values[of].quality = i
			continue
		}
		heading = cmp.Or(heading, fmt.Sprintf("column %d", i+1))
		named[heading] = len(l.values)
		l.values = append(l.values, valueColumn{heading, i, l.quality, ownTime})
	}
	return nil
}

// startsPair reports whether a column has the times of the next, as the first does.
func (l *layout) startsPair(i int, data []row) bool {
	last := func(heading string) string { return heading[strings.LastIndexAny(heading, " _.")+1:] }
	return len(l.time) == 1 && i+1 < len(l.header) && strings.EqualFold(last(l.header[i]), last(l.header[l.time[0]])) &&
		slices.ContainsFunc(data, func(r row) bool { return looksLikeTime(r.cell(i)) })
}

// qualityOf returns "Flow" for headings such as "Flow Quality" and "Flow (quality)".
func qualityOf(heading string) string {
	heading = strings.TrimRight(heading, ")]")
	for _, word := range []string{"quality", "qualität"} {
		if n := len(heading) - len(word); n > 0 && strings.EqualFold(heading[n:], word) {
			return strings.TrimRight(heading[:n], " ._-:/([")
		}
	}
	return ""
}

func usualColumn(header []string, usual string) int {
	for word := range strings.FieldsSeq(usual) {
		if i := slices.IndexFunc(header, func(h string) bool { return plainWord(h) == word }); i >= 0 {
			return i
		}
	}
	return -1
}

// plainWord keeps a heading's letters and digits, in lower case, up to any bracket.
func plainWord(heading string) string {
	if i := strings.IndexAny(heading, "(["); i > 0 {
		heading = heading[:i]
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}
