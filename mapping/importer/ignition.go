package importer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// ignitionTag is a folder, a type, an instance of one, or an atomic tag.
type ignitionTag struct {
	line       int
	properties map[string]string // parameters are in braces
	tags       []*ignitionTag
}

// ignitionProperties are those that are read.
var ignitionProperties = strings.Fields(`name tagType typeId dataType opcItemPath opcServer valueSource enabled
	documentation tooltip engUnit scaleMode rawLow rawHigh scaledLow scaledHigh`)

var ignitionTypes = map[string]string{
	"Int1": "int8", "Int2": "int16", "Int4": "int32", "Int8": "int64", "Float4": "float32", "Float8": "float64",
}

// ignitionReader reads a tag export.
type ignitionReader struct {
	*job
	decoder *json.Decoder
	lines   lineCounter
	types   map[string]*ignitionTag // by path, without _types_
	visited int
}

func (j *job) readIgnition(text string) error {
	ir := &ignitionReader{job: j, decoder: json.NewDecoder(strings.NewReader(text)), lines: lineCounter{text: text}, types: map[string]*ignitionTag{}}
	ir.decoder.UseNumber()
	roots, err := ir.parse(0)
	if _, rest := ir.decoder.Token(); err == nil && !errors.Is(rest, io.EOF) {
		err = errors.New("there is more after the end of the JSON")
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return fmt.Errorf("line %d: %w", ir.lines.line(ir.decoder.InputOffset()), err)
	}
	for _, root := range roots {
		ir.collectTypes(root, "")
	}
	for _, root := range roots {
		if err := ir.expand([]*ignitionTag{root}, "", nil, 0); err != nil {
			return err
		}
	}
	if len(j.records) == 0 {
		return errors.New("this JSON has no tags of Ignition")
	}
	slices.SortStableFunc(j.records, func(a, b *record) int { return a.line - b.line })
	return nil
}

// parse reads a tag or an array of tags. It goes by tokens, to know their lines.
func (ir *ignitionReader) parse(depth int) (tags []*ignitionTag, err error) {
	d := ir.decoder
	open, err := d.Token()
	switch {
	case err != nil || open == nil:
		return nil, err
	case depth > 2*maxDepth: // A level is an object and an array.
		return nil, errTooDeep
	case open == json.Delim('['):
		for d.More() {
			more, err := ir.parse(depth + 1)
			if err != nil {
				return nil, err
			}
			tags = append(tags, more...)
		}
	case open == json.Delim('{'):
		if ir.visited++; ir.visited > 2*maxRows {
			return nil, errTooManyRows
		}
		tags = []*ignitionTag{{line: ir.lines.line(d.InputOffset()), properties: map[string]string{}}}
		for d.More() {
			if err := ir.parseMember(tags[0], depth); err != nil {
				return nil, err
			}
		}
	default:
		return nil, fmt.Errorf("found %.40q where a tag should be", fmt.Sprint(open))
	}
	_, err = d.Token()
	return tags, err
}

func (ir *ignitionReader) parseMember(t *ignitionTag, depth int) error {
	token, err := ir.decoder.Token()
	if err != nil {
		return err
	}
	key, _ := token.(string)
	if key == "tags" {
		t.tags, err = ir.parse(depth + 1)
		return err
	}
	var v any
	err = ir.decoder.Decode(&v)
	if parameters, ok := v.(map[string]any); ok && key == "parameters" {
		for name, parameter := range parameters {
			if text := ignitionText(parameter); text != "" {
				t.properties["{"+name+"}"] = text
			}
		}
	} else if slices.Contains(ignitionProperties, key) {
		t.properties[key] = ignitionText(v)
	}
	return err
}

// ignitionText returns a plain value, a parameter's value, or a binding's text.
func ignitionText(v any) string {
	switch v := v.(type) {
	case nil, []any:
		return ""
	case map[string]any:
		return cmp.Or(ignitionText(v["binding"]), ignitionText(v["value"]))
	}
	return fmt.Sprint(v)
}

// typePrefix is what may stand before a type's path.
var typePrefix = regexp.MustCompile(`^(\[.*\])?(.*_types_/)?`)

func (ir *ignitionReader) collectTypes(t *ignitionTag, folder string) {
	name := path.Join(folder, t.properties["name"])
	if t.properties["tagType"] == "UdtType" {
		ir.types[typePrefix.ReplaceAllString(name, "")] = t
		r := ir.add(t.line)
		r.cell[colName] = name
		r.drop(Skipped, "it is a type; its members are read through its instances")
		return
	}
	for _, child := range t.tags {
		ir.collectTypes(child, name)
	}
}

