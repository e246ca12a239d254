package client

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gopcua/opcua/id"
	"github.com/gopcua/opcua/ua"

	"github.com/taglift/taglift/southbound/opcua/internal/wire"
	"github.com/taglift/taglift/tag"
)

// maxBatch bounds a request to a server that states no lower limit.
const maxBatch = 1000

// limit is how many operations a request may hold. The zero value is maxBatch.
type limit struct{ n atomic.Int32 }

func (l *limit) get() int {
	if n := l.n.Load(); n > 0 {
		return int(n)
	}
	return maxBatch
}

// batched splits operations into requests that the server takes. It halves one
// that is refused for its size, and remembers if their number was the cause. An
// operation that is too large by itself gets the result that failed makes.
func batched[Op, Result any](l *limit, ops []Op, call func([]Op) ([]Result, error), failed func(ua.StatusCode) Result) ([]Result, error) {
	all := make([]Result, 0, len(ops))
	for size := l.get(); len(ops) > 0; {
		batch := ops[:min(size, len(ops))]
		results, err := call(batch)
		tooMany := Is(err, ua.StatusBadTooManyOperations)
		if tooMany || Is(err, ua.StatusBadRequestTooLarge, ua.StatusBadResponseTooLarge,
			ua.StatusBadEncodingLimitsExceeded, ua.StatusBadTCPMessageTooLarge) {
			if len(batch) > 1 {
				if size = len(batch) / 2; tooMany {
					l.n.Store(int32(size))
				}
				continue
			}
			code, _ := errors.AsType[ua.StatusCode](err)
			results, err, size = []Result{failed(code)}, nil, l.get()
		}
		if err != nil {
			return nil, err
		}
		if len(results) != len(batch) {
			return nil, fmt.Errorf("%w: %d results for %d operations", wire.ErrMalformed, len(results), len(batch))
		}
		all, ops = append(all, results...), ops[len(batch):]
	}
	return all, nil
}

// Read returns one attribute of each node.
func (s *Session) Read(ctx context.Context, attribute ua.AttributeID, nodes ...*ua.NodeID) ([]wire.DataValue, error) {
	return batched(&s.perRead, nodes, func(nodes []*ua.NodeID) ([]wire.DataValue, error) {
		req := &ua.ReadRequest{TimestampsToReturn: ua.TimestampsToReturnBoth}
		for _, node := range nodes {
			req.NodesToRead = append(req.NodesToRead, &ua.ReadValueID{NodeID: node, AttributeID: attribute, DataEncoding: &ua.QualifiedName{}})
		}
		var resp struct {
			Header  *ua.ResponseHeader
			Results []wire.DataValue
		}
		err := s.Call(ctx, req, &resp)
		return resp.Results, err
	}, func(code ua.StatusCode) wire.DataValue { return wire.DataValue{Status: code} })
}

func (s *Session) readStandard(ctx context.Context, numbers ...uint32) ([]wire.DataValue, error) {
	nodes := make([]*ua.NodeID, len(numbers))
	for i, number := range numbers {
		nodes[i] = wire.Standard(number)
	}
	return s.Read(ctx, ua.AttributeIDValue, nodes...)
}

// LearnLimits reads how many operations the server takes in a request.
func (s *Session) LearnLimits(ctx context.Context) error {
	values, err := s.readStandard(ctx,
		id.Server_ServerCapabilities_OperationLimits_MaxNodesPerRead,
		id.Server_ServerCapabilities_OperationLimits_MaxNodesPerBrowse,
		id.Server_ServerCapabilities_OperationLimits_MaxMonitoredItemsPerCall)
	if err != nil {
		return err
	}
	for i, l := range []*limit{&s.perRead, &s.perBrowse, &s.perMonitor} {
		if n := values[i].Value.Scalar(); n.Kind() == tag.KindInt && n.Int() > 0 && n.Int() < maxBatch {
			l.n.Store(int32(n.Int()))
		}
	}
	return nil
}

