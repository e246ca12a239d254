package mapping

import (
	"slices"
	"strings"
	"unicode"

	"github.com/taglift/taglift/mapping/internal/unit"
)

// suggestionMark ends a unit or a property that nobody has confirmed.
const suggestionMark = "?"

// meaning is what some words in a signal's name suggest.
type meaning struct {
	words    string // any of these; "+" joins words that must all be there
	property string
	// unit is the usual one, where there is such a thing. Temperatures, pressures
	// and powers come in several, which a name does not tell apart.
	unit string
	// quantities are those of the units that the property can have.
	quantities string
}

// meanings has the more particular first.
var meanings = []meaning{
	{"thd distortion", "harmonic_distortion", "%", "ratio"},
	{"pf cosphi power+factor cos+phi", "power_factor", "1", "ratio"},
	{"reactive+energy", "reactive_energy", "", "reactive energy"},
	{"apparent+energy", "apparent_energy", "", "apparent energy"},
	{"reactive", "reactive_power", "", "reactive power"},
	{"apparent", "apparent_power", "", "apparent power"},
	{"energy energie", "energy", "", "energy"},
	{"power pwr leistung", "power", "", "power"},
	{"temperature temp temperatur", "temperature", "", "temperature"},
	{"pressure druck", "pressure", "", "pressure"},
	{"humidity feuchte", "humidity", "%RH", "relative humidity,ratio"},
	{"vibration vib", "vibration", "", "speed,acceleration,length"},
	{"flow durchfluss", "flow", "", "volume flow,mass flow,standard gas flow"},
	{"level lvl", "level", "", "ratio,length,volume"},
	{"speed drehzahl velocity", "speed", "", "speed,rotational speed,ratio,frequency"},
	{"torque drehmoment", "torque", "", "torque,ratio"},
	{"position", "position", "", "ratio,length,angle"},
	{"weight gewicht", "weight", "", "mass"},
	{"frequency freq frequenz", "frequency", "Hz", "frequency"},
	{"voltage volt volts spannung", "voltage", "V", "voltage"},
	{"current amps ampere strom", "current", "A", "current"},
	{"runtime run+hours run+time operating+hours", "run_time", "", "time"},
}

// unitWords are the units that a word of a name can hardly be anything but.
var unitWords = map[string]string{
	"kwh": "kWh", "wh": "Wh", "kvarh": "kvarh", "kvah": "kVAh", "kw": "kW", "watts": "W", "kvar": "kvar", "kva": "kVA", "kv": "kV",
	"hz": "Hz", "rpm": "rpm", "bar": "bar", "mbar": "mbar", "psi": "psi", "kpa": "kPa", "degc": "°C", "degf": "°F",
	"pct": "%", "percent": "%", "ppm": "ppm", "kg": "kg", "mm": "mm", "hours": "h",
}

// Suggest returns a unit and a property for a signal, from its name and its unit,
// if it has one. Each is empty, or ends in "?" and so has no effect until the mark
// is removed. It suggests no unit in place of a given one.
func Suggest(name, givenUnit string) (suggestedUnit, property string) {
	return suggester{}.suggest(name, givenUnit)
}

// suggester remembers the quantities of units, which are slow to look up.
type suggester map[string]string

func (s suggester) quantity(text string) string {
	quantity, known := s[text]
	if !known {
		if u, err := unit.Lookup(text); err == nil {
			quantity = u.Quantity()
		}
		s[text] = quantity
	}
	return quantity
}

func (s suggester) suggest(name, givenUnit string) (suggestedUnit, property string) {
	words := wordsOf(name[strings.LastIndex(name, "/")+1:])
	if slices.ContainsFunc(words, isAboutSignal) {
		return "", ""
	}
	symbol := strings.TrimSuffix(givenUnit, suggestionMark)
	for _, word := range slices.Backward(words) {
		if symbol == "" {
			symbol = unitWords[word]
		}
	}
	quantity := s.quantity(symbol)
	for _, m := range meanings {
		if m.isIn(words) && (symbol == "" || slices.Contains(strings.Split(m.quantities, ","), quantity)) {
			if property = m.property; symbol == "" {
				symbol = m.unit
			}
			break
		}
	}
	// A ratio, a count, a time or a length could be of anything.
	if property == "" && !slices.Contains([]string{"ratio", "count", "time", "length"}, quantity) {
		property = strings.ReplaceAll(quantity, " ", "_")
	}
	if givenUnit == "" && symbol != "" {
		suggestedUnit = symbol + suggestionMark
	}
	if property != "" {
		property += suggestionMark
	}
	return suggestedUnit, property
}

// isAboutSignal knows the words that make "voltage alarm" no voltage.
func isAboutSignal(word string) bool {
	switch word {
	case "alarm", "fault", "status", "state", "mode", "enable", "enabled", "ok", "on", "off", "switch", "trip", "warning", "error":
		return true
	}
	return false
}

func (m meaning) isIn(words []string) bool {
	for choice := range strings.FieldsSeq(m.words) {
		first, second, _ := strings.Cut(choice, "+")
		if slices.Contains(words, first) && (second == "" || slices.Contains(words, second)) {
			return true
		}
	}
	return false
}

// wordsOf returns the runs of letters in a name, in lower case, and also their
// parts where capitals divide them: "totalkWh" is no word, but "kWh" and "TotalEnergy" are.
func wordsOf(name string) (words []string) {
	for _, run := range strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if whole := strings.ToLower(run); unitWords[whole] != "" {
			words = append(words, whole)
			continue
		}
		from, afterLower := 0, false
		for i, r := range run {
			if afterLower && unicode.IsUpper(r) {
				words, from = append(words, strings.ToLower(run[from:i])), i
			}
			afterLower = unicode.IsLower(r)
		}
		words = append(words, strings.ToLower(run[from:]))
	}
	return words
}

// Unit is a unit that the gateway knows.
type Unit struct {
	// Symbol is a spelling that means nothing else.
	Symbol   string `json:"symbol"`
	Name     string `json:"name"` // in English; may be empty
	Quantity string `json:"quantity"`
}

// Units returns the units that the gateway knows, by quantity.
func Units() (units []Unit) {
	for _, u := range unit.All() {
		units = append(units, Unit{u.Spelling(), u.English(), u.Quantity()})
	}
	return units
}
