package client

import (
	"context"
	"fmt"
	"strings"

	"github.com/gopcua/opcua/ua"

	"github.com/taglift/taglift/southbound/opcua/internal/wire"
)

// Bounds on the references of one node, and on the pages that they come in.
const (
	maxReferences = 500_000
	maxPages      = 50_000
)

// Reference leads to a node of the same server.
type Reference struct {
	Type  *ua.NodeID
	Node  *ua.NodeID
	Name  string // the node's browse name
	Class ua.NodeClass
}

// Listing is the references of a node, or the Bad status that it gave instead.
type Listing struct {
	Status     ua.StatusCode
	References []Reference
}

// Browse lists each node's references of a standard type and its subtypes.
func (s *Session) Browse(ctx context.Context, direction ua.BrowseDirection, kind uint32, nodes ...*ua.NodeID) ([]Listing, error) {
	var browse func(nodes []*ua.NodeID) ([]Listing, error)
	browse = func(nodes []*ua.NodeID) ([]Listing, error) {
		req := &ua.BrowseRequest{View: &ua.ViewDescription{ViewID: ua.NewTwoByteNodeID(0)}, RequestedMaxReferencesPerNode: maxBatch}
		for _, node := range nodes {
			req.NodesToBrowse = append(req.NodesToBrowse, &ua.BrowseDescription{
				NodeID: node, BrowseDirection: direction, ReferenceTypeID: wire.Standard(kind), IncludeSubtypes: true,
				ResultMask: uint32(ua.BrowseResultMaskAll),
			})
		}
		var resp ua.BrowseResponse
		if err := s.Call(ctx, req, &resp); err != nil {
			return nil, err
		}
		listings := make([]Listing, len(resp.Results))
		for i, result := range resp.Results {
			var err error
			if listings[i], err = s.follow(ctx, result); err != nil {
				return nil, err
			}
		}
		// A server has few continuation points. Those who got none ask again.
		for i, listing := range listings {
			starved := Is(Status(listing.Status), ua.StatusBadNoContinuationPoints, ua.StatusBadContinuationPointInvalid)
			if starved && len(nodes) > 1 && len(nodes) == len(listings) {
				again, err := browse(nodes[i : i+1])
				if err != nil {
					return nil, err
				}
				copy(listings[i:i+1], again)
			}
		}
		return listings, nil
	}
	return batched(&s.perBrowse, nodes, browse, func(code ua.StatusCode) Listing { return Listing{Status: code} })
}

// follow collects a result and all that its continuation point leads to.
func (s *Session) follow(ctx context.Context, result *ua.BrowseResult) (listing Listing, err error) {
	for page := 1; !wire.IsBad(result.StatusCode); page++ {
		for _, r := range result.References {
			if node := s.Local(r.NodeID); node != nil {
				name := strings.ToValidUTF8(r.BrowseName.Name, "\uFFFD")
				listing.References = append(listing.References, Reference{r.ReferenceTypeID, node, name, r.NodeClass})
			}
		}
		if len(result.ContinuationPoint) == 0 {
			return listing, nil
		}
		req := &ua.BrowseNextRequest{
			ContinuationPoints:        [][]byte{result.ContinuationPoint},
			ReleaseContinuationPoints: len(listing.References) > maxReferences || page >= maxPages,
		}
		var resp ua.BrowseNextResponse
		switch err := s.Call(ctx, req, &resp); {
		case err != nil:
			return Listing{}, err
		case req.ReleaseContinuationPoints:
			return Listing{Status: ua.StatusBadTooManyMatches}, nil
		case len(resp.Results) != 1:
			return Listing{}, fmt.Errorf("%w: %d results for one continuation point", wire.ErrMalformed, len(resp.Results))
		}
		result = resp.Results[0]
	}
	return Listing{Status: result.StatusCode}, nil
}
