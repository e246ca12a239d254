package grid

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/taglift/taglift/mapping"
)

// key says which line of the grid is meant. It outlives edits of other rows.
type key struct {
	source, address, member string
	// n is 0 for a tag. It counts up for the rows that are not the tag at their
	// address: instances of equipment types, and repeats.
	n int
}

func keyOf(t *mapping.Tag) key { return key{t.Source, t.Address, t.Member, 0} }

func (k key) tag() mapping.Tag {
	return mapping.Tag{Source: k.source, Address: k.address, Member: k.member}
}

// String returns the ID, as in meter|hr:0.
func (k key) String() string {
	id := escape(k.source) + "|" + escape(k.address)
	if k.n > 0 {
		return id + "|" + escape(k.member) + "|" + strconv.Itoa(k.n)
	} else if k.member != "" {
		return id + "|" + escape(k.member)
	}
	return id
}

func escape(part string) string {
	return strings.ReplaceAll(strings.ReplaceAll(part, "%", "%25"), "|", "%7C")
}

// parseKey gives a key that no tag has for what is not an ID.
func parseKey(id string) key {
	var parts [4]string
	for i, part := range strings.SplitN(id, "|", len(parts)) {
		parts[i], _ = url.PathUnescape(part)
	}
	n, _ := strconv.Atoi(parts[3])
	if k := (key{parts[0], parts[1], parts[2], n}); k.String() == id {
		return k
	}
	return key{n: -1}
}
