// Package formula compiles and runs the expressions of a stream definition.
package formula

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/types"
	"github.com/expr-lang/expr/vm"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/tag"
)

const (
	maxLength = 4096
	// maxWork bounds the items that one run may make, as with 1..n.
	maxWork = 100_000
	// maxText bounds the text that one run may yield.
	maxText = 64 << 10
)

// Formula is a compiled expression. It never changes.
type Formula struct {
	Text string
	// Names are the variables that it reads, in the order in which it names them.
	Names []string
	// Compared are the variables and the texts that it compares them with.
	Compared [][2]string
	program  *vm.Program
}

// Compile reads an expression. If variables is nil it may name any, also as
// tag("odd name"). Otherwise that has an example of each, or nil for any type.
func Compile(text string, variables map[string]any) (*Formula, error) {
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("an expression is required, such as temp > 200")
	}
	if len(text) > maxLength {
		return nil, fmt.Errorf("an expression has at most %d bytes", maxLength)
	}
	tree, err := parser.Parse(text)
	if err != nil {
		return nil, describe(err)
	}
	found := &finder{}
	ast.Walk(&tree.Node, quoted{})
	ast.Walk(&tree.Node, found)
	f, env := &Formula{Text: text, Names: found.names(), Compared: found.compared}, types.Map{}
	for _, name := range f.Names {
		example, known := variables[name]
		if env[name] = types.Any; example != nil {
			env[name] = types.TypeOf(example)
		}
		if name == "$env" {
			return nil, errors.New(`$env is not available; write an odd name as tag("odd name")`)
		}
		if !known && variables != nil {
			return nil, fmt.Errorf("unknown name %q%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(variables))))
		}
	}
	options := []expr.Option{expr.Env(env), expr.Patch(quoted{})}
	// These would make a replay differ from the first run.
	for _, name := range []string{"now", "keys", "values", "toPairs"} {
		options = append(options, expr.DisableBuiltin(name))
	}
	for name, function := range map[string]func(float64) float64{
		"sqrt": math.Sqrt, "exp": math.Exp, "ln": math.Log, "log10": math.Log10, "sin": math.Sin, "cos": math.Cos, "tan": math.Tan,
	} {
		if _, taken := env[name]; !taken {
			options = append(options, expr.Function(name, numeric(name, function), new(func(any) float64)))
		}
	}
	// The first pass checks the types, which the calls of the second would hide.
	if _, err = expr.Compile(text, options...); err == nil {
		f.program, err = expr.Compile(text, append(options, withoutOverflow()...)...)
	}
	if err != nil {
		return nil, describe(err)
	}
	return f, nil
}

func numeric(name string, function func(float64) float64) func(...any) (any, error) {
	return func(args ...any) (any, error) {
		v, _ := valueOf(args[0])
		if x, ok := v.Float(); ok {
			return function(x), nil
		}
		return nil, fmt.Errorf("%s needs a number", name)
	}
}

// describe puts an error on one line.
func describe(err error) error {
	if at, ok := errors.AsType[*file.Error](err); ok {
		hint := ""
		if strings.Contains(at.Message, `Operator("=")`) {
			hint = "; compare with =="
		}
		return fmt.Errorf("column %d: %s%s", at.Column+1, at.Message, hint)
	}
	return err
}

// quoted turns tag("name") into a variable.
type quoted struct{}

func (quoted) Visit(node *ast.Node) {
	if call, ok := (*node).(*ast.CallNode); ok && len(call.Arguments) == 1 {
		callee, _ := call.Callee.(*ast.IdentifierNode)
		if name, ok := call.Arguments[0].(*ast.StringNode); ok && callee != nil && callee.Value == "tag" {
			ast.Patch(node, &ast.IdentifierNode{Value: name.Value})
		}
	}
}

// finder collects the identifiers that are neither called nor declared by let.
type finder struct {
	identifiers []*ast.IdentifierNode
	declared    []string
	compared    [][2]string
}

func (f *finder) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		f.identifiers = append(f.identifiers, n)
	case *ast.CallNode:
		f.identifiers = slices.DeleteFunc(f.identifiers, func(id *ast.IdentifierNode) bool { return ast.Node(id) == n.Callee })
	case *ast.BinaryNode:
		name, _ := n.Left.(*ast.IdentifierNode)
		if text, ok := n.Right.(*ast.StringNode); ok && name != nil && (n.Operator == "==" || n.Operator == "!=") {
			f.compared = append(f.compared, [2]string{name.Value, text.Value})
		}
	case *ast.VariableDeclaratorNode:
		f.declared = append(f.declared, n.Name)
	}
}

func (f *finder) names() (names []string) {
	for _, id := range f.identifiers {
		if !slices.Contains(names, id.Value) && !slices.Contains(f.declared, id.Value) {
			names = append(names, id.Value)
		}
	}
	return names
}

// Machine runs formulas, one at a time.
type Machine struct {
	vm        vm.VM
	variables map[string]any
}

// NewMachine returns a machine with no variable set.
func NewMachine() *Machine {
	return &Machine{vm: vm.VM{MemoryBudget: maxWork}, variables: map[string]any{}}
}

// Set gives a variable its value.
func (m *Machine) Set(name string, v tag.Value) {
	var x any
	switch v.Kind() {
	case tag.KindBool:
		x = v.Bool()
	case tag.KindInt, tag.KindUint, tag.KindFloat64:
		if x, _ = v.Float(); v.Kind() == tag.KindInt && int64(int(v.Int())) == v.Int() {
			x = int(v.Int())
		}
	case tag.KindFloat32: // By its digits, so that a reading of 0.1 equals 0.1.
		wide, _ := v.Float()
		x, _ = strconv.ParseFloat(strconv.FormatFloat(wide, 'g', -1, 32), 64)
	case tag.KindString, tag.KindBytes:
		x = v.Text()
	case tag.KindTime:
		x = v.Time()
	}
	m.variables[name] = x
}

// Run returns a formula's value, which is none for nil.
func (m *Machine) Run(f *Formula) (tag.Value, error) {
	result, err := m.vm.Run(f.program, m.variables)
	if err != nil {
		return tag.Value{}, fmt.Errorf("%s: %w", f.Text, describe(err))
	}
	v, ok := valueOf(result)
	if !ok {
		return v, fmt.Errorf("%s: the result is not a finite number, a Boolean, a time, or text of at most 64 KiB", f.Text)
	}
	return v, nil
}

// Holds runs a condition. A number holds unless it is 0, as in a PLC.
func (m *Machine) Holds(f *Formula) (bool, error) {
	v, err := m.Run(f)
	if x, isNumber := v.Float(); isNumber {
		return x != 0, nil
	}
	if err == nil && v.Kind() != tag.KindBool && v.Kind() != tag.KindNone {
		err = fmt.Errorf("%s: the result is neither true nor false", f.Text)
	}
	return err == nil && v.Bool(), err
}

func valueOf(x any) (tag.Value, bool) {
	switch x := x.(type) {
	case nil:
		return tag.Value{}, true
	case bool:
		return tag.Bool(x), true
	case int:
		return tag.Int(int64(x)), true
	case int64:
		return tag.Int(x), true
	case float64:
		if !math.IsNaN(x) && !math.IsInf(x, 0) {
			return tag.Float64(x), true
		}
	case string:
		if len(x) <= maxText {
			return tag.String(x), true
		}
	case time.Time:
		return tag.Time(x), true
	case time.Duration:
		return tag.Float64(x.Seconds()), true
	}
	return tag.Value{}, false
}
