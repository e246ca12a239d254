package client

import (
	"context"
	"time"

	"github.com/gopcua/opcua/id"
	"github.com/gopcua/opcua/ua"

	"github.com/taglift/taglift/southbound/opcua/internal/wire"
)

// Notification is a numbered message of a subscription. One without data is a
// keep-alive, and bears the number of the next.
type Notification struct {
	Sequence  uint32
	Published time.Time
	Data      []wire.Object
}

// Change is a new value of a monitored item.
type Change struct {
	Handle uint32
	Value  wire.DataValue
}

// Ended returns a Status if the notification is a subscription's last.
func (n Notification) Ended() error {
	for _, data := range n.Data {
		if data.Is(id.StatusChangeNotification_Encoding_DefaultBinary) {
			return Status(wire.NewDecoder(data.Body).Uint32())
		}
	}
	return nil
}

// Changes returns the notification's values.
func (n Notification) Changes() (all []Change, err error) {
	for _, data := range n.Data {
		if data.Is(id.DataChangeNotification_Encoding_DefaultBinary) {
			var changes []Change
			if err := data.Decode(&changes); err != nil {
				return nil, err
			}
			all = append(all, changes...)
		}
	}
	return all, nil
}

// Published is the answer to Publish.
type Published struct {
	Header       *ua.ResponseHeader
	Subscription uint32
	Available    []uint32
	More         bool
	Notification Notification
}

// Publish acknowledges notifications and asks for another. It does not wait:
// the answer, a Published, goes to replies, which must have room for it.
func (s *Session) Publish(acks []*ua.SubscriptionAcknowledgement, replies chan<- Reply) error {
	_, err := s.send(&ua.PublishRequest{SubscriptionAcknowledgements: acks}, s.auth, 0, replies)
	return err
}

// Republish fetches a notification that has not been acknowledged.
func (s *Session) Republish(ctx context.Context, subscription, sequence uint32) (Notification, error) {
	var resp struct {
		Header       *ua.ResponseHeader
		Notification Notification
	}
	err := s.Call(ctx, &ua.RepublishRequest{SubscriptionID: subscription, RetransmitSequenceNumber: sequence}, &resp)
	return resp.Notification, err
}

// Monitor adds items to a subscription.
func (s *Session) Monitor(ctx context.Context, subscription uint32, items []*ua.MonitoredItemCreateRequest) ([]*ua.MonitoredItemCreateResult, error) {
	failed := func(code ua.StatusCode) *ua.MonitoredItemCreateResult {
		return &ua.MonitoredItemCreateResult{StatusCode: code}
	}
	return batched(&s.perMonitor, items, func(items []*ua.MonitoredItemCreateRequest) ([]*ua.MonitoredItemCreateResult, error) {
		var resp ua.CreateMonitoredItemsResponse
		err := s.Call(ctx, &ua.CreateMonitoredItemsRequest{
			SubscriptionID: subscription, TimestampsToReturn: ua.TimestampsToReturnBoth, ItemsToCreate: items,
		}, &resp)
		if Is(err, ua.StatusBadTooManyMonitoredItems) { // Some servers say it of the request, and not of each item.
			for range items {
				resp.Results = append(resp.Results, failed(ua.StatusBadTooManyMonitoredItems))
			}
			err = nil
		}
		return resp.Results, err
	}, failed)
}

// Unmonitor removes items from a subscription.
func (s *Session) Unmonitor(ctx context.Context, subscription uint32, items []uint32) error {
	_, err := batched(&s.perMonitor, items, func(items []uint32) ([]ua.StatusCode, error) {
		var resp ua.DeleteMonitoredItemsResponse
		err := s.Call(ctx, &ua.DeleteMonitoredItemsRequest{SubscriptionID: subscription, MonitoredItemIDs: items}, &resp)
		return resp.Results, err
	}, func(code ua.StatusCode) ua.StatusCode { return code })
	return err
}

// Unsubscribe deletes subscriptions.
func (s *Session) Unsubscribe(ctx context.Context, subscriptions ...uint32) error {
	if len(subscriptions) == 0 {
		return nil
	}
	return s.Call(ctx, &ua.DeleteSubscriptionsRequest{SubscriptionIDs: subscriptions}, &ua.DeleteSubscriptionsResponse{})
}
