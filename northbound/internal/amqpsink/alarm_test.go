package amqpsink_test

import (
	"fmt"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/taglift/taglift/internal/sinktest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/northbound"
)

// alarm raises one memory alarm for all its cases. Each case prepares, and
// returns what it does during the alarm and after it.
func alarm(t *testing.T, rabbit *testenv.RabbitMQ) {
	before := goleak.IgnoreCurrent()
	var during, after []func()
	for _, d := range spoken(rabbit) {
		for _, prepare := range []func(*trial) (during, after func()){sitOut, stopBlocked, closeMidWrite} {
			first, second := prepare(newTrial(t, rabbit, d))
			during, after = append(during, first), append(after, second)
		}
	}
	func() {
		rabbit.Control(t, "set_vm_memory_high_watermark", "absolute", "1000")
		defer rabbit.Control(t, "set_vm_memory_high_watermark", "0.6")
		for _, do := range during {
			do()
		}
	}()
	for _, do := range after {
		do()
	}
	goleak.VerifyNone(t, before)
}

func (t *trial) alarmReason() string {
	return map[string]string{"amqp": "blocked the connection: low on memory", "amqp1": "grants no credit"}[t.Type]
}

func (t *trial) flowing() (*sinktest.Run, *queue) {
	q := t.queue(nil)
	t.store(10)
	run := t.start(q.direct())
	run.WaitDrained()
	return run, q
}

// runInto sends until the sink shows the alarm, which the broker takes a moment to spread.
func (t *trial) runInto(run *sinktest.Run) {
	status := run.Wait("the alarm", func(s northbound.Status) bool {
		if s.Streams["plant"].Waiting == 0 {
			t.store(100)
		}
		return strings.Contains(s.Error, t.alarmReason())
	})
	if !status.Up {
		t.Errorf("%s is down: %s", t.Type, status.Error)
	}
}

// sitOut sends nothing twice, although it retries.
func sitOut(t *trial) (during, after func()) {
	run, q := t.flowing()
	during = func() {
		t.runInto(run)
		run.Wait("a retry", func(s northbound.Status) bool { return s.Resends > 0 })
	}
	return during, func() {
		t.arrives(run, q)
		run.Stop()
	}
}

func stopBlocked(t *trial) (during, after func()) {
	run, q := t.flowing()
	during = func() {
		t.runInto(run)
		run.Stop()
	}
	return during, func() {
		run := t.start(q.direct())
		run.WaitDrained()
		run.Stop()
		sinktest.Check(t, sinktest.Decode(t, q.received()), sinktest.Numbers(t.feed.Messages()...), false)
	}
}

// closeMidWrite offers more than the kernel's buffers hold, and sets no deadline.
func closeMidWrite(t *trial) (during, after func()) {
	q := t.queue(nil)
	sink := t.open(t.rabbit.Addr, q.direct())
	records, body := make([]northbound.Record, 256), make([]byte, maxMessage-1024)
	for i := range records {
		records[i] = northbound.Record{ID: fmt.Sprint(i), Key: q.name, Body: body}
	}
	if outcome := sink.Send(t.Context(), records[:1])[0]; outcome.Verdict != northbound.Accepted {
		t.Fatal(outcome.Err)
	}
	during = func() {
		last := sink.Send(t.Context(), records)[len(records)-1]
		if last.Verdict != northbound.Retry || !strings.Contains(fmt.Sprint(last.Err), t.alarmReason()) {
			t.Errorf("%s gave the outcome %+v", t.Type, last)
		}
		t.check(sink.Close())
	}
	return during, func() {}
}
