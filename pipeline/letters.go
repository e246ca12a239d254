package pipeline

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/taglift/taglift/store"
)

// retryTimeout bounds the retry of one dead letter.
const retryTimeout = 30 * time.Second

// Letter is a dead letter, without the message that it may hold.
type Letter struct {
	Number    uint64    `json:"number"`
	Time      time.Time `json:"time"`
	Reason    string    `json:"reason"`
	Source    string    `json:"source,omitempty"`
	Address   string    `json:"address,omitempty"`
	Sink      string    `json:"sink,omitempty"`
	MessageID string    `json:"message_id,omitempty"`
	Size      int       `json:"size"` // of the payload
	Truncated bool      `json:"truncated,omitempty"`
	Payload   []byte    `json:"payload,omitempty"`
	// Failure says why a retry failed.
	Failure string `json:"failure,omitempty"`
}

// Selection is some dead letters: those with the numbers, or all for nil.
type Selection struct {
	Numbers  []uint64
	Payloads bool // whether they are wanted
}

// Letters lists dead letters, the oldest first.
func (g *Gateway) Letters(s Selection) ([]Letter, error) { return g.eachLetter(s, nil) }

// RetryLetters retries dead letters in turn, and lists them with their failures.
func (g *Gateway) RetryLetters(ctx context.Context, s Selection) ([]Letter, error) {
	if g.now.Load().started.IsZero() {
		return nil, ErrNotRunning
	}
	return g.eachLetter(s, func(d store.DeadLetter) error {
		ctx, cancel := context.WithTimeout(ctx, retryTimeout)
		defer cancel()
		if err := ctx.Err(); err != nil {
			return err
		}
		return g.Retry(ctx, d)
	})
}

// eachLetter lists the selected dead letters, and does something to each if asked.
func (g *Gateway) eachLetter(s Selection, do func(store.DeadLetter) error) (letters []Letter, err error) {
	var from uint64
	if len(s.Numbers) > 0 {
		from = slices.Min(s.Numbers)
	}
	for d, err := range g.DeadLetters(from) {
		if err != nil {
			return nil, err
		}
		if s.Numbers != nil && !slices.Contains(s.Numbers, d.Number) {
			continue
		}
		l := Letter{Number: d.Number, Time: d.Time, Reason: d.Reason, Source: d.Source, Address: d.Address, Sink: d.Sink, Size: len(d.Payload), Truncated: d.Truncated}
		if d.Message != nil {
			l.MessageID = d.Message.ID.String()
		}
		if s.Payloads {
			l.Payload = d.Payload
		}
		if do != nil {
			if err := do(d); err != nil {
				l.Failure = err.Error()
			}
		}
		letters = append(letters, l)
	}
	for _, number := range s.Numbers {
		if !slices.ContainsFunc(letters, func(l Letter) bool { return l.Number == number }) {
			return nil, fmt.Errorf("there is no dead letter %d", number)
		}
	}
	return letters, nil
}
