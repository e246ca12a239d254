package mapping

import "github.com/taglift/taglift/message"

// Aggregate returns the series of a derived stream's function over a tag.
func (m *Mapping) Aggregate(stream, function string, of message.Tag) *message.Series {
	t := of
	t.Source, t.Address, t.Member = stream, "", ""
	t.Name, t.Label = stream+"/"+of.Name+"/"+function, of.Label+" ("+stream+" "+function+")"
	t.Procedure, t.Origin = message.Namespace+function, of.Base+"sensor/"+message.EscapePath(of.Name)
	if function == "count" {
		t.Property, t.PropertyLabel, t.Unit, t.Symbol = message.Namespace+"readingCount", "", "", ""
	}
	// Only a template that names the procedure keeps an aggregate from being
	// taken for a measurement.
	template := m.templates[m.template]
	if !template.Uses("procedure") {
		template = m.templates[defaultTemplate]
	}
	return message.NewSeries(template, t)
}
