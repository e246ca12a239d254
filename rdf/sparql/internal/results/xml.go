package results

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"

	"github.com/taglift/taglift/rdf"
)

const xmlStart = xml.Header + `<sparql xmlns="http://www.w3.org/2005/sparql-results#">` + "\n"

// WriteXML writes SPARQL Query Results XML, with a row on each line. A
// character that XML cannot hold becomes U+FFFD.
func (t Table) WriteXML(w io.Writer) error {
	if t.IsBoolean {
		_, err := fmt.Fprintf(w, "%s<head/>\n<boolean>%t</boolean>\n</sparql>\n", xmlStart, t.Boolean)
		return err
	}
	head := []byte(xmlStart + "<head>")
	for _, name := range t.Variables {
		head = append(appendEscaped(append(head, `<variable name="`...), name), `"/>`...)
	}
	return t.write(w, append(head, "</head>\n<results>\n"...), "</results>\n</sparql>\n", func(b []byte, row []rdf.Term) []byte {
		b = append(b, "<result>"...)
		for i, term := range row {
			if !term.IsZero() {
				b = append(appendEscaped(append(b, `<binding name="`...), t.Variables[i]), `">`...)
				b = append(appendXML(b, term), "</binding>"...)
			}
		}
		return append(b, "</result>\n"...)
	})
}

func appendXML(b []byte, t rdf.Term) []byte {
	b = append(append(b, '<'), kindName(t)...)
	if t.Direction() != rdf.NoDirection {
		b = append(b, ` xmlns:its="http://www.w3.org/2005/11/its" its:version="2.0"`...)
	}
	for name, value := range attributes(t) {
		b = append(appendEscaped(append(b, " "+name+`="`...), value), '"')
	}
	b = appendEscaped(append(b, '>'), t.Value())
	if t.Kind() == rdf.KindTriple {
		b = appendXML(append(b, "<subject>"...), t.Triple().Subject)
		b = appendXML(append(b, "</subject><predicate>"...), t.Triple().Predicate)
		b = append(appendXML(append(b, "</predicate><object>"...), t.Triple().Object), "</object>"...)
	}
	return append(b, "</"+kindName(t)+">"...)
}

func appendEscaped(b []byte, text string) []byte {
	buffer := bytes.NewBuffer(b)
	_ = xml.EscapeText(buffer, []byte(text)) // a Buffer never fails
	return buffer.Bytes()
}
