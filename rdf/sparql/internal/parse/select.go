package parse

import (
	"math"
	"slices"
	"strconv"

	"github.com/taglift/taglift/rdf/internal/lex"
	"github.com/taglift/taglift/rdf/sparql/internal/algebra"
	"github.com/taglift/taglift/rdf/sparql/internal/expr"
)

// projection is a SELECT clause.
type projection struct {
	all        bool
	star       lex.Token // if all comes from SELECT *
	distinct   bool
	columns    []column
	aggregates []algebra.Aggregate
}

// column is a variable of a SELECT clause. Its Expr is nil without AS.
type column struct {
	algebra.Binding
	at lex.Token
}

// selectQuery parses what follows SELECT.
func (p *parser) selectQuery(outermost bool) *algebra.Select {
	// REDUCED may drop any copies, and dropping all is the one predictable way.
	s := &projection{distinct: p.Accept("DISTINCT") || p.Accept("REDUCED")}
	if p.at("*") {
		s.all, s.star = true, p.Take()
	}
	outer := p.aggregates
	p.aggregates = &s.aggregates
	for !s.all && (p.atKind(lex.Variable) || p.at("(")) {
		p.count()
		c := column{at: p.Peek()}
		if p.at("(") {
			c.Binding, _ = p.binding()
		} else {
			c.Variable = p.variable()
		}
		s.columns = append(s.columns, c)
	}
	if p.aggregates = outer; !s.all && s.columns == nil {
		p.Expected(`a variable, "(" or "*"`)
	}
	if outermost {
		p.dataset()
	}
	return p.modifiers(s, p.where())
}

// binding parses ( expression AS ?variable ), and returns the variable's token too.
func (p *parser) binding() (b algebra.Binding, at lex.Token) {
	defer p.open("(", ")", lex.Expression)()
	b.Expr = p.expression()
	p.expect("AS")
	at = p.Peek()
	b.Variable = p.variable()
	return b, at
}

// modifiers parses all that follows a WHERE clause, and puts the query together.
func (p *parser) modifiers(s *projection, pattern *algebra.Pattern) *algebra.Select {
	result := &algebra.Select{Distinct: s.distinct}
	keys := p.groupBy(pattern.Possible)
	outer := p.aggregates
	p.aggregates = &s.aggregates
	var having []*expr.Expr
	for more := p.Accept("HAVING"); more; more = p.atConstraint() {
		having = append(having, p.constraint())
	}
	result.Order = p.orderBy()
	p.aggregates = outer
	result.Offset, result.Limit = p.slice()

	inScope := pattern.Possible
	grouped := keys != nil || s.aggregates != nil
	if grouped {
		if s.star.Is("*") {
			p.Report(s.star, "a query that groups or aggregates cannot SELECT *")
		}
		for i, key := range keys {
			// An aggregate may read a key that AS has named.
			if p.q.Names[key.Variable] != "" && (!key.Expr.IsVariable || key.Expr.Reads[0] != key.Variable) {
				pattern = p.q.NewExtend(pattern, key)
				keys[i].Expr = expr.Variable(key.Variable, p.q.Names[key.Variable])
			}
		}
		pattern = algebra.NewGroup(&algebra.Group{Inner: pattern, Keys: keys, Aggregates: s.aggregates, Visible: p.visible(inScope)})
		inScope = pattern.Possible
	}
	pattern = p.q.NewFilter(pattern, having)
	if p.Accept("VALUES") {
		pattern = algebra.NewJoin(pattern, p.values())
	}
	for _, c := range s.columns {
		p.checkColumn(c, pattern.Possible.With(inScope), grouped)
		if c.Expr != nil {
			pattern = p.q.NewExtend(pattern, c.Binding)
		}
		if !slices.Contains(result.Columns, c.Variable) {
			result.Columns = append(result.Columns, c.Variable)
		} else if c.Expr != nil {
			p.Report(c.at, "?%s is selected twice", p.q.Names[c.Variable])
		}
	}
	if result.Pattern = pattern; s.all {
		result.Columns = p.visible(pattern.Possible)
	}
	return result
}

func (p *parser) checkColumn(c column, inScope algebra.Set, grouped bool) {
	reads := []int{c.Variable}
	if c.Expr != nil {
		if reads = c.Expr.Reads; inScope.Has(c.Variable) {
			p.Report(c.at, "?%s is already bound, so AS cannot bind it", p.q.Names[c.Variable])
		}
	}
	for _, v := range reads {
		if grouped && !inScope.Has(v) {
			p.Report(c.at, "?%s must be in GROUP BY, or inside an aggregate such as SAMPLE", p.q.Names[v])
		}
	}
}

func (p *parser) groupBy(inScope algebra.Set) (keys []algebra.Binding) {
	if !p.Accept("GROUP") {
		return nil
	}
	p.expect("BY")
	for keys == nil || p.atKind(lex.Variable) || p.atConstraint() {
		key := algebra.Binding{Variable: -1}
		if p.at("(") {
			end := p.open("(", ")", lex.Expression)
			if key.Expr = p.expression(); p.Accept("AS") {
				at := p.Peek()
				if key.Variable = p.variable(); inScope.Has(key.Variable) {
					p.Report(at, "?%s is already bound, so AS cannot bind it", at.Text)
				}
			}
			end()
		} else {
			key.Expr = p.condition()
		}
		switch {
		case key.Variable >= 0:
		case key.Expr.IsVariable:
			key.Variable = key.Expr.Reads[0]
		default:
			key.Variable = p.fresh()
		}
		keys = append(keys, key)
	}
	return keys
}

// condition parses a variable, a call, or an expression in brackets.
func (p *parser) condition() *expr.Expr {
	if p.atKind(lex.Variable) {
		return p.primary()
	}
	return p.constraint()
}

func (p *parser) orderBy() (order []algebra.Order) {
	if !p.Accept("ORDER") {
		return nil
	}
	p.expect("BY")
	for order == nil || p.at("ASC") || p.at("DESC") || p.atKind(lex.Variable) || p.atConstraint() {
		if descending := p.Accept("DESC"); descending || p.Accept("ASC") {
			order = append(order, algebra.Order{Expr: p.bracketed(), Descending: descending})
		} else {
			order = append(order, algebra.Order{Expr: p.condition()})
		}
	}
	return order
}

func (p *parser) slice() (offset, limit int64) {
	offset, limit = -1, -1
	for {
		switch {
		case limit < 0 && p.Accept("LIMIT"):
			limit = p.natural()
		case offset < 0 && p.Accept("OFFSET"):
			offset = p.natural()
		default:
			return max(offset, 0), limit
		}
	}
}

// natural parses a count. One that could never be reached is cut down, so that
// sums of them fit.
func (p *parser) natural() int64 {
	if !p.atKind(lex.Integer) || isSigned(p.Peek()) {
		p.Expected("a whole number")
		return 0
	}
	n, _ := strconv.ParseInt(p.Take().Text, 10, 64)
	return min(n, math.MaxInt64/8)
}

func isSigned(number lex.Token) bool { return number.Text[0] == '+' || number.Text[0] == '-' }
