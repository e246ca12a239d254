package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/taglift/taglift/mapping/internal/value"
)

var (
	// otherTypes are spellings beyond the tag table's. An "int" or a "uint" has no width yet.
	otherTypes = map[string]string{
		"1bit": "bool", "coil": "bool", "8bit": "uint8", "8bitflags": "uint8", "sint8": "int8",
		"16bitflags": "uint16", "bitfield16": "uint16", "enum16": "uint16", "acc16": "uint16", "int16u": "uint16", "unsigned16": "uint16", "unsignedshort": "uint16",
		"32bitflags": "uint32", "bitfield32": "uint32", "enum32": "uint32", "acc32": "uint32", "int32u": "uint32", "unsigned32": "uint32",
		"acc64": "uint64", "int64u": "uint64", "unsigned64": "uint64",
		"sint16": "int16", "signed16": "int16", "signedshort": "int16", "sint32": "int32", "signed32": "int32", "sint64": "int64", "signed64": "int64",
		"ieee754": "float32", "fp32": "float32", "utf8": "string", "str": "string", "wstring": "string",
		"int": "int", "integer": "int", "long": "int", "signed": "int", "signedint": "int",
		"uint": "uint", "ulong": "uint", "unsigned": "uint", "unsignedint": "uint",
	}
	kepwareTypes = map[string]string{"char": "int8", "long": "int32", "llong": "int64"}
	// kepwareCodes are only offered: a number means nothing by itself.
	kepwareCodes = map[string]string{"0": "string", "1": "bool", "4": "int16", "5": "uint16", "6": "int32", "7": "uint32", "8": "float32", "9": "float64"}

	sized = regexp.MustCompile(`^(.*?)\s*[\[(](\d+)[\])]$`)
)

func isBit(datatype string) bool {
	return slices.Contains([]string{"bool", "boolean", "bit", "1bit", "coil"}, fold(datatype))
}

// datatype returns the gateway's name for a file's, "int", "uint", "skip" or "".
func (j *job) datatype(key string) string {
	if answer := j.Answers["type."+key]; answer != "" {
		return answer
	}
	datatype, known := j.datatypes[key]
	if !known {
		if datatype = otherTypes[key]; j.kepware && kepwareTypes[key] != "" {
			datatype = kepwareTypes[key]
		} else if datatype == "" {
			datatype, _ = value.ParseDatatype(key)
		}
		j.datatypes[key] = datatype
	}
	return datatype
}

// width is how many registers a datatype takes; 0 for a string.
func width(datatype string) int {
	if datatype == "string" {
		return 0
	}
	bits, _ := strconv.Atoi(strings.TrimLeft(datatype, "uintfloab"))
	return max(bits/16, 1)
}

// readLayout settles a register's datatype, length and byte order.
func (j *job) readLayout(r *record, a *register) {
	text, size := r.cell[colDatatype], ""
	if m := sized.FindStringSubmatch(text); m != nil {
		text, size = m[1], m[2]
	}
	if a.table == "co" || a.table == "di" {
		if a.count > 1 || a.bit > 0 {
			r.drop(Skipped, "a coil or a discrete input is a single bit")
		}
		a.bit, r.cell[colDatatype], r.cell[colLength], r.cell[colByteOrder] = noBit, "bool", "", ""
		return
	}
	datatype, count := j.registerType(r, a, text, size)
	r.cell[colLength] = ""
	switch {
	case datatype == "":
		return
	case datatype == skipAnswer:
		r.drop(Skipped, "the type %q is left out", text)
	case datatype == "string" && (count < 1 || count > maxRegisters):
		r.drop(Skipped, "a string needs a length from 1 to %d registers", maxRegisters)
	case datatype == "string":
		r.cell[colLength] = strconv.Itoa(count)
	case count > 0 && count != width(datatype), size != "" && size != "1":
		r.drop(Skipped, "it is not as long as one %s; give each value its own row", datatype)
	}
	if a.number+max(count, width(datatype)) > 1<<16 && j.Answers["base"] != "" {
		r.drop(Skipped, "it runs past the end of the table")
	}
	r.cell[colDatatype] = datatype
	j.readByteOrder(r, a)
}

// maxRegisters is the most that one request reads.
const maxRegisters = 125

// registerType returns a datatype, or "" with a question open, and the number of
// registers if the file gives it.
func (j *job) registerType(r *record, a *register, text, size string) (datatype string, count int) {
	key := cmp.Or(fold(text), "blank")
	if key == "blank" && a.bit != noBit && r.cell[colRegisters] == "" {
		return "bool", 0
	}
	datatype = j.datatype(key)
	vague := otherTypes[key] == "int" || otherTypes[key] == "uint" || key == "blank"
	count, _ = parseNumber(r.cell[colRegisters], 10)
	count = cmp.Or(a.count, count)
	if n, ok := parseNumber(cmp.Or(size, r.cell[colLength]), 10); ok && count == 0 && (vague || datatype == "string") {
		if count = n; !j.own && j.ask(r, "length", fmt.Sprintf("Is a length such as %d in registers or in bytes?", n)) != "registers" {
			count = (n + 1) / 2
		}
	}
	if r.pairOrder != "" && width(datatype) == 1 {
		count, vague = 2, true
	}
	if kind := strings.TrimRight(datatype, "0123456789"); vague && (kind == "int" || kind == "uint") && slices.Contains([]int{1, 2, 4}, count) {
		return kind + strconv.Itoa(16*count), count
	}
	switch datatype {
	case "int", "uint":
		j.ask(r, "type."+key, fmt.Sprintf("How wide is the type %q?", text), datatype+"16", datatype+"32", datatype+"64")
	case "":
		question := fmt.Sprintf("What is the type %q?", text)
		if key == "blank" {
			question = "What is the type of a register that has none? A value of several registers is as much wider."
		} else if usual := kepwareCodes[key]; usual != "" {
			question += " In Kepware's API it is " + usual + "."
		}
		j.ask(r, "type."+key, question, "uint16", "int16", "uint32", "int32", "float32", skipAnswer)
	default:
		return datatype, count
	}
	// Ask now what the answer will lead to.
	if max(count, width(kepwareCodes[key])) > 1 && r.pairOrder == "" && r.cell[colByteOrder] == "" {
		j.askByteOrder(r)
	}
	return "", 0
}

func (j *job) askByteOrder(r *record) string {
	return j.ask(r, "byte-order", "In which order are the bytes of a value of several registers? ABCD has the high word first, and CDAB the low word.")
}

// readByteOrder also turns a bit's address into a byte's, where it is one.
func (j *job) readByteOrder(r *record, a *register) {
	datatype, order := r.cell[colDatatype], strings.ToUpper(fold(r.cell[colByteOrder]))
	if !slices.Contains(choices["byte-order"], order) {
		r.keep("x_byte_order", r.cell[colByteOrder])
		order = ""
	}
	switch isByte := strings.HasSuffix(datatype, "int8"); {
	case datatype == "bool" && a.bit > 15:
		r.drop(Skipped, "a register's bits are from 0 to 15")
	case datatype == "bool":
	case isByte && a.bit == 8:
		// In capitals, it differs from the row for the register's low byte.
		order, a.table, a.bit = "BADC", strings.ToUpper(a.table), noBit
	case a.bit > 0:
		r.drop(Skipped, "a %s that starts at bit %d cannot be read; only single bits and whole bytes can", datatype, a.bit)
	default:
		a.bit = noBit
		if order = cmp.Or(order, r.pairOrder); order == "" && width(datatype) > 1 {
			order = j.askByteOrder(r)
		}
	}
	r.cell[colByteOrder] = order
}
