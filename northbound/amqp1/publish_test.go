package amqp1

import (
	"errors"
	"testing"

	"github.com/Azure/go-amqp"

	"github.com/taglift/taglift/northbound"
)

// TestJudge covers the outcomes that RabbitMQ does not give. The tests against
// it are in northbound/internal/amqpsink.
func TestJudge(t *testing.T) {
	rejected := func(condition amqp.ErrCond) amqp.DeliveryState {
		return &amqp.StateRejected{Error: &amqp.Error{Condition: condition}}
	}
	for i, c := range []struct {
		state amqp.DeliveryState
		want  northbound.Verdict
		split bool
	}{
		{nil, northbound.Unknown, false},
		{&amqp.StateReceived{}, northbound.Unknown, false},
		{&amqp.StateModified{UndeliverableHere: true}, northbound.Retry, false},
		{rejected(amqp.ErrCondResourceLimitExceeded), northbound.Retry, false},
		{rejected("com.microsoft:server-busy"), northbound.Retry, false},
		{rejected(amqp.ErrCondDecodeError), northbound.BadMessage, false},
		{rejected(amqp.ErrCondMessageSizeExceeded), northbound.BadMessage, true},
		{rejected(amqp.ErrCondUnauthorizedAccess), northbound.BadConfig, false},
	} {
		got := judge(c.state, "plant")
		if got.Verdict != c.want || got.Err == nil || errors.Is(got.Err, northbound.ErrTooLarge) != c.split {
			t.Errorf("case %d, a %T, gave %+v", i, c.state, got)
		}
	}
}
