// Package importer turns the tag lists and register maps that plants have into
// rows of the tag table.
//
// It does not guess. What a file leaves open comes back as a Question, and
// Import is called again with the answer. Every row comes back as an Entry.
package importer

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/taglift/taglift/tag"
)

// MaxFileSize is the most bytes that a file may have.
const MaxFileSize = 64 << 20

// The other limits of a file.
const (
	maxUnpackedSize = 256 << 20 // of a workbook
	maxRows         = 250_000   // also of the tags that types expand to
	maxColumns      = 256
	maxDepth        = 32 // of folders, types and elements
	maxTitleRows    = 100
)

// Options is what Import needs besides the file.
type Options struct {
	// Source is the source that the tags will belong to.
	Source string
	// Protocol is that source's type, if it is known. Registers are only read as
	// such for "modbus", and node IDs for "opcua".
	Protocol string
	// Answers are by Question.ID. They may be given before they are asked for.
	Answers map[string]string
	// Suggest fills empty units and properties with suggestions; see mapping.Suggest.
	Suggest bool
	// Browse, if set, lists an OPC UA server, to which tags are joined by name.
	// It is only called once no question is open.
	Browse func() ([]tag.Reading, error)
}

// Result is what became of a file. If it has Questions, it has only Columns
// besides.
type Result struct {
	Questions []Question
	Columns   []Column
	Entries   []Entry // in the file's order
	// UnknownUnits can each be given a meaning, by the answer to "unit." and its text.
	UnknownUnits []string
	// OtherSources are those that a tag table also has rows for.
	OtherSources []string

	source  string
	records []*record // those that are written
}

// Column is a column of the file, and what it was read as.
type Column struct {
	Number  int      `json:"number"` // from 1
	Heading string   `json:"heading"`
	Role    string   `json:"role"`    // "" if it is not used
	Samples []string `json:"samples"` // of its first rows
}

// Roles returns what a column can be read as.
func Roles() []string { return slices.Clone(roleNames) }

// Status is what became of a row.
type Status string

// The statuses.
const (
	Taken     Status = "taken"     // it is a tag, or a part of one
	Duplicate Status = "duplicate" // an earlier row has its address
	Unmatched Status = "unmatched" // it has no address yet, and is written as a comment
	Skipped   Status = "skipped"   // it is no tag, or cannot be read
)

// Entry accounts for a row of the file.
type Entry struct {
	Line   int    `json:"line"`
	Status Status `json:"status"`
	// Name and Address are as in the table, or else as in the file.
	Name    string `json:"name"`
	Address string `json:"address"`
	// Reasons say why the row was not taken, or what to check if it was.
	Reasons []string `json:"reasons,omitempty"`
}

// job is one call of Import.
type job struct {
	Options
	questions []Question
	asked     map[string]bool
	columns   []Column
	others    []string // sources
	records   []*record
	units     map[string]error  // what unit.Lookup has said
	datatypes map[string]string // by their folded spelling
	devices   map[string]bool   // once they are needed

	own     bool // the file is a tag table already
	kepware bool // it has KEPServerEX's datatypes
	hex     bool // its addresses are hexadecimal without saying so
}

// Import reads a file, and tells its format by its content.
func Import(file io.Reader, o Options) (*Result, error) {
	if o.Source == "" || strings.HasPrefix(o.Source, "#") {
		return nil, fmt.Errorf("%q cannot be the name of a source", o.Source)
	}
	j := &job{Options: o, asked: map[string]bool{}, units: map[string]error{}, datatypes: map[string]string{}}
	if err := j.checkAnswers(); err != nil {
		return nil, err
	}
	if err := j.read(file); err != nil {
		return nil, err
	}
	if j.questions == nil {
		j.interpret()
	}
	if j.questions != nil {
		return &Result{Questions: j.questions, Columns: j.columns}, nil
	}
	if j.Browse != nil {
		nodes, err := j.Browse()
		if err != nil {
			return nil, err
		}
		j.join(nodes)
	}
	j.settleClashes()
	return j.result()
}

