package pipeline

import (
	"context"
	"errors"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/store"
	"github.com/taglift/taglift/stream"
)

// retry validates a dead letter's message alone, and stores it if it passes.
func (d *derived) retry(ctx context.Context, letter store.DeadLetter) (err error) {
	plan := d.current.Load().streams[d.name]
	if letter.Message == nil {
		return errors.New("the message in it is damaged")
	} else if plan.Reports == "" {
		return errors.New("its stream no longer has shapes")
	}
	lifts, passed := newPacker(plan), parcel{}
	engine := stream.New(plan.definition, func(r *stream.Result) {
		if r.Copy != nil && r.Copy.Invalid != "" {
			err = errors.New(r.Copy.Invalid)
		} else if lifts.destination(r) == d.name {
			lifts.add(&passed, r)
		}
	})
	engine.SetOutside(stream.Outside{Context: ctx})
	engine.Add(letter.Message)
	if engine.Finish(); err != nil {
		return err
	} else if passed.count == 0 {
		return errors.New("its stream no longer selects it")
	}
	// Readers go by the time of receipt, so it joins the stream where that is now.
	m := passed.Message
	m.Received = max(letter.Message.Received, d.frontiers.least(time.Now().UnixNano(), []string{d.name}))
	for i := range m.Readings {
		m.Readings[i].Flags |= message.Historical
	}
	l := d.store.Log(d.name)
	if err := l.WaitForRoom(ctx, true); err != nil {
		return err
	}
	if err := l.Append(store.Entry{Messages: []message.Message{m}}); err != nil {
		return err
	}
	return d.store.Sync(ctx)
}