// inherit adds to a tag's definitions those of its type and that type's parents.
// It returns the name of one that the file lacks.
func (ir *ignitionReader) inherit(layers []*ignitionTag) (all []*ignitionTag, missing string, err error) {
	var id string
	for _, layer := range layers {
		id = cmp.Or(id, layer.properties["typeId"])
	}
	for n := 0; id != ""; n++ {
		t := ir.types[typePrefix.ReplaceAllString(id, "")]
		if t == nil {
			return layers, id, nil
		} else if n > maxDepth {
			return nil, "", fmt.Errorf("line %d: the type %q inherits from itself, or from more than %d others", t.line, id, maxDepth)
		}
		layers, id = append(layers, t), t.properties["typeId"]
	}
	return layers, "", nil
}

// lacksType is set among the parameters below an instance of an unknown type.
const lacksType = "lacks type"

// expand makes the records at and below a tag. layers are its definitions, of
// which an earlier one overrides a later.
func (ir *ignitionReader) expand(layers []*ignitionTag, folder string, outer map[string]string, depth int) error {
	line := layers[0].line
	if depth > maxDepth {
		return fmt.Errorf("line %d: %w; does a type contain itself?", line, errTooDeep)
	} else if ir.visited++; len(ir.records) > maxRows || ir.visited > 4*maxRows {
		return errTooManyRows
	} else if layers[0].properties["tagType"] == "UdtType" {
		return nil
	}
	layers, missing, err := ir.inherit(layers)
	if err != nil {
		return err
	}
	own, parameters := map[string]string{}, map[string]string{}
	for _, layer := range slices.Backward(layers) {
		maps.Copy(own, layer.properties)
	}
	maps.Copy(parameters, outer)
	for key, text := range own {
		if own[key] = bind(text, outer, own["name"]); strings.HasPrefix(key, "{") {
			parameters[key] = own[key]
		}
	}
	name := path.Join(folder, own["name"])
	if own["typeId"] != "" {
		parameters["{InstanceName}"], parameters["{PathToParentFolder}"] = own["name"], folder
	}
	if missing != "" {
		parameters[lacksType] = missing
		r := ir.add(line)
		r.cell[colName] = name
		r.drop(Skipped, "its type %q is not in the file, so only the members that it lists are read; export _types_ too", missing)
	}
	if own["tagType"] == "AtomicTag" {
		// An export leaves out the default, which says nothing of a device's node.
		if own["dataType"]+own["opcItemPath"]+parameters[lacksType] == "" {
			own["dataType"] = "Int4"
		}
		fillFromIgnition(ir.add(line), name, own)
		return nil
	}
	var order []string
	members := map[string][]*ignitionTag{}
	for _, layer := range layers {
		for _, child := range layer.tags {
			member := child.properties["name"]
			if members[member] == nil {
				order = append(order, member)
			}
			members[member] = append(members[member], child)
		}
	}
	for _, member := range order {
		if err := ir.expand(members[member], name, parameters, depth+1); err != nil {
			return err
		}
	}
	return nil
}

var parameter = regexp.MustCompile(`\{[^{}]+\}`)

// maxBound keeps parameters that repeat each other from growing without end.
const maxBound = 4096

// bind fills in the parameters that are known, while the text stays short.
func bind(text string, parameters map[string]string, tagName string) string {
	if !strings.Contains(text, "{") {
		return text
	}
	size := len(text)
	return parameter.ReplaceAllStringFunc(text, func(key string) string {
		bound := cmp.Or(parameters[key], key)
		if key == "{TagName}" {
			bound = tagName
		}
		if size = min(size+len(bound), maxBound); size == maxBound {
			return key
		}
		return bound
	})
}

func fillFromIgnition(r *record, name string, p map[string]string) {
	r.cell[colName], r.cell[colLabel], r.cell[colUnit] = name, cmp.Or(p["documentation"], p["tooltip"]), p["engUnit"]
	r.cell[colDatatype] = cmp.Or(ignitionTypes[p["dataType"]], p["dataType"])
	if p["enabled"] == "false" {
		r.drop(Skipped, "it is disabled")
	}
	if item := p["opcItemPath"]; parameter.MatchString(item) {
		r.keep("x_address", item)
		r.note("its item path has a parameter that cannot be filled in")
	} else if source := p["valueSource"]; source == "" || source == "opc" {
		r.cell[colAddress] = item
		r.keep("x_server", p["opcServer"])
	}
	if mode := p["scaleMode"]; mode != "" && mode != "Off" {
		r.cell[colScaling] = mode
		r.cell[colRawLow], r.cell[colRawHigh] = cmp.Or(p["rawLow"], "0"), cmp.Or(p["rawHigh"], "100")
		r.cell[colScaledLow], r.cell[colScaledHigh] = cmp.Or(p["scaledLow"], "0"), cmp.Or(p["scaledHigh"], "100")
	}
}
