package opcua

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gopcua/opcua/ua"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/opcua/internal/client"
	"github.com/taglift/taglift/southbound/opcua/internal/wire"
)

const (
	// Values are published as often as the fastest are sampled, within these bounds.
	fastestPublishing = 50 * time.Millisecond
	slowestPublishing = time.Second
	// By default a queue holds the samples of queueSpan, within these bounds.
	queueSpan          = time.Minute
	minQueue, topQueue = 10, 1000

	changesPerMessage = 5000
	itemsPerTry       = 1000 // before it is seen whether a subscription is full
	maxSubscriptions  = 100
)

// subscription is a set of monitored items on the server. There is one, unless
// the server limits their size.
type subscription struct {
	id        uint32
	items     map[uint32]*item // by handle
	keepAlive time.Duration    // the longest that the server should leave it silent
	orphan    bool             // it belongs to an earlier session

	next        uint32        // the sequence number that is due
	complete    time.Time     // up to when, on the gateway's clock, no value is outstanding
	silence     time.Duration // how long the reader has waited for it in vain
	interrupted bool          // some items may have had no value since a break
}

// monitor adds items to the subscriptions, and to a new one if those are full.
func (r *reader) monitor(ctx context.Context, items []*item) (err error) {
	for _, sub := range r.subscriptions {
		if items, err = r.fill(ctx, sub, items); err != nil {
			return err
		}
	}
	for len(items) > 0 && len(r.subscriptions) < maxSubscriptions {
		if len(r.subscriptions) > 0 && len(r.subscriptions[len(r.subscriptions)-1].items) == 0 {
			break // An empty one took none, so the limit is the server's as a whole.
		}
		sub, err := r.subscribe(ctx)
		if len(r.subscriptions) > 0 && client.Is(err, ua.StatusBadTooManySubscriptions) {
			break
		}
		if err == nil {
			r.subscriptions = append(r.subscriptions, sub)
			items, err = r.fill(ctx, sub, items)
		}
		if err != nil {
			return err
		}
	}
	for _, it := range items {
		r.refuse(it, ua.StatusBadTooManyMonitoredItems,
			fmt.Errorf("%w; read fewer nodes, or set poll: true", client.Status(ua.StatusBadTooManyMonitoredItems)))
	}
	return nil
}

func (r *reader) subscribe(ctx context.Context) (*subscription, error) {
	interval := slowestPublishing
	for _, it := range r.items {
		interval = max(min(interval, it.every), fastestPublishing)
	}
	keepAlive := max(r.pulse()/interval, 1)
	var resp ua.CreateSubscriptionResponse
	asked := time.Now()
	err := r.session.Call(ctx, &ua.CreateSubscriptionRequest{
		RequestedPublishingInterval: milliseconds(interval),
		RequestedMaxKeepAliveCount:  uint32(keepAlive),
		RequestedLifetimeCount:      uint32(max(r.SessionTimeout/interval, 3*keepAlive)),
		MaxNotificationsPerPublish:  changesPerMessage,
		PublishingEnabled:           true,
	}, &resp)
	if client.Is(err) && r.link.Err() == nil {
		return nil, &southbound.Fault{
			Step: southbound.StepFirstValue, Err: fmt.Errorf("the server refused a subscription: %w", err),
			Remedy: "close another client of the server, or set poll: true",
		}
	}
	if err != nil {
		return nil, err
	}
	silent := min(resp.RevisedPublishingInterval*float64(resp.RevisedMaxKeepAliveCount+1), milliseconds(time.Hour))
	return &subscription{
		id: resp.SubscriptionID, items: map[uint32]*item{}, next: 1, complete: asked,
		keepAlive: max(time.Duration(silent)*time.Millisecond, 0),
	}, nil
}

// fill adds items to a subscription, and returns those that it has no room for.
func (r *reader) fill(ctx context.Context, sub *subscription, items []*item) (left []*item, err error) {
	for len(items) > 0 && len(left) == 0 {
		page := items[:min(len(items), itemsPerTry)]
		items = items[len(page):]
		requests := make([]*ua.MonitoredItemCreateRequest, len(page))
		for i, it := range page {
			requests[i] = r.monitoring(it)
		}
		results, err := r.session.Monitor(ctx, sub.id, requests)
		if err != nil {
			return nil, err
		}
		for i, it := range page {
			switch result := results[i]; {
			case !wire.IsBad(result.StatusCode):
				it.subscription, it.monitorID, it.unqueued = sub, result.MonitoredItemID, result.RevisedQueueSize <= 1
				sub.items[it.handle] = it
				r.activate(it)
			case result.StatusCode == ua.StatusBadTooManyMonitoredItems:
				left = append(left, it)
			case r.filters(it) && refusesFilter(result.StatusCode):
				it.unfiltered, items = true, append(items, it)
				r.out.Warn("deadband", errors.New("the server refuses it for some nodes, which report every change; "+
					"a percentage needs an EURange, and the tag table's deadband needs nothing"))
			default:
				r.refuse(it, result.StatusCode, client.Status(result.StatusCode))
			}
		}
	}
	return append(left, items...), nil
}

// monitoring gives an item a new handle, and returns the request that monitors it.
func (r *reader) monitoring(it *item) *ua.MonitoredItemCreateRequest {
	r.lastHandle++
	it.handle = r.lastHandle
	parameters := &ua.MonitoringParameters{
		ClientHandle: it.handle, SamplingInterval: milliseconds(it.every), QueueSize: uint32(r.QueueSize), DiscardOldest: true,
	}
	if r.QueueSize == 0 {
		parameters.QueueSize = uint32(min(max(queueSpan/it.every, minQueue), topQueue))
	}
	if r.filters(it) {
		parameters.Filter = ua.NewExtensionObject(r.filter)
	}
	return &ua.MonitoredItemCreateRequest{
		ItemToMonitor:  &ua.ReadValueID{NodeID: it.id, AttributeID: ua.AttributeIDValue, DataEncoding: &ua.QualifiedName{}},
		MonitoringMode: ua.MonitoringModeReporting, RequestedParameters: parameters,
	}
}

// filters reports whether the deadband applies to an item. It would hide the
// changes of a state.
func (r *reader) filters(it *item) bool {
	return r.filter != nil && !it.unfiltered && it.of.IsQuantity() && it.meta.States == nil
}

func refusesFilter(status ua.StatusCode) bool {
	return slices.Contains([]ua.StatusCode{
		ua.StatusBadFilterNotAllowed, ua.StatusBadDeadbandFilterInvalid,
		ua.StatusBadMonitoredItemFilterInvalid, ua.StatusBadMonitoredItemFilterUnsupported,
	}, status)
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
