package formula

import (
	"math"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm/runtime"
)

// withoutOverflow has +, - and * give a float where integers would wrap around.
func withoutOverflow() []expr.Option {
	options := []expr.Option{expr.Patch(checked{})}
	for name, operate := range map[string]func(a, b any) any{"+": runtime.Add, "-": runtime.Subtract, "*": runtime.Multiply} {
		options = append(options, expr.Function(name, func(args ...any) (any, error) {
			result := operate(args[0], args[1])
			if n, isInt := result.(int); isInt {
				// Wrapping is off by a multiple of 2 × MaxInt, and rounding by far less.
				if wide := operate(runtime.ToFloat64(args[0]), runtime.ToFloat64(args[1])).(float64); math.Abs(wide-float64(n)) > math.MaxInt/2 {
					return wide, nil
				}
			}
			return result, nil
		}))
	}
	return options
}

// checked turns those operators into calls.
type checked struct{}

func (checked) Visit(node *ast.Node) {
	if n, ok := (*node).(*ast.BinaryNode); ok && (n.Operator == "+" || n.Operator == "-" || n.Operator == "*") {
		ast.Patch(node, &ast.CallNode{Callee: &ast.IdentifierNode{Value: n.Operator}, Arguments: []ast.Node{n.Left, n.Right}})
	}
}
