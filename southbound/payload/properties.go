package payload

import (
	"slices"
	"strings"

	"github.com/taglift/taglift/tag"
)

// maxProperties bounds what one message's headers add.
const maxProperties = 105

// Properties are a message's headers, named for rules and templates.
type Properties []tag.Property

// Add adds a value, unless it is empty. Those of one name are joined with
// commas, as in HTTP.
func (p *Properties) Add(name, value string) {
	if value == "" {
		return
	}
	if i := slices.IndexFunc(*p, func(p tag.Property) bool { return p.Name == name }); i >= 0 {
		(*p)[i].Value += "," + value
	} else if len(*p) < maxProperties {
		*p = append(*p, tag.Property{Name: name, Value: value})
	}
}

// AddUser adds a header that the sender named: "Lot-No" becomes user_lot_no.
func (p *Properties) AddUser(name, value string) {
	p.Add("user_"+strings.Map(func(c rune) rune {
		if (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') {
			return c
		}
		return '_'
	}, strings.ToLower(name)), value)
}