// Health is what a server says of itself. A time that it keeps back is zero.
type Health struct {
	State        ua.ServerState
	Started, Now time.Time
	Namespaces   []string
}

// Health asks the server how it is, and brings Namespaces up to date.
func (s *Session) Health(ctx context.Context) (Health, error) {
	values, err := s.readStandard(ctx, id.Server_ServerStatus_State,
		id.Server_ServerStatus_StartTime, id.Server_ServerStatus_CurrentTime, id.Server_NamespaceArray)
	if err != nil {
		return Health{}, err
	}
	instant := func(v wire.DataValue) time.Time {
		if at := v.Value.Scalar(); at.Kind() == tag.KindTime {
			return at.Time()
		}
		return time.Time{}
	}
	h := Health{
		State:   ua.ServerState(values[0].Value.Scalar().Int()),
		Started: instant(values[1]), Now: instant(values[2]), Namespaces: values[3].Value.Texts(),
	}
	if len(h.Namespaces) == 0 || len(h.Namespaces) > math.MaxUint16+1 {
		return Health{}, fmt.Errorf("the server does not list its namespaces: %w", Status(values[3].Status))
	}
	s.namespaces.Store(&h.Namespaces)
	return h, nil
}

// Namespaces returns the server's namespace URIs by index, as Health last read them.
func (s *Session) Namespaces() []string { return *s.namespaces.Load() }

// Local returns the ID by which this server knows a node, or nil if it does not.
func (s *Session) Local(e *ua.ExpandedNodeID) *ua.NodeID {
	index := int(e.NodeID.Namespace())
	if e.NamespaceURI != "" {
		index = slices.Index(s.Namespaces(), e.NamespaceURI)
	}
	if e.ServerIndex != 0 || index < 0 {
		return nil
	}
	return InNamespace(e.NodeID, uint16(index))
}

// InNamespace returns a node's identifier in the namespace of a given index.
func InNamespace(node *ua.NodeID, index uint16) *ua.NodeID {
	if t := node.Type(); t == ua.NodeIDTypeTwoByte || t == ua.NodeIDTypeFourByte {
		return ua.NewNumericNodeID(index, node.IntID())
	}
	moved := *node
	_ = moved.SetNamespace(index) // Only the short forms can refuse.
	return &moved
}

// HistoryPage is a part of a node's history.
type HistoryPage struct {
	Values []wire.DataValue
	// Next continues the reading within the session, unless it is empty.
	Next []byte
}

// History reads the values that a node took in a time, oldest first. next is
// that of the page before, or nil.
func (s *Session) History(ctx context.Context, node *ua.NodeID, from, to time.Time, next []byte) (HistoryPage, error) {
	var resp struct {
		Header  *ua.ResponseHeader
		Results []struct {
			Status ua.StatusCode
			Next   []byte
			Data   wire.Object
		}
	}
	err := s.Call(ctx, &ua.HistoryReadRequest{
		HistoryReadDetails: ua.NewExtensionObject(&ua.ReadRawModifiedDetails{StartTime: from, EndTime: to, NumValuesPerNode: maxBatch}),
		TimestampsToReturn: ua.TimestampsToReturnSource,
		NodesToRead:        []*ua.HistoryReadValueID{{NodeID: node, DataEncoding: &ua.QualifiedName{}, ContinuationPoint: next}},
	}, &resp)
	switch {
	case err != nil:
		return HistoryPage{}, err
	case len(resp.Results) != 1:
		return HistoryPage{}, fmt.Errorf("%w: %d histories of one node", wire.ErrMalformed, len(resp.Results))
	case wire.IsBad(resp.Results[0].Status):
		return HistoryPage{}, Status(resp.Results[0].Status)
	}
	page := HistoryPage{Next: resp.Results[0].Next}
	if data := resp.Results[0].Data; data.Is(id.HistoryData_Encoding_DefaultBinary) {
		err = data.Decode(&page.Values)
	}
	return page, err
}
