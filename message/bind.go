package message

import (
	"slices"

	"github.com/taglift/taglift/rdf"
)

// Term returns what a variable of the tag stands for, or the zero Term.
func (t *Tag) Term(name string) rdf.Term {
	v := variableNamed(name, nil)
	if !v.role.ofTag() {
		return rdf.Term{}
	}
	s := Series{Tag: *t}
	if v.role == roleSensor {
		s.path = EscapePath(t.Name)
	}
	return wellFormed(s.term(v))
}

// Term returns what a variable of the reading or of its tag stands for in a
// message with the given time of receipt, or the zero Term. The IRIs of the
// observation and its nodes depend on the message's ID, and are not given.
func (r *Reading) Term(name string, received int64) rdf.Term {
	v := variableNamed(name, r.Series.template.extras)
	var bound bool
	switch v.role {
	case roleTime, roleTimestamp, roleReceived, roleQuality:
		bound = true
	case roleValue:
		bound = r.Value.Kind() != 0
	case roleStatus:
		bound = r.Status != 0
	case roleStart:
		bound = r.Span != 0
	case roleExtra:
		bound = v.extra < len(r.Extra)
	}
	if !bound {
		return r.Series.Term(name)
	}
	return wellFormed(readingTerm(v, &Message{Received: received}, r))
}

func variableNamed(name string, extras []string) variable {
	if i := slices.Index(extras, name); i >= 0 {
		return variable{name, roleExtra, i}
	}
	return variable{name: name, role: role(max(slices.Index(roleNames[:], name), 0))}
}
