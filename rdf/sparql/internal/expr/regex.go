package expr

import (
	"strings"

	"github.com/taglift/taglift/rdf/internal/xsd"
)

// maxRegexes is how many computed regular expressions an Env keeps compiled.
const maxRegexes = 16

// withRegex returns a function of a text, a regular expression, and so on up
// to n arguments, which flags may follow.
func withRegex(name string, n int, f func(*Env, *xsd.Regex, []xsd.Value) xsd.Value) Function {
	return Function{Name: name, Min: n, Max: n + 1, compile: func(args []*Expr) (_ *Expr, err error) {
		pattern, flags := args[1].constant, new(xsd.Text(""))
		if len(args) > n {
			flags = args[n].constant
		}
		var fixed *xsd.Regex
		if pattern != nil && flags != nil {
			fixed, err = xsd.CompileRegex(pattern.Lexical(), flags.Lexical())
		}
		return strict(name, args, func(env *Env, args []xsd.Value) xsd.Value {
			for i := range args {
				if args[i].Kind != xsd.String && (i > 0 || !args[i].IsText()) {
					return xsd.Value{}
				}
			}
			re := fixed
			if re == nil {
				if re = env.regex(&args[1], args[n:]); re == nil {
					return xsd.Value{}
				}
			}
			env.Meter.Step(re.Cost(args[0].Lexical()))
			return f(env, re, args)
		}), err
	}}
}

// regex compiles a computed regular expression, or returns nil.
func (env *Env) regex(pattern *xsd.Value, flags []xsd.Value) *xsd.Regex {
	key := [2]string{pattern.Lexical()}
	if len(flags) > 0 {
		key[1] = flags[0].Lexical()
	}
	re, ok := env.regexes[key]
	if !ok {
		if env.regexes == nil || len(env.regexes) == maxRegexes {
			env.regexes = map[[2]string]*xsd.Regex{}
		}
		env.Meter.Step(100 + 20*min(len(key[0]), 1<<16))
		if re, _ = xsd.CompileRegex(key[0], key[1]); re != nil {
			env.Meter.Step(10 * re.Size)
		}
		env.regexes[key] = re
	}
	return re
}

func matches(_ *Env, re *xsd.Regex, args []xsd.Value) xsd.Value {
	return xsd.Bool(re.MatchString(args[0].Lexical()))
}

func replace(env *Env, re *xsd.Regex, args []xsd.Value) xsd.Value {
	text := args[0].Lexical()
	template, ok := goTemplate(args[2].Lexical(), re)
	if !ok || re.MatchString("") {
		return xsd.Value{}
	}
	// At worst, each byte is a match, and each reference is all of its match.
	env.Meter.Need(int64(len(text)) * int64(1+len(template)))
	out := re.ReplaceAllString(text, template)
	env.Meter.Step(len(out)/16 + strings.Count(template, "$")*(len(text)/16))
	return like(&args[0], out)
}

// goTemplate rewrites XPath's replacement string for package regexp.
func goTemplate(s string, re *xsd.Regex) (string, bool) {
	if re.Quoted {
		return strings.ReplaceAll(s, "$", "$$"), true
	}
	isDigit := func(i int) bool { return i < len(s) && '0' <= s[i] && s[i] <= '9' }
	var out strings.Builder
	for i := 0; i < len(s); i++ {
		switch {
		case strings.HasPrefix(s[i:], `\\`):
			out.WriteByte('\\')
			i++
		case strings.HasPrefix(s[i:], `\$`):
			out.WriteString("$$")
			i++
		case s[i] == '$' && isDigit(i+1):
			// A second digit belongs to the number only if there is such a group.
			end := i + 2
			if isDigit(end) && s[i+1] != '0' && int(s[i+1]-'0')*10+int(s[end]-'0') <= re.NumSubexp() {
				end++
			}
			out.WriteString("${" + s[i+1:end] + "}")
			i = end - 1
		case s[i] == '$' || s[i] == '\\':
			return "", false
		default:
			out.WriteByte(s[i])
		}
	}
	return out.String(), true
}
