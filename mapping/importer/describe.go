package importer

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"github.com/taglift/taglift/internal/quantity"
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/mapping/internal/unit"
	"github.com/taglift/taglift/mapping/internal/value"
)

// describe fills the columns that do not depend on the protocol, and sets aside
// what the tag table would refuse.
func (j *job) describe(r *record) {
	if !j.own {
		j.readNames(r)
		readStates(r)
		r.keep("x_note", r.cell[colNote])
	}
	j.readUnit(r)
	check := func(c role, parse func(string) error) {
		if r.cell[c] != "" {
			if err := parse(r.cell[c]); err != nil {
				r.setAside(c, err)
			}
		}
	}
	check(colStates, func(text string) error {
		states, err := value.ParseStates(text)
		if states != nil && r.cell[colScale]+r.cell[colOffset]+r.cell[colConvertTo] != "" {
			return errors.New("a scaled tag cannot have states")
		}
		return err
	})
	check(colDeadband, func(text string) error { _, err := value.ParseDeadband(text); return err })
	check(colConvertTo, j.lookUpUnit)
	check(colByteOrder, func(text string) error { _, err := checkAnswer("byte-order", "", text); return err })
	check(colLength, func(text string) error {
		if n, ok := parseNumber(text, 10); !ok || n < 1 || n > 0xFFFF {
			return errors.New("it is not a whole number from 1 to 65535")
		}
		return nil
	})
	for _, c := range []role{colEvery, colHeartbeat} {
		check(c, func(text string) error { _, err := quantity.ParseDuration(text); return err })
	}
	for _, c := range []role{colName, colLabel, colAsset, colProperty, colEquipment} {
		r.cell[c] = oneLine(r.cell[c])
	}
	r.cell[colStates] = strings.ReplaceAll(r.cell[colStates], "\n", "; ")
	if j.Suggest && r.cell[colEquipment] == "" && r.cell[colStates] == "" && r.cell[colDatatype] != "bool" {
		addSuggestions(r)
	}
}

// addSuggestions goes by the name, or else by the label.
func addSuggestions(r *record) {
	for _, text := range []string{r.cell[colName], r.cell[colLabel]} {
		if suggested, property := mapping.Suggest(text, r.cell[colUnit]); suggested+property != "" {
			if r.kept["x_unit"] == "" { // Otherwise the file has a unit, which is not known.
				r.cell[colUnit] = cmp.Or(r.cell[colUnit], suggested)
			}
			r.cell[colProperty] = cmp.Or(r.cell[colProperty], property)
			return
		}
	}
}

// readNames puts the source before a name, since names are unique in a site.
func (j *job) readNames(r *record) {
	name := r.name()
	if name == "" && r.plcName == "" && len(r.cell[colLabel]) <= 64 {
		name = r.cell[colLabel]
	}
	if r.plcName != "" {
		name = strings.NewReplacer(".", "/", `"`, "").Replace(strings.TrimPrefix(name, "Program:"))
	}
	if other := r.cell[colOtherName]; other != name {
		r.cell[colLabel] = cmp.Or(r.cell[colLabel], other)
	}
	owner := cmp.Or(r.cell[colAsset], r.cell[colDevice])
	if name = cleanPath(name); name != "" {
		r.cell[colName] = cleanPath(j.Source + "/" + owner + "/" + name)
	}
	if i := strings.LastIndex(name, "/"); i > 0 && r.cell[colAsset] == "" && (r.plcName != "" || nodeID.MatchString(r.cell[colAddress])) {
		owner += "/" + name[:i]
	}
	// The tag table would take these for the marks of an IRI.
	r.cell[colAsset] = cleanPath(strings.ReplaceAll(strings.ReplaceAll(owner, ":", "/"), "<", ""))
}

func cleanPath(path string) string {
	var parts []string
	for part := range strings.SplitSeq(path, "/") {
		if part = oneLine(part); part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, "/")
}

// stateKey starts a state in `0:off 1:on`, `0=Off;1=On` or `{"b7": "Fault"}`.
var stateKey = regexp.MustCompile(`(?i)(?:^|[\s,;|{])\s*["“”']?(b|bit ?)?(0x[0-9a-f]+|-?\d+)["“”']?\s*[:=：]`)

// readStates finds a list of states in their own column or in the unit's.
func readStates(r *record) {
	text := r.cell[colStates]
	if r.cell[colStates] = listStates(text); r.cell[colStates] == "" {
		r.keep("x_values", text)
		if r.cell[colStates] = listStates(r.cell[colUnit]); r.cell[colStates] != "" {
			r.cell[colUnit] = ""
		}
	}
}

// listStates rewrites a list of states for the tag table. Other text gives "".
func listStates(text string) string {
	if !strings.ContainsAny(text, ":=：") {
		return ""
	}
	keys := stateKey.FindAllStringSubmatchIndex(text, -1)
	if keys == nil || keys[0][0] > 0 {
		return ""
	}
	var states []string
	for i, key := range keys {
		end := len(text)
		if i+1 < len(keys) {
			end = keys[i+1][0]
		}
		number := strings.ToLower(text[key[4]:key[5]])
		if key[2] >= 0 {
			number = "bit" + number
		}
		name := strings.Map(func(r rune) rune {
			if strings.ContainsRune(`"“”{};|=`, r) {
				return ' '
			}
			return r
		}, text[key[1]:end])
		if name = strings.Trim(oneLine(name), ", "); name != "" {
			states = append(states, number+"="+name)
		}
	}
	return strings.Join(states, "; ")
}

// unitInProse ends a description with a unit that no word could be mistaken for.
var unitInProse = regexp.MustCompile(`(?:\bin |\[|\()(°\pL|%|\pL{1,4}[23²³]?/\pL{1,4})[\]).]?$`)

func (j *job) readUnit(r *record) {
	text := r.cell[colUnit]
	if answer := j.Answers["unit."+text]; answer != "" && text != "" {
		r.cell[colUnit] = answer
		return
	}
	switch {
	case j.own && (strings.Contains(text, ":") || strings.HasSuffix(text, "?")): // an IRI or a suggestion
	case text != "":
		if isNumber(text) {
			r.setAside(colUnit, errors.New("it is only a number"))
		} else if err := j.lookUpUnit(text); err != nil {
			r.setAside(colUnit, err)
		}
	case !j.own && strings.ContainsAny(r.cell[colLabel], "°%/") && r.cell[colStates] == "":
		if m := unitInProse.FindStringSubmatch(r.cell[colLabel]); m != nil && j.lookUpUnit(m[1]) == nil {
			r.cell[colUnit] = m[1]
			r.keep("x_unit", "from the description")
			r.note("check the unit %s, which is from its description", m[1])
		}
	}
}

// lookUpUnit remembers its results, since the advice for a wrong unit is slow.
func (j *job) lookUpUnit(text string) error {
	if len(text) > 100 {
		return errors.New("it is too long for a unit")
	}
	err, known := j.units[text]
	if !known {
		_, err = unit.Lookup(text)
		j.units[text] = err
	}
	return err
}
