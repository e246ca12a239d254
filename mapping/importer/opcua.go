package importer

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/taglift/taglift/tag"
)

var nodeID = regexp.MustCompile(`^(?:(?:ns=\d+|nsu=[^;]+);)?(?:i=\d+$|s=(.+)|[gb]=.)`)

// readServed completes a record whose address is already one of the gateway's.
func (j *job) readServed(r *record) {
	if hasScaling(r) {
		r.cell[colDatatype] = "" // It is that of the scaled value.
	}
	j.readScale(r)
	j.readServedType(r)
}

// readServedType never asks, since the server says what type a value has.
func (j *job) readServedType(r *record) {
	text := r.cell[colDatatype]
	if !j.own {
		r.cell[colLength], r.cell[colByteOrder] = "", ""
	}
	switch datatype := j.datatype(fold(text)); {
	case text == "":
	case datatype == skipAnswer:
		r.drop(Skipped, "the type %q is left out", text)
	case datatype != "" && datatype != "int" && datatype != "uint" && !strings.Contains(text, "["):
		r.cell[colDatatype] = datatype
	case j.own:
		j.ask(r, "type."+fold(text), fmt.Sprintf("What is the type %q?", text), "int16", "uint16", "int32", "uint32", skipAnswer)
	default:
		r.keep("x_datatype", text)
		r.cell[colDatatype] = ""
	}
}

// readNamed completes a record that is read by its name, from an OPC UA server.
func (j *job) readNamed(r *record) {
	r.plcName, r.foreign, r.cell[colAddress] = oneLine(r.name()), r.cell[colAddress], ""
	r.keep("x_address", r.foreign)
	if r.plcName == "" {
		r.drop(Skipped, "it has no name, and no address that this gateway reads")
		return
	}
	if device := r.cell[colDevice]; j.Answers["device."+device] == skipAnswer {
		r.drop(Skipped, "the device %q is left out", device)
	} else if device != "" {
		r.plcName = device + "." + r.plcName
	}
	if hasScaling(r) {
		r.note("its scaling is left to the server")
		r.cell[colScaling], r.cell[colDatatype], r.badNumber = "", "", ""
	}
	j.readServed(r)
	switch pattern := j.Answers["node"]; {
	case j.Browse != nil:
	case pattern == "" || pattern == "none":
		r.note("it has no address that this gateway reads")
	default:
		r.cell[colAddress] = strings.ReplaceAll(strings.ReplaceAll(pattern, "{quoted}", quoted(r.plcName)), "{name}", r.plcName)
	}
}

// quoted writes a name as Siemens does: Motor.Step[2] is "Motor"."Step"[2].
func quoted(name string) string {
	if strings.Contains(name, `"`) {
		return name
	}
	parts := strings.Split(name, ".")
	for i, part := range parts {
		at := strings.IndexByte(part+"[", '[')
		parts[i] = `"` + part[:at] + `"` + part[at:]
	}
	return strings.Join(parts, ".")
}

// levels splits a name however its maker joins it, and ignores case.
func levels(name string) []string {
	name = strings.ReplaceAll(strings.ToLower(name), "program:", "")
	return strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(`./[]"\`, r) })
}

// nodeIndex finds nodes by their whole path or identifier, and by its endings.
type nodeIndex struct{ whole, ending map[string][]*tag.Reading }

func (x nodeIndex) add(node *tag.Reading, name string) {
	parts := levels(name + "/" + node.Member)
	for i := range parts {
		index, key := x.ending, strings.Join(parts[i:], "/")
		if i == 0 {
			index = x.whole
		}
		if known := index[key]; len(known) == 0 || known[len(known)-1] != node {
			index[key] = append(known, node)
		}
	}
}

// join gives each named record the one node that has its name.
func (j *job) join(nodes []tag.Reading) {
	x := nodeIndex{map[string][]*tag.Reading{}, map[string][]*tag.Reading{}}
	for i := range nodes {
		node := &nodes[i]
		if node.Meta != nil && node.Meta.Name != "" {
			x.add(node, node.Meta.Name)
		}
		if m := nodeID.FindStringSubmatch(node.Address); m != nil && m[1] != "" {
			x.add(node, m[1])
		}
	}
	for r := range j.pending {
		if r.plcName == "" {
			continue
		}
		key := strings.Join(levels(r.plcName), "/")
		found := x.whole[key]
		if found == nil {
			found = x.ending[key]
		}
		switch len(found) {
		case 0:
			r.drop(Unmatched, "the server has no variable of that name")
		case 1:
			r.cell[colAddress], r.cell[colMember] = found[0].Address, found[0].Member
		default:
			var some []string
			for _, node := range found[:min(len(found), 3)] {
				some = append(some, node.Address)
			}
			r.drop(Unmatched, "the server has %d variables of that name, such as %s; browse only the right folder", len(found), strings.Join(some, ", "))
		}
	}
}
