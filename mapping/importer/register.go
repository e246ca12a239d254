package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	// wireAddress is a Modbus address as this gateway writes it.
	wireAddress = regexp.MustCompile(`(?i)^(?:(\d{1,3})/)?(hr|ir|co|di):(\d+)(?:\.(\d+))?$`)
	// manualAddress has a prefix, a number, and the end of a range or a bit.
	manualAddress = regexp.MustCompile(`^(0x|[134]x:?)?([0-9a-f]+)(h)?(?:\s*(?:[-~–…]|\.\.+|to)\s*(?:[0134]x)?([0-9a-f]+)h?|[.:/](?:b|bit)?(\d{1,2}))?$`)
	thousands     = regexp.MustCompile(`^[1-9]\d{0,2}[.,' \x{a0}\x{202f}]\d{3}$`)
	// bareHex could be hexadecimal: it has a letter, or is padded to four digits.
	bareHex = regexp.MustCompile(`^(0\d{3}|\d[0-9a-f]*[a-f][0-9a-f]*)$`)
	modicon = regexp.MustCompile(`^[0134]\d{4,5}$`)

	modiconTables  = map[byte]string{'0': "co", '1': "di", '3': "ir", '4': "hr"}
	functionTables = map[int]string{1: "co", 2: "di", 3: "hr", 4: "ir", 5: "co", 15: "co", 6: "hr", 16: "hr"}
)

const noBit = -1

// register is an address as a manual gives it.
type register struct {
	digits     string
	table      string // if a prefix names it
	number     int
	count, bit int  // count is 0 unless it is a range
	exact      bool // it is the number on the wire
	unit       string
}

func parseNumber(digits string, radix int) (int, bool) {
	n, err := strconv.ParseUint(digits, radix, 24)
	return int(n), err == nil
}

func (j *job) parseRegister(text string) (a register, ok bool) {
	text, a.bit = strings.ToLower(narrow(text)), noBit
	bit := ""
	if thousands.MatchString(text) {
		text = fold(text)
	}
	if m := wireAddress.FindStringSubmatch(text); m != nil {
		a.unit, a.table, a.exact, bit = m[1], m[2], true, m[4]
		a.number, ok = parseNumber(m[3], 10)
	} else if m := manualAddress.FindStringSubmatch(text); m != nil {
		radix := 10
		if j.hex || m[1] == "0x" || m[3] != "" {
			radix = 16
		} else {
			a.digits = m[2]
		}
		if m[1] != "" && m[1] != "0x" {
			a.table = modiconTables[m[1][0]]
		}
		a.number, ok = parseNumber(m[2], radix)
		if bit = m[5]; m[4] != "" {
			last, valid := parseNumber(m[4], radix)
			a.count = last - a.number + 1
			ok = ok && valid && a.count > 0
		}
	}
	if bit != "" {
		a.bit, _ = parseNumber(bit, 10)
	}
	return a, ok
}

// isRegisterMap reports whether at least half the addresses are of Modbus, and
// settles their radix.
func (j *job) isRegisterMap() bool {
	var all, registers, floats int
	var doubtful *record
	for r := range j.pending {
		text := strings.ToLower(r.cell[colAddress])
		if text == "" {
			continue
		}
		if all++; strings.HasSuffix(text, ".0") && !isBit(r.cell[colDatatype]) {
			floats++
		}
		if bareHex.MatchString(text) {
			doubtful = cmp.Or(doubtful, r)
			registers++
		} else if _, ok := j.parseRegister(text); ok {
			registers++
		}
	}
	if registers == 0 || 2*registers < all {
		return false
	}
	if floats > 1 && 2*floats > all { // They have been through a program that writes 79 as 79.0.
		for r := range j.pending {
			if !isBit(r.cell[colDatatype]) {
				r.cell[colAddress] = strings.TrimSuffix(r.cell[colAddress], ".0")
			}
		}
	}
	if doubtful != nil && !j.hex {
		j.ask(doubtful, "radix", fmt.Sprintf("Are addresses such as %s decimal or hexadecimal?", doubtful.cell[colAddress]))
	}
	j.hex = j.Answers["radix"] == "16" || j.Answers["radix"] == "" && (j.hex || doubtful != nil)
	return true
}

// readRegister makes a record a Modbus tag.
func (j *job) readRegister(r *record) {
	text := r.cell[colAddress]
	a, ok := j.parseRegister(text)
	switch {
	case text == "":
		r.drop(Skipped, "it has no address")
	case !ok:
		r.drop(Skipped, "%q is not a register's address", text)
	case reserved.MatchString(r.name()) || reserved.MatchString(r.cell[colDatatype]):
		r.drop(Skipped, "it is reserved")
	case fold(r.cell[colAccess]) == "wo" || fold(r.cell[colAccess]) == "writeonly":
		r.drop(Skipped, "it can only be written")
	}
	if bit := r.cell[colBit]; bit != "" {
		if a.bit, ok = parseNumber(strings.TrimPrefix(fold(bit), "bit"), 10); !ok || strings.ContainsAny(bit, "-~.,") {
			r.drop(Skipped, "%q is not a single bit", bit)
		}
	}
	if r.status != "" {
		return
	}
	j.place(r, &a)
	j.readUnitID(r, &a)
	j.readLayout(r, &a)
	j.readScale(r)
	j.askOffset(r)
	if r.status != "" {
		return
	}
	address := a.table + ":" + strconv.Itoa(a.number)
	if a.unit != "" {
		address = a.unit + "/" + address
	}
	if a.bit != noBit {
		address += "." + strconv.Itoa(a.bit)
	}
	r.keep("x_address", text)
	r.cell[colAddress] = address
}

