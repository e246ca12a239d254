package rdf

// The namespaces and terms that the syntaxes themselves depend on.
const (
	RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
	XSD = "http://www.w3.org/2001/XMLSchema#"

	RDFType          = RDF + "type"
	RDFLangString    = RDF + "langString"
	RDFDirLangString = RDF + "dirLangString"

	XSDString   = XSD + "string"
	XSDBoolean  = XSD + "boolean"
	XSDInteger  = XSD + "integer"
	XSDDecimal  = XSD + "decimal"
	XSDDouble   = XSD + "double"
	XSDDateTime = XSD + "dateTime"
)
