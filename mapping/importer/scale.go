package importer

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/taglift/taglift/mapping/internal/value"
)

// scaledUnit is a unit with a scale before it, as in 0.1V. 1/min has none.
var scaledUnit = regexp.MustCompile(`^[x×*]?\s*(\d+(?:[.,]\d+)?)\s*([^\d/.,:=~^\s-][^:=]*)?$`)

// readScale works the ways in which files give a scale into scale and offset.
func (j *job) readScale(r *record) {
	if r.badNumber != "" {
		r.drop(Skipped, "%s", r.badNumber)
	}
	scale, err := j.columnScale(r)
	if err == nil && !j.own {
		scale, err = unitScale(r, scale)
	}
	var offset *big.Rat
	if text := r.cell[colOffset]; text != "" && err == nil {
		offset, err = value.ParseNumber(text)
	}
	if hasScaling(r) && err == nil {
		scale, offset, err = linearScale(r)
	}
	if err == nil && scale != nil && scale.Sign() == 0 {
		err = errors.New("a scale of 0 would erase every value")
	}
	if err != nil {
		r.drop(Skipped, "its scaling cannot be read: %v", err)
	}
	r.givesScale, r.givesOffset = scale != nil || j.own && j.reads(colScale), offset != nil || j.own && j.reads(colOffset)
	r.cell[colScale], r.cell[colOffset] = format(scale, "1"), format(offset, "0")
}

// format writes a number exactly, or nothing if it is nil or has no effect.
func format(n *big.Rat, neutral string) string {
	if n == nil || n.RatString() == neutral {
		return ""
	}
	digits, exact := n.FloatPrec()
	if !exact {
		return n.RatString()
	}
	text := n.FloatString(digits)
	if digits == 3 && thousands.MatchString(strings.TrimPrefix(text, "-")) {
		text += "0" // 1.125 could be read as 1125.
	}
	return text
}

// columnScale returns the multiplier that a row's columns give, or nil.
func (j *job) columnScale(r *record) (*big.Rat, error) {
	text, how := r.cell[colScale], ""
	switch {
	case r.cell[colMultiplier] != "":
		text, how = r.cell[colMultiplier], "multiply"
	case r.cell[colDivisor] != "":
		text, how = r.cell[colDivisor], "divide"
	case text == "" && r.cell[colDecimals] != "":
		text, how = "-"+r.cell[colDecimals], "exponent"
	case text == "":
		return nil, nil
	case j.own:
		how = "multiply"
	}
	if rest := strings.TrimLeft(text, "/÷ "); rest != text {
		text, how = rest, "divide"
	}
	n, err := value.ParseNumber(strings.Replace(strings.TrimLeft(text, "xX×* "), "0,", "0.", 1))
	if err != nil {
		return nil, err
	}
	if how = cmp.Or(how, j.Answers["scale"]); how == "" && n.RatString() != "1" {
		j.ask(r, "scale", fmt.Sprintf("Is a raw value multiplied by a scale such as %s, divided by it, or multiplied by ten to its power?", text))
		return nil, nil
	}
	switch {
	case how == "divide" && n.Sign() != 0:
		n.Inv(n)
	case how == "exponent":
		if power, err := strconv.Atoi(n.RatString()); err != nil || power < -30 || power > 30 {
			return nil, fmt.Errorf("%s is not an exponent from -30 to 30", text)
		}
		return value.ParseNumber("1e" + n.RatString())
	}
	return n, nil
}

// unitScale takes a scale out of the unit. The columns' scale may repeat it.
func unitScale(r *record, scale *big.Rat) (*big.Rat, error) {
	text := r.cell[colUnit]
	m := scaledUnit.FindStringSubmatch(text)
	if m == nil || m[2] == "" && isNumber(m[1]) { // A whole number alone is likelier a stray value.
		return scale, nil
	}
	if thousands.MatchString(m[1]) {
		return nil, fmt.Errorf("%q could mean thousands or decimals", text)
	}
	n, err := value.ParseNumber(strings.Replace(m[1], ",", ".", 1))
	r.cell[colUnit] = m[2]
	switch {
	case err != nil:
		return nil, err
	case format(n, "1") == "":
		return scale, nil
	case format(scale, "1") != "" && scale.Cmp(n) != 0:
		return nil, fmt.Errorf("the scale is %s, and the unit %s has another", format(scale, ""), text)
	case strings.Trim(m[1], "0.,") != "1":
		r.note("check the scale %s, which is from the unit %s", m[1], text) // It may be a rating, as in 230V.
	}
	return n, nil
}

func hasScaling(r *record) bool { return r.cell[colScaling] != "" && fold(r.cell[colScaling]) != "off" }

// linearScale returns the line from a raw range to a scaled one.
func linearScale(r *record) (scale, offset *big.Rat, err error) {
	if fold(r.cell[colScaling]) != "linear" {
		return nil, nil, fmt.Errorf("it is %q, and the gateway's is linear", r.cell[colScaling])
	}
	var ends [4]*big.Rat
	for i, c := range []role{colRawLow, colRawHigh, colScaledLow, colScaledHigh} {
		if ends[i], err = value.ParseNumber(r.cell[c]); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", roleNames[c], err)
		}
	}
	span := new(big.Rat).Sub(ends[1], ends[0])
	if span.Sign() == 0 {
		return nil, nil, errors.New("the raw range is empty")
	}
	scale, offset = new(big.Rat).Sub(ends[3], ends[2]), new(big.Rat)
	offset.Sub(ends[2], offset.Mul(ends[0], scale.Quo(scale, span)))
	if negate := fold(r.cell[colNegate]); negate == "1" || negate == "true" || negate == "yes" {
		return scale.Neg(scale), offset.Neg(offset), nil
	}
	return scale, offset, nil
}

// offsetInProse is a remark that gives an offset, or an example of one.
var offsetInProse = regexp.MustCompile(`(?i)\b(offset|bias)\b.*\d|\d.*\b(offset|bias)\b|indicated as`)

// askOffset asks about a register whose offset is only in its remarks.
func (j *job) askOffset(r *record) {
	id := "offset." + r.cell[colAddress]
	answer := j.Answers[id]
	for _, prose := range []string{r.cell[colNote], r.cell[colLabel]} {
		if answer == "" && r.cell[colOffset] == "" && r.status == "" && offsetInProse.MatchString(prose) {
			if answer = j.Answers["offset.others"]; answer == "" {
				j.ask(r, id, fmt.Sprintf("%q has the remark %q. What is added to its value, after scaling?", r.name(), oneLine(prose)), "0", "NUMBER")
			}
		}
	}
	if answer != "" {
		n, _ := value.ParseNumber(answer)
		r.cell[colOffset], r.givesOffset = format(n, "0"), true
	}
}
