package central

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/taglift/taglift/broker"
	brokernats "github.com/taglift/taglift/broker/nats"
)

var (
	validName = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,31}$`)
	// validKey is a site's ID with "=" for ".", and a number.
	validKey = regexp.MustCompile(`^([A-Za-z0-9][A-Za-z0-9_=-]{0,63})\.(0|[1-9][0-9]?)$`)
)

// check fills in the defaults, and reports all that is wrong.
func (p *place) check(at broker.Options, client string) *brokernats.Dialer {
	if p.Name = cmp.Or(p.Name, "taglift"); !validName.MatchString(p.Name) {
		at.Errorf("name", `must be 1 to 32 lower-case letters, digits, "-" and "_", and start with a letter`)
	}
	if p.Domain != "" && (strings.Contains(p.Domain, ".") || brokernats.CheckSubject(p.Domain, false) != nil) {
		at.Errorf("domain", "cannot hold spaces, dots or wildcards")
	}
	return p.Dialer(at, client)
}

// stream returns the name of one of the tier's streams or buckets.
func (p *place) stream(role string) string { return strings.ToUpper(p.Name + "_" + role) }

func (p *place) subject(tokens ...string) string { return p.Name + "." + strings.Join(tokens, ".") }

// partitionID names a site's readings, or those of some of its assets.
type partitionID struct {
	site   string
	number int
}

// String returns two tokens of a subject, which are also a bucket's key.
func (id partitionID) String() string { return fmt.Sprint(siteToken(id.site), ".", id.number) }

func siteToken(site string) string { return strings.ReplaceAll(site, ".", "=") }

func parsePartition(key string) (partitionID, bool) {
	parts := validKey.FindStringSubmatch(key)
	if parts == nil {
		return partitionID{}, false
	}
	number, _ := strconv.Atoi(parts[2])
	return partitionID{strings.ReplaceAll(parts[1], "=", "."), number}, true
}
