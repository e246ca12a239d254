package importer

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// usualHeadings has each role's headings, folded, the most telling first.
var usualHeadings = [roleCount]string{
	colAddress: "address addr adresse logicaladdress logischeadresse modbusaddress modbusadresse registeraddress registeradresse " +
		"startaddress startadresse startregister register reg regaddr regaddress registernumber registerno modbusregister " +
		"addressdec decaddress addresshex hexaddress pduaddress nodeid opcitempath itempath dirección indirizzo",
	colName: "name tagname tag variablename variable symbol symbolname signalname signal pointname point parametername " +
		"parameter registername documentedname datapoint bezeichnung nom nombre",
	colLabel:      "label description comment desc beschreibung kommentar documentation meaning commentaire descripción",
	colAsset:      "asset",
	colUnit:       "engunits engunit engineeringunits engineeringunit units unit uom unitofmeasure einheit unité unidad",
	colDatatype:   "datatype datentyp dataformat valuetype type format typ",
	colLength:     "length size len länge datalength",
	colByteOrder:  "byteorder wordorder",
	colScale:      "scale scalefactor scalingfactor factor gain faktor skalierung coefficient ratio sf",
	colOffset:     "offset",
	colStates:     "states values enum enumeration valuerange range",
	colNote:       "note notes remark remarks bemerkung",
	colAccess:     "access rw readwrite writable zugriff",
	colDevice:     "device devicename gerät",
	colUnitID:     "unitid slaveid slave slaveaddress",
	colTable:      "table registertype regtype objecttype",
	colFunction:   "functioncode function fc funktionscode readfunction modbusfunction",
	colRegisters:  "registers words numberofregisters noofregisters registercount wordcount quantity",
	colBit:        "bit bitnumber bitno",
	colMultiplier: "multiplier resolution auflösung",
	colDivisor:    "divisor divider",
	colScaling:    "scaling",
	colRawLow:     "rawlow rawmin rawminimum minraw rawzero",
	colRawHigh:    "rawhigh rawmax rawmaximum maxraw rawfull",
	colScaledLow:  "scaledlow scaledmin eumin eulow engmin englow mineu engzero",
	colScaledHigh: "scaledhigh scaledmax eumax euhigh engmax enghigh maxeu engfull",
	colDecimals:   "decimals decimalplaces nachkommastellen dezimalstellen",
	colNegate:     "negatevalue",
}

// aside is a part of a heading such as "(hex)" or "[en-US]".
var aside = regexp.MustCompile(`[(\[].*`)

// recognise returns a heading's role and how far down that role's list it is.
func recognise(heading string) (c role, rank int, ok bool) {
	if len(heading) > 80 {
		return 0, 0, false
	}
	key := fold(aside.ReplaceAllString(heading, ""))
	for c, list := range usualHeadings {
		if rank := strings.Index(" "+list+" ", " "+key+" "); rank >= 0 && key != "" {
			return role(c), rank, true
		}
	}
	return 0, 0, false
}

// scoreHeader counts the roles in a row. A header has two or more, of which one
// is the name or the address.
func (j *job) scoreHeader(cells []string) int {
	if isOwnHeader(cells) {
		return maxColumns
	}
	roles := map[role]bool{}
	for _, cell := range cells[:min(len(cells), maxColumns)] {
		if c, _, ok := recognise(cell); ok {
			roles[c] = true
		}
		for id, answer := range j.Answers {
			if name, ok := strings.CutPrefix(id, "column."); ok && !isNumber(answer) && cell != "" && strings.EqualFold(answer, cell) {
				roles[role(slices.Index(roleNames, name))] = true
			}
		}
	}
	if len(roles) < 2 || !roles[colName] && !roles[colAddress] {
		return 0
	}
	return len(roles)
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// find returns the index of a heading, given folded, or -1.
func find(header []string, key string) int {
	return slices.IndexFunc(header, func(heading string) bool { return fold(heading) == key })
}

func isOwnHeader(header []string) bool {
	return find(header, "source") >= 0 && find(header, "address") >= 0
}

// assign returns each role's column, or -1: the one that the user names, or else
// the one with the most telling heading.
func (j *job) assign(header, sample []string) (at [roleCount]int, err error) {
	taken := map[int]bool{}
	for c, name := range roleNames {
		if at[c], err = locate(header, j.Answers["column."+name]); err != nil {
			return at, fmt.Errorf("column %s: %w", name, err)
		}
		taken[at[c]] = true
	}
	var candidates [roleCount][]int
	ranks := make([]int, len(header))
	for i, heading := range header {
		c, rank, ok := recognise(heading)
		if j.own {
			c = role(slices.IndexFunc(roleNames[:tableColumns], func(name string) bool { return fold(name) == fold(heading) }))
			ok = c >= 0
		}
		if c == colScaling && !slices.ContainsFunc(header, func(h string) bool { c, _, ok := recognise(h); return ok && c == colRawLow }) {
			c = colScale
		}
		if ok && !taken[i] {
			candidates[c], ranks[i] = append(candidates[c], i), rank
		}
	}
	for c := range roleCount {
		found := candidates[c]
		slices.SortStableFunc(found, func(a, b int) int { return ranks[a] - ranks[b] })
		id := "column." + roleNames[c]
		switch {
		case j.Answers[id] != "" || len(found) == 0:
		case c == colAddress && len(found) > 1:
			j.ask(nil, id, "Several columns look like addresses. Which one is to be read?", headings(header, found)...)
		case c == colOffset && !j.own:
			j.ask(nil, id, fmt.Sprintf("Is the column %q added to the value? If it is an offset in memory, answer none.", header[found[0]]),
				header[found[0]], "none")
		case c == colDecimals:
			j.ask(nil, id, fmt.Sprintf("Does the column %q move the decimal point, so that 2305 with 1 is 230.5? If it only says how many digits to show, answer none.",
				header[found[0]]), header[found[0]], "none")
		default:
			if at[c] = found[0]; c == colName {
				candidates[colOtherName] = found[1:]
			}
		}
	}
	if at[colAddress] < 0 && at[colName] < 0 && !j.asked["column.address"] {
		j.ask(nil, "column.address", "Which column has the addresses, if any? A row has "+numbered(sample)+".", "NUMBER", "HEADING")
		j.ask(nil, "column.name", "Which has the names? Assign datatype, unit, scale, label and the other roles in the same way.", "NUMBER", "HEADING")
	}
	if at[colAddress] < 0 && at[colName] < 0 && j.questions == nil {
		return at, errors.New("a tag needs a column for its address or for its name")
	}
	return at, nil
}

// locate finds a column by its heading, its number or its letters.
func locate(header []string, answer string) (int, error) {
	if answer == "" || answer == "none" {
		return -1, nil
	}
	if i := slices.IndexFunc(header, func(heading string) bool { return strings.EqualFold(heading, answer) }); i >= 0 {
		return i, nil
	}
	n, err := strconv.Atoi(answer)
	if err != nil {
		n, err = excelize.ColumnNameToNumber(answer)
	}
	if err != nil || n < 1 || n > len(header) {
		return -1, fmt.Errorf("%q is no heading of the file, and no column from 1 to %d", answer, len(header))
	}
	return n - 1, nil
}

func headings(header []string, columns []int) (texts []string) {
	for _, i := range columns {
		texts = append(texts, header[i])
	}
	return texts
}

func numbered(cells []string) string {
	var parts []string
	for i, cell := range cells {
		if cell != "" {
			parts = append(parts, fmt.Sprintf("%d=%.30q", i+1, cell))
		}
	}
	return strings.Join(parts, ", ")
}
