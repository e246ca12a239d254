package payload

import (
	"fmt"
	"strings"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

// The cache of addresses starts afresh at about this size, which 100,000
// ordinary ones stay below.
const (
	maxCacheBytes = 24 << 20
	entryBytes    = 80
)

// addresses remembers the addresses seen, so that a reading needs no new string.
type addresses struct {
	table    map[string]string // datatypes, by address
	describe func(string, *tag.Meta) southbound.Tag
	cache    map[string]*knownAddress
	last     *knownAddress // that was found
	bytes    int
}

type knownAddress struct {
	address string
	isText  bool // its datatype is string; other conversions are the mapping's
	// next is the one that followed it last time. Devices repeat their order, so
	// that usually spares the hashing.
	next *knownAddress
}

func newAddresses(s southbound.Setup) addresses {
	a := addresses{table: map[string]string{}, describe: s.Describe, cache: map[string]*knownAddress{}}
	for _, t := range s.Tags {
		if t.Datatype != "" {
			a.table[t.Address] = t.Datatype
		}
	}
	return a
}

func (a *addresses) find(path []byte) *knownAddress {
	last := a.last
	if last != nil && last.next != nil && last.next.address == string(path) {
		a.last = last.next
	} else if a.last = a.lookUp(path); last != nil {
		last.next = a.last
	}
	return a.last
}

func (a *addresses) lookUp(path []byte) *knownAddress {
	known, ok := a.cache[string(path)]
	if ok {
		return known
	}
	if a.bytes += len(path) + entryBytes; a.bytes > maxCacheBytes {
		clear(a.cache)
		a.bytes = len(path) + entryBytes
	}
	address := string(path)
	datatype, ok := a.table[address]
	if !ok && a.describe != nil {
		datatype = a.describe(address, nil).Datatype
	}
	known = &knownAddress{address: address, isText: datatype == "string"}
	a.cache[address] = known
	return known
}

// pointer is the steps of a JSON Pointer (RFC 6901).
type pointer []string

func parsePointer(text string) (pointer, error) {
	if text == "" {
		return pointer{}, nil
	}
	if text[0] != '/' {
		return nil, fmt.Errorf("%q is not a JSON Pointer, which starts with /, as in /pos/x", text)
	}
	if strings.Count(text, "~") != strings.Count(text, "~0")+strings.Count(text, "~1") {
		return nil, fmt.Errorf("%q is not a JSON Pointer: write ~ as ~0, and a / within a name as ~1", text)
	}
	p := strings.Split(text[1:], "/")
	for i, step := range p {
		p[i] = strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")
	}
	return p, nil
}

// optionalPointer returns nil for an option that is empty or wrong.
func optionalPointer(text, key string, options southbound.Options) pointer {
	if text == "" {
		return nil
	}
	p, err := parsePointer(text)
	if err != nil {
		options.Errorf(key, "%v", err)
	}
	return p
}

func (p pointer) String() string {
	var b []byte
	for _, step := range p {
		b = appendStep(b, []byte(step))
	}
	return string(b)
}

func appendStep(path, name []byte) []byte {
	path = append(path, '/')
	for _, c := range name {
		switch c {
		case '~':
			path = append(path, "~0"...)
		case '/':
			path = append(path, "~1"...)
		default:
			path = append(path, c)
		}
	}
	return path
}
