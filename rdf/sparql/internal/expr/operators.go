package expr

import "github.com/taglift/taglift/rdf/internal/xsd"

// Binary returns an arithmetic operation or a comparison.
func Binary(op string, left, right *Expr) *Expr {
	less, same, greater := op[0] == '<', op[len(op)-1] == '=', op[0] == '>'
	equality, name := op == "=" || op == "!=", `"`+op+`"`
	return over([]*Expr{left, right}, func(env *Env) (result xsd.Value) {
		a, b := left.Eval(env), right.Eval(env)
		env.Meter.Step(a.Cost() + b.Cost())
		switch {
		case equality:
			if equal, ok := xsd.Equal(&a, &b); ok {
				return xsd.Bool(equal == (op == "="))
			}
		case less || greater:
			if r := xsd.Compare(&a, &b); r != xsd.Incomparable {
				return xsd.Bool(less && r == xsd.Less || same && r == xsd.Same || greater && r == xsd.Greater)
			}
		default:
			result = xsd.Compute(op[0], &a, &b)
		}
		if result.Kind == xsd.None {
			env.blame(name, a, b)
		}
		return result
	})
}

// Unary returns one of ! + - applied to x.
func Unary(op string, x *Expr) *Expr {
	return strict(`"`+op+`"`, []*Expr{x}, func(_ *Env, args []xsd.Value) xsd.Value {
		switch v := &args[0]; {
		case op == "-":
			return v.Negate()
		case op == "+" && v.IsNumber():
			return *v
		case op == "!":
			if truth, ok := v.Truth(); ok {
				return xsd.Bool(!truth)
			}
		}
		return xsd.Value{}
	})
}

// Logical joins operands with "||" or "&&". One that decides the result
// outweighs an error in another.
func Logical(op string, operands []*Expr) *Expr {
	decisive, name := op == "||", `"`+op+`"`
	x := over(operands, func(env *Env) xsd.Value {
		result := xsd.Bool(!decisive)
		env.Meter.Step(len(operands))
		for _, operand := range operands {
			v := operand.Eval(env)
			if truth, ok := v.Truth(); !ok {
				env.blame(name, v)
				result = xsd.Value{}
			} else if truth == decisive {
				return xsd.Bool(decisive)
			}
		}
		return result
	})
	if !decisive {
		x.conjuncts = operands
	}
	return x
}

// In returns x IN (list), or NOT IN if want is false.
func In(x *Expr, list []*Expr, want bool) *Expr {
	return over(append([]*Expr{x}, list...), func(env *Env) xsd.Value {
		a, result := x.Eval(env), xsd.Bool(!want)
		for _, member := range list {
			b := member.Eval(env)
			env.Meter.Step(b.Cost())
			if equal, ok := xsd.Equal(&a, &b); !ok {
				env.blame("IN", a, b)
				result = xsd.Value{}
			} else if equal {
				return xsd.Bool(want)
			}
		}
		return result
	})
}

func conditional(args []*Expr) *Expr {
	return over(args, func(env *Env) xsd.Value {
		env.Meter.Step(1)
		condition := args[0].Eval(env)
		switch truth, ok := condition.Truth(); {
		case !ok:
			env.blame("IF", condition)
			return xsd.Value{}
		case truth:
			return args[1].Eval(env)
		}
		return args[2].Eval(env)
	})
}

func coalesce(args []*Expr) *Expr {
	return over(args, func(env *Env) xsd.Value {
		env.Meter.Step(len(args))
		for _, arg := range args {
			if v := arg.Eval(env); v.Kind != xsd.None {
				return v
			}
		}
		return xsd.Value{}
	})
}