// interpret fills each record's columns of the tag table, and asks what is open.
func (j *job) interpret() {
	j.chooseSource()
	byName := j.Browse != nil || j.Answers["node"] != ""
	registers := !byName && j.mayBe("modbus") && j.isRegisterMap()
	if registers {
		j.joinPairs()
	}
	addressed := false
	for r := range j.pending {
		switch address := r.cell[colAddress]; {
		case j.Protocol == "modbus" && nodeID.MatchString(address):
			r.drop(Skipped, "its address is an OPC UA node's, and %s is a Modbus source", j.Source)
		case j.own && !j.mayBe("modbus") && wireAddress.MatchString(address):
			r.drop(Skipped, "its address is a register's, and %s is no Modbus source", j.Source)
		case nodeID.MatchString(address):
			j.readServed(r)
		case j.own && address != "" && (!registers || r.cell[colEquipment] != "" || wireAddress.MatchString(address)):
			j.readServed(r)
		case registers:
			j.readRegister(r)
		default:
			j.readNamed(r)
			continue
		}
		addressed = true
	}
	for r := range j.pending {
		if !addressed && !byName {
			j.ask(r, "node", "The file has no address that this gateway reads. Join it to a browse of the OPC UA server, "+
				"or say how a node ID is made from a name. With none, the rows are written as comments.",
				"ns=2;s=Channel1.Device1.{name}", "ns=3;s={quoted}", "none")
		}
		j.describe(r)
	}
}

func (j *job) mayBe(protocol string) bool { return j.Protocol == "" || j.Protocol == protocol }

// chooseSource leaves out a tag table's rows for other sources. A table for
// just one is taken whole, whatever it calls it.
func (j *job) chooseSource() {
	sources := map[string]bool{}
	for r := range j.pending {
		sources[r.cell[colSource]] = true
	}
	if delete(sources, ""); len(sources) > 1 {
		j.others = slices.DeleteFunc(slices.Sorted(maps.Keys(sources)), func(name string) bool { return name == j.Source })
	}
	for r := range j.pending {
		if source := r.cell[colSource]; len(sources) > 1 && source != j.Source {
			r.drop(Skipped, "it is for the source %q", source)
		}
	}
}

// pending yields the records that are still to become tags.
func (j *job) pending(yield func(*record) bool) {
	for _, r := range j.records {
		if r.status == "" && !yield(r) {
			return
		}
	}
}

// settleClashes leaves each address and each name to one row.
func (j *job) settleClashes() {
	addresses, names := map[[2]string]*record{}, map[string]*record{}
	for r := range j.pending {
		key := r.place()
		switch first := addresses[key]; {
		case key[0] == "":
			r.status = Unmatched
			continue
		case first != nil && r.foreign != first.foreign:
			r.drop(Unmatched, "its name leads to the same node as line %d, but it is at %q and that at %q", first.line, r.foreign, first.foreign)
			r.cell[colAddress], r.cell[colMember] = "", ""
			continue
		case first != nil:
			r.drop(Duplicate, "line %d has the same address", first.line)
			continue
		}
		addresses[key] = r
		if first := names[r.cell[colName]]; first != nil && r.cell[colName] != "" {
			for names[r.cell[colName]] != nil {
				r.cell[colName] += "~" + key[0]
			}
			r.note("line %d has the same name, so the address is added to this one", first.line)
		}
		names[r.cell[colName]] = r
	}
}

func (j *job) result() (*Result, error) {
	if len(j.records) == 0 {
		return nil, errors.New("the file has no rows")
	}
	result := &Result{Columns: j.columns, OtherSources: j.others, source: j.Source, Entries: make([]Entry, len(j.records))}
	for i, r := range j.records {
		if r.status == "" || r.status == Unmatched {
			result.records = append(result.records, r)
		}
		if r.status == "" {
			r.status = Taken
		}
		result.Entries[i] = Entry{r.line, r.status, r.name(), r.cell[colAddress], r.reasons}
	}
	for _, r := range result.records {
		if text := r.kept["x_unit"]; text != "" && j.units[text] != nil {
			result.UnknownUnits = append(result.UnknownUnits, text)
		}
	}
	slices.Sort(result.UnknownUnits)
	result.UnknownUnits = slices.Compact(result.UnknownUnits)
	return result, nil
}