var reserved = regexp.MustCompile(`(?i)^(reserved?|reserviert|unused|not used)[\s\d\[\]]*$`)

// place finds a register's table, and its number on the wire.
func (j *job) place(r *record, a *register) {
	base, looksModicon := "0", a.table == "" && modicon.MatchString(a.digits)
	if !a.exact {
		base = j.Answers["base"]
	}
	if base == "" {
		j.ask(r, "base", fmt.Sprintf("How does the file count registers, such as %s? Give the number that it has for the first one: "+
			"0 or 1, or else 40001 or 40000 if the first digit names the table.", r.cell[colAddress]))
		if looksModicon {
			return // The answer may settle the table.
		}
	}
	if len(base) > 1 && a.table == "" {
		digits := fmt.Sprintf("%05s", a.digits) // A spreadsheet drops the zeros before a coil.
		if a.digits == "" || !modicon.MatchString(digits) || len(a.digits) < 5 && !isBit(r.cell[colDatatype]) {
			r.drop(Skipped, "%s does not start with the digit of a table, as %s does", r.cell[colAddress], base)
			return
		}
		a.table = modiconTables[digits[0]]
		a.number, _ = parseNumber(digits[1:], 10)
	}
	if strings.HasSuffix(base, "1") {
		a.number--
	}
	named, err := namedTable(r)
	switch {
	case err != nil && a.table == "" && j.Answers["table"] == "":
		j.ask(r, "table", fmt.Sprintf("Which table is meant where %v?", err))
	case named != "" && a.table != "" && named != a.table:
		r.drop(Skipped, "its address is in the table %s, and its row says %s", a.table, named)
	case a.table == "" && named == "":
		a.table = j.ask(r, "table", "Which table are the addresses in: holding registers (function 3), input registers (4), coils (1) or discrete inputs (2)?")
	default:
		a.table = cmp.Or(a.table, named)
	}
	if base != "" && (a.number < 0 || a.number > 0xFFFF) {
		r.drop(Skipped, "counted from %s, %s is outside the table", base, r.cell[colAddress])
	}
}

var functionCode = regexp.MustCompile(`^(?:fc|f)?\s*(0x)?([0-9]+|0f)(h)?\b`)

// namedTable reads a row's table or its first function code, if it has either.
func namedTable(r *record) (string, error) {
	text := strings.ToLower(cmp.Or(r.cell[colTable], r.cell[colFunction]))
	switch key := fold(text); {
	case key == "":
		return "", nil
	case key == "hr" || key == "4x" || strings.Contains(key, "holding"):
		return "hr", nil
	case key == "di" || key == "1x" || strings.Contains(key, "discrete") || key == "inputstatus":
		return "di", nil
	case key == "ir" || key == "3x" || strings.Contains(key, "input"):
		return "ir", nil
	case key == "co" || key == "0x" || strings.Contains(key, "coil"):
		return "co", nil
	}
	// As a table, a bare 3 is an input register to some and function 3 to others.
	if m := functionCode.FindStringSubmatch(strings.ToLower(r.cell[colFunction])); m != nil {
		radix := 10
		if m[1]+m[3] != "" {
			radix = 16
		}
		if n, _ := parseNumber(m[2], radix); functionTables[n] != "" {
			return functionTables[n], nil
		}
	}
	return "", fmt.Errorf("a row says %q", text)
}

// readUnitID finds the unit of a row, in a file that has several devices.
func (j *job) readUnitID(r *record, a *register) {
	device := r.cell[colDevice]
	id := cmp.Or(j.Answers["device."+device], a.unit, r.cell[colUnitID])
	if id == "" && device != "" && j.hasSeveralDevices() {
		id = j.ask(r, "device."+device, fmt.Sprintf("The file has several devices, and a source is one connection. Which unit is %q on it, if any?", device), "1", skipAnswer)
	}
	if n, ok := parseNumber(id, 10); ok && n <= 255 {
		a.unit = strconv.Itoa(n)
	} else if id == skipAnswer {
		r.drop(Skipped, "the device %q is left out", device)
	} else if id != "" {
		r.drop(Skipped, "%q is not a unit from 0 to 255", id)
	}
}

func (j *job) hasSeveralDevices() bool {
	if j.devices == nil {
		j.devices = map[string]bool{}
		for _, r := range j.records {
			if r.cell[colDevice] != "" {
				j.devices[r.cell[colDevice]] = true
			}
		}
	}
	return len(j.devices) > 1
}
