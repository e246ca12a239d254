package ddl

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kind is one of the eight types, or Any.
type Kind string

// The kinds. Any cannot be declared: it is what a column has whose type is not known.
const (
	Bigint   Kind = "bigint"
	Float    Kind = "float"
	String   Kind = "string"
	Datetime Kind = "datetime"
	Boolean  Kind = "boolean"
	Bytea    Kind = "bytea"
	Array    Kind = "array"
	Struct   Kind = "struct"
	Any      Kind = "any"
)

// Type is what a column holds.
type Type struct {
	Kind    Kind
	Element *Type    // of an array
	Fields  []Column // of a struct
}

// Column is a named part of a record, or of a struct.
type Column struct {
	Name string
	Type Type
	// Default is nil, an int64, a float64, a string or a bool.
	Default any
	At      Position
}

// Find returns the column with a name, or nil.
func Find(columns []Column, name string) *Column {
	if i := slices.IndexFunc(columns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return &columns[i]
	}
	return nil
}

// Names returns the columns' names.
func Names(columns []Column) (names []string) {
	for _, c := range columns {
		names = append(names, c.Name)
	}
	return names
}

// String writes the type as a statement would.
func (t Type) String() string {
	switch t.Kind {
	case Array:
		return "array(" + t.Element.String() + ")"
	case Struct:
		var fields []string
		for _, field := range t.Fields {
			fields = append(fields, field.String())
		}
		return "struct(" + strings.Join(fields, ", ") + ")"
	}
	return string(t.Kind)
}

// String writes the column as a statement would.
func (c Column) String() string {
	text := QuoteName(c.Name) + " " + c.Type.String()
	if c.Default != nil {
		text += " default " + c.DefaultText()
	}
	return text
}

// DefaultText writes the default as a statement would, and is "" if there is none.
func (c Column) DefaultText() string {
	switch value := c.Default.(type) {
	case nil:
		return ""
	case string:
		return strconv.Quote(value)
	}
	return fmt.Sprint(c.Default)
}

// QuoteName puts a name in backticks, if it needs them.
func QuoteName(name string) string {
	first, _ := utf8.DecodeRuneInString(name)
	if name != "" && !unicode.IsDigit(first) && strings.TrimFunc(name, inWord) == "" {
		return name
	}
	return "`" + strings.NewReplacer("`", "``", `\`, `\\`).Replace(name) + "`"
}

// SetDefault reads text as a value of the column's type.
func (c *Column) SetDefault(text string) (err error) {
	switch c.Type.Kind {
	case String:
		c.Default = text
	case Bigint:
		c.Default, err = strconv.ParseInt(text, 10, 64)
	case Float:
		var f float64
		if f, err = strconv.ParseFloat(text, 64); math.IsNaN(f) || math.IsInf(f, 0) {
			err = strconv.ErrRange
		}
		c.Default = f
	case Boolean:
		c.Default, err = parseBool(text)
	default:
		return fmt.Errorf("only a string, a boolean, a float or a bigint can have a default, and %s has the type %s", c.Name, c.Type.Kind)
	}
	if err != nil {
		return fmt.Errorf("the default of %s must be a %s, and %.40q is none", c.Name, c.Type.Kind, text)
	}
	return nil
}

func parseBool(text string) (bool, error) {
	if !strings.EqualFold(text, "true") && !strings.EqualFold(text, "false") {
		return false, strconv.ErrSyntax
	}
	return strings.EqualFold(text, "true"), nil
}

// Shape is what a source's readings are known to be before it runs.
type Shape struct {
	Columns []Column
	// Time is the path of the column that is the records' time, and so no tag.
	Time []string
	// Named says that a step with the record's name comes before each column.
	Named bool
}
