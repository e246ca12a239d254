package pipeline

import (
	"fmt"
	"strings"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

const prov = "http://www.w3.org/ns/prov#"

// describeGap returns the message that tells consumers of a gap.
func describeGap(site, source string, g southbound.Gap) (quads []rdf.Quad) {
	if g.From.IsZero() || g.From.After(g.To) { // The clock was set back.
		g.From = g.To
	}
	iri := fmt.Sprintf("%sgap:%s:%s:%d:%d", message.Namespace, site, source, g.From.UnixNano(), g.To.UnixNano())
	if g.Scope != "" {
		iri += ":" + message.EscapePath(g.Scope)
	}
	say := func(property string, object rdf.Term) {
		if object.Value() != "" {
			quads = append(quads, rdf.Quad{Subject: rdf.IRI(iri), Predicate: rdf.IRI(property), Object: object})
		}
	}
	instant := func(t time.Time) rdf.Term { return rdf.Literal(tag.Time(t).String(), rdf.XSDDateTime) }
	text := func(s string) rdf.Term { return rdf.String(strings.ToValidUTF8(s, "\uFFFD")) }
	say(rdf.RDFType, rdf.IRI(message.Namespace+"Gap"))
	say(message.Namespace+"site", text(site))
	say(message.Namespace+"source", text(source))
	say(message.Namespace+"address", text(g.Scope))
	say(prov+"startedAtTime", instant(g.From))
	say(prov+"endedAtTime", instant(g.To))
	say(message.Namespace+"reason", text(g.Reason))
	return quads
}
