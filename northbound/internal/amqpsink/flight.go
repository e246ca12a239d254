package amqpsink

import (
	"sync/atomic"

	"github.com/taglift/taglift/northbound"
)

// answer is the outcome of a record that was given to a link.
type answer struct {
	record *northbound.Record
	northbound.Outcome
}

// launch publishes records without waiting for their answers, up to the first
// sign of a failure. The answers come in order, and then the channel is closed.
func launch(link Link, records []northbound.Record) <-chan answer {
	receipts, answers := make(chan Receipt, len(records)), make(chan answer, len(records))
	var failed atomic.Bool
	go func() {
		defer close(receipts)
		link.Mend()
		for i := 0; i < len(records) && !failed.Load(); i++ {
			receipt, outcome := link.Publish(&records[i])
			if receipt == nil {
				receipts <- func() northbound.Outcome { return outcome }
				return
			}
			receipts <- receipt
		}
	}()
	go func() {
		defer close(answers)
		i := 0
		for receipt := range receipts {
			outcome := receipt()
			if outcome.Verdict != northbound.Accepted {
				failed.Store(true)
			}
			answers <- answer{&records[i], outcome}
			i++
		}
	}()
	return answers
}
