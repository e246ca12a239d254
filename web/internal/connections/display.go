package connections

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

// display is a number that someone read off a device.
type display struct {
	value    float64
	decimals int
	step     float64 // what its last digit is worth
	drift    float64 // how far it may have moved since
}

var (
	// A unit may follow the number.
	displayForm = regexp.MustCompile(`^([-+]?\d{1,18})(?:[.,](\d{1,9}))?\s*(?:[^\d\s.,'eE][^.,]*)?$`)
	twoWays     = regexp.MustCompile(`^[-+]?[1-9]\d{0,2},\d{3}(\D|$)`)
)

func parseDisplay(text string, percent float64) (display, error) {
	text = strings.ReplaceAll(strings.TrimSpace(text), "−", "-")
	m := displayForm.FindStringSubmatch(text)
	switch {
	case m == nil:
		return display{}, fmt.Errorf("%.40q is not a number such as 230.5; leave out any thousands separator", text)
	case twoWays.MatchString(text):
		return display{}, fmt.Errorf("%.40q can be read in two ways; write %s%s or %[2]s.%[3]s", text, m[1], m[2])
	case percent < 0 || percent > maxDrift:
		return display{}, fmt.Errorf("drift must be from 0 to %d percent", maxDrift)
	}
	value, _ := strconv.ParseFloat(m[1]+"."+m[2]+"0", 64) // The pattern has checked it.
	if value == 0 {
		return display{}, errors.New("0 fits every empty register; choose a moment when the display shows something else")
	}
	return display{value, len(m[2]), math.Pow10(-len(m[2])), math.Abs(value) * percent / 100}, nil
}

// candidates returns the scales at which a raw number is what the display shows.
// Each gets a doubt, which grows with what is unusual about it.
func (d display) candidates(t southbound.Tag, raw tag.Value) (found []Candidate) {
	number, _ := raw.Float()
	isFloat := strings.HasPrefix(t.Datatype, "float")
	if number == 0 || strings.HasPrefix(t.Datatype, "int") && number > 0 {
		return nil // The unsigned type stands for both.
	}
	powers := []int{-6, -5, -4, -3, -2, -1, 0, 1, 2, 3}
	if isFloat {
		powers = []int{-6, -3, 0, 2, 3} // another prefix of the unit, or a share in percent
	}
	for _, power := range powers {
		scale := math.Pow10(power)
		off := math.Abs(number*scale - d.value)
		// A display may round or cut off. An integer in coarser steps could not have given its digits.
		if !(off < 0.999*d.step+d.drift) || !isFloat && scale > 1.001*d.step && off > d.step/2 {
			continue
		}
		c := Candidate{
			Way:   Way{t.Address, t.Datatype, t.ByteOrder, strconv.FormatFloat(scale, 'f', -1, 64)},
			Value: scaled(raw, scale), Exact: off <= 0.501*d.step,
			doubt: map[string]float64{"CDAB": 0.5, "BADC": 3, "DCBA": 2.5}[t.ByteOrder],
		}
		if bits, unsigned := strings.CutPrefix(t.Datatype, "uint"); unsigned {
			if n, _ := strconv.Atoi(bits); number < math.Ldexp(1, n-1) {
				c.Signed = "int" + bits
			}
		}
		c.doubt += d.doubtOfForm(t.Datatype, number, power)
		if !c.Exact {
			c.doubt += 1 + off/(d.step+d.drift)
		}
		found = append(found, c)
	}
	return found
}

// doubtOfForm is how unlikely a maker is to keep the displayed number in this form.
func (d display) doubtOfForm(datatype string, raw float64, power int) (doubt float64) {
	if strings.HasSuffix(datatype, "64") {
		doubt = 1
	}
	if strings.HasPrefix(datatype, "float") {
		// Chance seldom makes a float that fits, so it beats an integer that does.
		return doubt - 1 + math.Abs(float64(power))/3
	}
	if !strings.HasSuffix(datatype, "16") && math.Abs(raw) <= math.MaxUint16 {
		doubt += 0.75 // The other words may only be empty neighbours.
	}
	return doubt + math.Abs(float64(power+d.decimals))/2
}

// scaled multiplies a number as it prints, and hides the binary rounding.
func scaled(raw tag.Value, scale float64) string {
	number, err := strconv.ParseFloat(raw.String(), 64)
	if err != nil || scale == 1 {
		return raw.String()
	}
	product, _ := strconv.ParseFloat(strconv.FormatFloat(number*scale, 'g', 15, 64), 64)
	return strconv.FormatFloat(product, 'f', -1, 64)
}
