package opcua

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gopcua/opcua/ua"

	"github.com/taglift/taglift/internal/backoff"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/opcua/internal/client"
	"github.com/taglift/taglift/southbound/opcua/internal/datatype"
	"github.com/taglift/taglift/southbound/opcua/internal/wire"
	"github.com/taglift/taglift/tag"
)

// listingPage is how many variables Browse reads before it reports them.
const listingPage = 500

// Browse implements southbound.Browser. from is a node ID or a path of browse
// names from the Objects folder, which is the default. It has its own session.
func (s *source) Browse(ctx context.Context, from string, found func(southbound.Found)) error {
	return s.explore(ctx, from, walk, found)
}

// List implements southbound.Lister.
func (s *source) List(ctx context.Context, from string, found func(southbound.Found)) error {
	return s.explore(ctx, from, glance, found)
}

// search finds what a folder holds. It fails only if a request does.
type search func(context.Context, *client.Session, folder) (findings, error)

// explore reports what a search finds, with the variables' values.
func (s *source) explore(ctx context.Context, from string, search search, found func(southbound.Found)) error {
	f, err := parseFolder(from)
	if err != nil {
		return err
	}
	l, err := s.dial(ctx)
	if err != nil {
		return err
	}
	defer l.Close()
	session, ticket, err := s.openSession(ctx, l, "Taglift browse", probeSession)
	if err != nil {
		return err
	}
	defer l.closeSession(ctx, ticket)
	if err := session.LearnLimits(ctx); err != nil {
		return err
	}
	if _, err := session.Health(ctx); err != nil {
		return err
	}

	// found may block, as it does behind a pager, for longer than the link may be silent.
	ctx, stop := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for backoff.Sleep(ctx, min(s.Timeout, probeSession)/5) == nil {
			_, _ = session.Health(ctx) // The listing's next request reports a failure.
		}
	}()
	defer func() { stop(); <-stopped }()

	result, err := search(ctx, session, f)
	if err != nil {
		return err
	}
	for _, p := range result.folders {
		found(southbound.Found{Folder: true, Reading: tag.Reading{Address: addressOf(p.id, session.Namespaces()), Meta: &tag.Meta{Name: p.path}}})
	}
	types := datatype.NewCatalog(session)
	for page := range slices.Chunk(result.variables, listingPage) {
		if err := list(ctx, session, types, page, found); err != nil {
			return err
		}
	}
	if result.problem != nil {
		return fmt.Errorf("browsing %q: %w", from, result.problem)
	}
	return nil
}

func list(ctx context.Context, session *client.Session, types *datatype.Catalog, variables []place, found func(southbound.Found)) error {
	items := make([]*item, len(variables))
	for i, v := range variables {
		items[i] = &item{address: addressOf(v.id, session.Namespaces()), id: v.id, path: v.path}
	}
	items, err := describe(ctx, session, types, items, func(*item, ua.StatusCode) {})
	if err != nil {
		return err
	}
	values, err := session.Read(ctx, ua.AttributeIDValue, idsOf(items)...)
	if err != nil {
		return err
	}
	for i, it := range items {
		readings, flaw, err := it.appendReadings(ctx, types, nil, values[i])
		if err != nil {
			return err
		}
		note := noteOn(it, values[i], flaw)
		if len(readings) == 0 { // An empty array is still worth knowing of.
			readings = append(readings, tag.Reading{Address: it.address, Time: timeOf(values[i]), Meta: it.meta})
		}
		for _, reading := range readings {
			found(southbound.Found{Reading: reading, Note: note})
		}
	}
	return nil
}

// noteOn gives a value's type, and whatever else is remarkable about it.
func noteOn(it *item, v wire.DataValue, flaw error) string {
	note := strings.NewReplacer("TypeID", "", "ExtensionObject", "Structure", "Uint", "UInt").Replace(v.Value.Type.String())
	switch {
	case wire.IsBad(v.Status):
		note = client.Status(v.Status).Error()
	case v.Value.IsArray:
		note += fmt.Sprintf("[%d]", v.Value.Len)
	}
	if it.historic {
		note += ", with history"
	}
	if flaw != nil {
		note += "; " + flaw.Error()
	}
	return note
}
