package jsonld

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/piprate/json-gold/ld"
)

// The limits on what contexts may make of a document.
const (
	maxTerms = 10_000
	// maxGrowth bounds the bytes of all prefixes times the document's values.
	maxGrowth = 1 << 30
	// maxCopies bounds the terms times the times that a context may be copied.
	maxCopies = 1 << 24
)

// expander runs JSON-LD's expansion algorithm.
type expander struct {
	options *ld.JsonLdOptions
	empty   *ld.Context
	// shared is the context that a log's line has set, or nil.
	shared       *ld.Context
	sharedWeight weight
	// recent has the last documents' own contexts, which most logs repeat.
	recent []parsed
}

type parsed struct {
	source  any
	context *ld.Context
}

const (
	maxRecent      = 8
	maxRecentTerms = 200
)

func newExpander(contexts Contexts, base string) *expander {
	options := ld.NewJsonLdOptions(base)
	options.DocumentLoader = loader{contexts}
	return &expander{options: options, empty: ld.NewContext(nil, options)}
}

// loader is all that stands in for the network.
type loader struct{ contexts Contexts }

type remoteError struct{ url string }

func (e *remoteError) Error() string {
	return fmt.Sprintf("the context %.200q is not fetched; put its content in the document", e.url)
}

func (l loader) LoadDocument(url string) (*ld.RemoteDocument, error) {
	text, known := l.contexts[url]
	if !known {
		return nil, &remoteError{url}
	}
	remote := &ld.RemoteDocument{DocumentURL: url}
	return remote, json.Unmarshal(text, &remote.Document)
}

// explain is deferred around the library, which panics at some malformed documents.
func explain(err *error) {
	if recover() != nil {
		*err = errors.New("the document is not valid JSON-LD")
	} else if remote, ok := errors.AsType[*remoteError](*err); ok {
		*err = remote
	} else if *err != nil {
		*err = fmt.Errorf("%.400s", (*err).Error())
	}
}

// setContext replaces the context of a log's later lines.
func (e *expander) setContext(source any) (err error) {
	defer explain(&err)
	e.sharedWeight = weight{}
	e.sharedWeight.add(object{"@context": source}, false)
	if err = e.sharedWeight.check(1); err == nil {
		e.shared, err = e.empty.Parse(source)
	}
	return err
}

// expand returns the top nodes of a document, which it may change.
func (e *expander) expand(document any, values int) (nodes []any, err error) {
	defer explain(&err)
	w := e.sharedWeight
	w.add(document, false)
	if err := w.check(values); err != nil {
		return nil, err
	}
	active := e.empty
	if top, _ := document.(object); e.shared != nil {
		active, document = e.shared, object{"@graph": document}
	} else if source, ok := top["@context"]; ok && !w.scoped && w.terms <= maxRecentTerms {
		if active, err = e.parse(source); err != nil {
			return nil, err
		}
		delete(top, "@context")
	}
	expanded, err := ld.NewJsonLdApi().Expand(active, "", document, e.options, false, nil)
	if top, _ := expanded.(object); len(top) == 1 && top["@graph"] != nil {
		expanded = top["@graph"]
	}
	return listOf(expanded), err
}

func (e *expander) parse(source any) (*ld.Context, error) {
	for _, p := range e.recent {
		if reflect.DeepEqual(p.source, source) {
			return p.context, nil
		}
	}
	context, err := e.empty.Parse(source)
	if err == nil {
		e.recent = append([]parsed{{source, context}}, e.recent[:min(len(e.recent), maxRecent-1)]...)
	}
	return context, err
}

// weight bounds the work of expanding, which a small document could make huge.
type weight struct {
	contexts, terms, prefixBytes int64
	// scoped says that a context may be applied or undone at every value.
	scoped bool
}

// add weighs the contexts in a value, and gives their numbers the type that the
// library expects of "@version".
func (w *weight) add(value any, inContext bool) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			w.add(item, inContext)
		}
	case object:
		for key, member := range v {
			if key == "@context" {
				w.addContexts(listOf(member))
			}
			if inContext {
				w.scoped = w.scoped || key == "@context" || key == "@propagate"
				if text, ok := member.(string); ok && (key == "@vocab" || key == "@base" || v["@prefix"] != nil || endsAsPrefix(text)) {
					w.prefixBytes += int64(len(text))
				} else if n, ok := member.(json.Number); ok {
					v[key], _ = n.Float64()
				}
			}
			w.add(member, inContext || key == "@context")
		}
	}
}

func (w *weight) addContexts(contexts []any) {
	for _, context := range contexts {
		terms, _ := context.(object)
		w.contexts, w.terms = w.contexts+1, w.terms+int64(len(terms))
	}
}

func endsAsPrefix(iri string) bool {
	return iri != "" && strings.ContainsAny(iri[len(iri)-1:], ":/?#[]@")
}

func (w *weight) check(values int) error {
	copies := w.contexts
	if w.scoped {
		copies += int64(values)
	}
	switch {
	case w.terms > maxTerms:
		return fmt.Errorf("the contexts have more terms than the limit of %d", maxTerms)
	case w.prefixBytes*(int64(values)+w.terms) > maxGrowth, w.terms*copies > maxCopies:
		return errors.New("the document's size times that of its contexts is over the limit")
	}
	return nil
}

func listOf(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}
