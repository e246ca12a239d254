package mapping

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/taglift/taglift/tag"
)

// wantedName returns the name that a tag's cells or its device give it.
func wantedName(id *identity, cs cells) string {
	if name := cs.text(colName); name != "" {
		return name
	}
	return madeName(id.source, cmp.Or(id.deviceName, id.address), id.member)
}

// madeName is the name of a tag that nobody named.
func madeName(source, address, member string) string {
	if topic, rest, ok := strings.Cut(address, "#"); ok {
		address = topic + "/" + strings.TrimPrefix(rest, "/")
	}
	if member != "" {
		address += "/" + member
	}
	return source + "/" + address
}

// reservedBy returns the derived stream to which a name belongs.
func (m *Mapping) reservedBy(name string) (string, bool) {
	first, _, ok := strings.Cut(name, "/")
	return first, ok && slices.Contains(m.streams, first)
}

// Names remembers which tag holds each name that is not in the table, so that a
// rule which gives two tags one name never credits one's values to the other,
// whichever of them is heard first after a restart.
type Names struct {
	mu     sync.Mutex
	claims map[string][]byte
	save   func(name string, claim []byte)
}

// NewNames takes the claims that save was given in earlier runs.
func NewNames(claims map[string][]byte, save func(name string, claim []byte)) *Names {
	if claims == nil {
		claims = map[string][]byte{}
	}
	return &Names{claims: claims, save: save}
}

// assign returns a tag's name. With an error, it is not the one that was wanted.
func (n *Names) assign(m *Mapping, id *identity, cs cells) (string, error) {
	if r := m.byAddress[address{id.source, id.address, id.member}]; r != nil {
		return r.name, nil
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	wanted := wantedName(id, cs)
	holder := n.claim(m, id, wanted)
	if holder == "" {
		return wanted, nil
	}
	// The hash keeps this name from being one that another tag wants.
	hash := fnv.New32a()
	fmt.Fprintf(hash, "%q %q", id.address, id.member)
	name := fmt.Sprintf("%s~%08x", madeName(id.source, id.address, id.member), hash.Sum32())
	return name, fmt.Errorf("the name %q belongs to %s, so this tag is %q; change the rule, or give the tag a row in the table", wanted, holder, name)
}

// claim takes a name, or says who holds it.
func (n *Names) claim(m *Mapping, id *identity, name string) (holder string) {
	if r := m.byName[name]; r != nil {
		return fmt.Sprintf("line %d of the table", r.line)
	}
	if stream, ok := m.reservedBy(name); ok {
		return "the stream " + stream
	}
	if other, ok := parseClaim(n.claims[name]); ok {
		key := address{other.source, other.address, other.member}
		if key == (address{id.source, id.address, id.member}) {
			return ""
		}
		// A claim lapses when the mapping no longer gives its holder that name.
		if m.byAddress[key] == nil && slices.Contains(m.sources, other.source) && wantedName(&other, m.cellsOf(&other)) == name {
			return strings.TrimSpace(other.source + " " + other.address + " " + other.member)
		}
	}
	n.claims[name] = id.claim()
	n.save(name, n.claims[name])
	return ""
}

// claim is the identity as quoted strings, which keep bytes that are not UTF-8.
func (id *identity) claim() []byte {
	data := fmt.Appendf(nil, "%q%q%q%q", id.source, id.address, id.member, id.deviceName)
	for _, p := range id.properties {
		data = fmt.Appendf(data, "%q%q", p.Name, p.Value)
	}
	return data
}

func parseClaim(data []byte) (id identity, ok bool) {
	var fields []string
	for rest := string(data); rest != ""; {
		quoted, err := strconv.QuotedPrefix(rest)
		if err != nil {
			return id, false
		}
		field, _ := strconv.Unquote(quoted) // QuotedPrefix has checked it.
		fields, rest = append(fields, field), rest[len(quoted):]
	}
	if len(fields) < 4 {
		return id, false
	}
	id = identity{source: fields[0], address: fields[1], member: fields[2], deviceName: fields[3]}
	for rest := fields[4:]; len(rest) >= 2; rest = rest[2:] {
		id.properties = append(id.properties, tag.Property{Name: rest[0], Value: rest[1]})
	}
	return id, true
}
