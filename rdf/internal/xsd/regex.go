package xsd

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
)

const (
	maxRegexBytes = 4096
	maxRegexSize  = 20_000 // instructions, with each counted repetition written out
)

// Regex is a compiled regular expression. It runs in linear time.
type Regex struct {
	*regexp.Regexp
	Quoted bool // it has the flag q
	Size   int  // in instructions
}

// Cost returns the steps of work that a search of text may take.
func (r *Regex) Cost(text string) int { return int(min(1+int64(len(text))*int64(r.Size)/16, 1<<30)) }

// CompileRegex compiles a regular expression with XPath's flags.
func CompileRegex(pattern, flags string) (*Regex, error) {
	if len(pattern) > maxRegexBytes {
		return nil, fmt.Errorf("a regular expression is longer than the limit of %d bytes", maxRegexBytes)
	}
	if strings.Trim(flags, "smixq") != "" {
		return nil, fmt.Errorf("the flags of a regular expression are s, m, i, x and q, not %.20q", flags)
	}
	r := &Regex{Quoted: strings.Contains(flags, "q")}
	source, err := regexp.QuoteMeta(pattern), error(nil)
	if !r.Quoted {
		source, err = translate(pattern, strings.Contains(flags, "x"))
	}
	for _, flag := range "smi" {
		if strings.ContainsRune(flags, flag) {
			source = "(?" + string(flag) + ")" + source
		}
	}
	if err == nil {
		err = r.compile(source)
	}
	if err != nil {
		return nil, fmt.Errorf("the regular expression %.60q cannot be used: %w", pattern, err)
	}
	return r, nil
}

func (r *Regex) compile(source string) error {
	tree, err := syntax.Parse(source, syntax.Perl)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		return errors.New(bad.Code.String())
	}
	if r.Size = regexSize(tree); r.Size > maxRegexSize {
		return errors.New("it repeats too much")
	}
	r.Regexp, err = regexp.Compile(source)
	return err
}

func regexSize(tree *syntax.Regexp) int {
	n := 1
	if tree.Op == syntax.OpLiteral {
		n = len(tree.Rune)
	}
	for _, sub := range tree.Sub {
		n += regexSize(sub)
	}
	return min(n*max(1, tree.Min, tree.Max), maxRegexSize+1)
}

// translate rewrites what XPath and Go spell differently.
func translate(pattern string, dropSpace bool) (string, error) {
	var out strings.Builder
	inClass := false
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\' && i+1 < len(pattern):
			i++
			escape, err := translateEscape(pattern[i], inClass)
			if err != nil {
				return "", err
			}
			out.WriteString(escape)
		case inClass && strings.HasPrefix(pattern[i:], "-["):
			return "", errors.New("subtracting one class from another is not supported")
		case dropSpace && !inClass && strings.IndexByte(" \t\r\n", c) >= 0:
		default:
			inClass = c == '[' || inClass && c != ']'
			out.WriteByte(c)
		}
	}
	return out.String(), nil
}

func translateEscape(c byte, inClass bool) (string, error) {
	var class string
	switch c {
	case '1', '2', '3', '4', '5', '6', '7', '8', '9':
		return "", errors.New("back-references are not supported")
	case 'd':
		return `\p{Nd}`, nil
	case 'D':
		return `\P{Nd}`, nil
	case 'w', 'W':
		class = `\pL\pM\pN_`
	case 'i', 'I':
		class = `\pL_:`
	case 'c', 'C':
		class = `\pL\pM\pN_:.\-`
	default:
		return string([]byte{'\\', c}), nil
	}
	switch negated := c < 'a'; {
	case negated && inClass:
		return string([]byte{'\\', c}), nil // Go has \W there, for ASCII
	case negated:
		return "[^" + class + "]", nil
	case inClass:
		return class, nil
	}
	return "[" + class + "]", nil
}
