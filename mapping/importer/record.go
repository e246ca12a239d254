package importer

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/taglift/taglift/mapping"
)

// role is what a column of a file means.
type role int

const (
	// The columns of the tag table, in the order of mapping.Columns.
	colSource role = iota
	colAddress
	colMember
	colName
	colLabel
	colAsset
	colProperty
	colUnit
	colConvertTo
	colDatatype
	colLength
	colByteOrder
	colScale
	colOffset
	colDeadband
	colHeartbeat
	colEvery
	colStates
	colEquipment
	colTemplate
	// What other files have, and is worked into those.
	colOtherName
	colNote
	colAccess
	colDevice
	colUnitID
	colTable
	colFunction
	colRegisters
	colBit
	colMultiplier
	colDivisor
	colScaling
	colRawLow
	colRawHigh
	colScaledLow
	colScaledHigh
	colNegate
	colDecimals
	roleCount

	tableColumns = colOtherName
)

var roleNames = append(mapping.Columns(),
	"other_name", "note", "access", "device", "unit_id", "table", "function", "registers", "bit", "multiplier",
	"divisor", "scaling", "raw_low", "raw_high", "scaled_low", "scaled_high", "negate", "decimals",
)

// record is a row of the file. Its cells start as the file has them, and end as
// the tag table wants them.
type record struct {
	line    int
	cell    [roleCount]string
	kept    map[string]string // the x_ columns
	status  Status            // "" while it is pending
	reasons []string

	// plcName is the name by which an OPC UA server would know the tag, and
	// foreign the address that this gateway cannot read. Both may be empty.
	plcName, foreign string
	// pairOrder is the byte order of a value that the file gives as two rows.
	pairOrder string
	// givesScale and givesOffset tell an empty cell that means 1 or 0 from silence.
	givesScale, givesOffset bool
	// badNumber says which number could not be read. It counts if the scaling does.
	badNumber string
}

func (r *record) name() string { return cmp.Or(r.cell[colName], r.cell[colOtherName]) }

func (r *record) note(format string, args ...any) {
	r.reasons = append(r.reasons, fmt.Sprintf(format, args...))
}

// drop settles a record that will not be a tag. The first cause counts.
func (r *record) drop(status Status, format string, args ...any) {
	if r.status == "" {
		r.status = status
		r.reasons = append([]string{fmt.Sprintf(format, args...)}, r.reasons...)
	}
}

// keep writes text to an x_ column.
func (r *record) keep(column, text string) {
	if text == "" {
		return
	}
	if r.kept == nil {
		r.kept = map[string]string{}
	}
	r.kept[column] = oneLine(text)
}

// setAside moves a cell that cannot be used to an x_ column, and says why.
func (r *record) setAside(c role, cause error) {
	r.keep("x_"+roleNames[c], r.cell[c])
	r.cell[c] = ""
	r.note("%s left in x_%[1]s: %v", roleNames[c], cause)
}

// oneLine turns each run of spaces and control characters into one space.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

// fold is what the spellings of one heading or keyword have in common.
func fold(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, narrow(text))
}

// narrow replaces the full-width characters of Chinese and Japanese manuals.
func narrow(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= '！' && r <= '～' {
			return r - '！' + '!'
		}
		return r
	}, text)
}

// isBlank knows the ways in which files say that a cell has nothing.
func isBlank(text string) bool {
	switch strings.ToLower(text) {
	case "", "-", "--", "---", "–", "—", "/", "n/a", "none", "null", "<no value>":
		return true
	}
	return false
}

// place is what no two rows of a source may share.
func (r *record) place() [2]string { return [2]string{r.cell[colAddress], r.cell[colMember]} }
