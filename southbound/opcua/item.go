package opcua

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gopcua/opcua/ua"

	"github.com/taglift/taglift/southbound/opcua/internal/client"
	"github.com/taglift/taglift/southbound/opcua/internal/datatype"
	"github.com/taglift/taglift/southbound/opcua/internal/wire"
	"github.com/taglift/taglift/tag"
)

// item is a node that is read, under one address.
type item struct {
	address string
	node    address
	every   time.Duration
	asked   []string // the members that the table names
	path    string   // where browsing found it, if it did
	folder  string   // that it was found under, unless the table has it

	// What the server said when the item was admitted.
	id       *ua.NodeID
	of       *datatype.Type
	meta     *tag.Meta
	metas    map[*datatype.Type]*tag.Meta // for the enumerations among its members
	historic bool

	active       bool  // it is monitored or polled
	problem      error // why it is not
	flaw         error // what is wrong with its latest value
	subscription *subscription
	handle       uint32
	monitorID    uint32
	unqueued     bool // the server keeps only its latest value
	unfiltered   bool // the server refused its deadband

	members []string  // that its latest value had
	lacking error     // a member that the table names, and that value lacked
	last    time.Time // the device's time for that value
	digest  uint64    // of that value and its status
	current bool      // it has had a value since the last break
	missed  bool      // it may have lost values since the latest
	reread  *reread   // set while notifications may be older than that value
}

// admit tries to start every item that is not active. Those that fail are
// reported, and get a Bad reading.
func (r *reader) admit(ctx context.Context) error {
	var found []*item
	for _, it := range r.items {
		if it.active {
			continue
		}
		var err error
		if it.id, err = r.resolve(it.node); err != nil {
			r.refuse(it, ua.StatusBadNodeIDUnknown, err)
			continue
		}
		found = append(found, it)
	}
	r.reviewIndexes()
	found, err := describe(ctx, r.session, r.types, found, func(it *item, status ua.StatusCode) {
		r.refuse(it, status, client.Status(status))
	})
	if err != nil {
		return err
	}
	if !r.Poll {
		return r.monitor(ctx, found)
	}
	for _, it := range found {
		r.activate(it)
	}
	return nil
}

// retry looks for the items that are missing. However many they are, it takes
// about a tenth of the server's time at most.
func (r *reader) retry(ctx context.Context) error {
	start := time.Now()
	if err := r.admit(ctx); err != nil {
		return err
	}
	r.retryDue = time.After(max(retryEvery, 10*time.Since(start)))
	return r.flush(ctx, nil)
}

func (r *reader) activate(it *item) {
	it.active, it.current, it.problem = true, false, nil
	r.out.Warn(it.address, it.flaw)
}

// refuse reports an item that cannot be read, and makes it Bad once.
func (r *reader) refuse(it *item, status ua.StatusCode, why error) {
	if it.problem == nil || !it.current {
		r.batch.fresh = it.appendBad(r.batch.fresh, tag.Reading{Status: uint32(status)})
	}
	if client.Is(why, ua.StatusBadNodeIDUnknown, ua.StatusBadNodeIDInvalid) {
		why = fmt.Errorf("the server has no such node: %w; `gateway browse %s` lists those that it has", why, r.setup.Name)
	}
	it.active, it.current, it.missed, it.problem, it.digest = false, true, true, why, 0
	r.out.Warn(it.address, why)
}

// isGone reports whether a status means that the node does not exist.
func isGone(status ua.StatusCode) bool {
	return wire.IsBad(status) && client.Is(client.Status(status), ua.StatusBadNodeIDUnknown, ua.StatusBadNodeIDInvalid)
}

// describe reads what the server says of items, and returns those that it has.
func describe(ctx context.Context, session *client.Session, types *datatype.Catalog, items []*item, absent func(*item, ua.StatusCode)) ([]*item, error) {
	dataTypes, err := session.Read(ctx, ua.AttributeIDDataType, idsOf(items)...)
	if err != nil {
		return nil, err
	}
	var present []*item
	for i, it := range items {
		if isGone(dataTypes[i].Status) {
			absent(it, dataTypes[i].Status)
			continue
		}
		if it.of, err = types.Of(ctx, dataTypes[i].Value.NodeID()); err != nil {
			return nil, err
		}
		present = append(present, it)
	}
	ids := idsOf(present)
	descriptions, err := session.Read(ctx, ua.AttributeIDDescription, ids...)
	if err != nil {
		return nil, err
	}
	access, err := session.Read(ctx, ua.AttributeIDAccessLevel, ids...)
	if err != nil {
		return nil, err
	}
	properties, err := datatype.ReadProperties(ctx, session, ids...)
	if err != nil {
		return nil, err
	}
	for i, it := range present {
		it.historic = access[i].Value.Scalar().Int()&int64(ua.AccessLevelTypeHistoryRead) != 0
		it.metas, it.meta = nil, &tag.Meta{
			Name: it.path, Asset: it.path[:max(strings.LastIndexByte(it.path, '/'), 0)],
			Label: descriptions[i].Value.Scalar().Text(), Unit: properties[i].Unit, States: properties[i].States,
		}
		if it.meta.States == nil {
			it.meta.States = it.of.States
		}
	}
	return present, nil
}

func idsOf(items []*item) []*ua.NodeID {
	ids := make([]*ua.NodeID, len(items))
	for i, it := range items {
		ids[i] = it.id
	}
	return ids
}

// metaOf returns the description of a member of a given type.
func (it *item) metaOf(t *datatype.Type) *tag.Meta {
	if t == it.of || t.States == nil {
		return it.meta
	}
	if it.metas[t] == nil {
		meta := *it.meta
		meta.States = t.States
		if it.metas == nil {
			it.metas = map[*datatype.Type]*tag.Meta{}
		}
		it.metas[t] = &meta
	}
	return it.metas[t]
}

// appendBad appends a Bad copy of base for each member that the item is known by.
func (it *item) appendBad(readings []tag.Reading, base tag.Reading) []tag.Reading {
	base.Address, base.Meta, base.Quality = it.address, it.meta, tag.Bad
	members := slices.Clone(it.members)
	for _, member := range it.asked {
		if !slices.Contains(it.members, member) {
			members = append(members, member)
		}
	}
	if len(members) == 0 {
		return append(readings, base)
	}
	for _, base.Member = range members {
		readings = append(readings, base)
	}
	return readings
}
