package pipeline

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/taglift/taglift/pipeline/internal/federate"
	"github.com/taglift/taglift/rdf/sparql"
	"github.com/taglift/taglift/stream"
)

// A query depends on more than its inputs: on its files, and on the answers of
// endpoints. A replay must see the same, so both are remembered beside the
// checkpoint. Either is saved before any result that depends on it, and is
// replaced only together with the checkpoint.
const (
	materialKeys   = "stream-material/"
	answerKeys     = "stream-answers/"
	outsideVersion = 1

	maxAnswers, maxAnswerBytes = 64, 32 << 20
)

// savedMaterial and savedAnswers are stored as JSON.
type savedMaterial struct {
	Version int `json:"version"`
	stream.Material
}

type savedAnswers struct {
	Version int                `json:"version"`
	Answers []*federate.Answer `json:"answers"`
}

// formerDefinition returns the stream's with the files that it last ran on.
func (d *derived) formerDefinition() *stream.Definition {
	var saved savedMaterial
	text := d.store.Recall(materialKeys + d.name)[""]
	if d.plan.material == nil || bytes.Equal(text, d.plan.saved) || json.Unmarshal(text, &saved) != nil || saved.Version != outsideVersion {
		return d.plan.definition
	}
	former, mistakes := d.plan.definition.Compile(&saved.Material, func(string) bool { return true })
	if len(mistakes) > 0 {
		return d.plan.definition
	}
	return former
}

// startAfresh follows a checkpoint. From there on the stream runs on the plan's
// files, and asks each endpoint anew.
func (d *derived) startAfresh() error {
	if !bytes.Equal(d.store.Recall(materialKeys + d.name)[""], d.plan.saved) {
		d.store.Remember(materialKeys+d.name, bytes.Clone(d.plan.saved))
	}
	if len(d.answers.pins) > 0 {
		d.answers.pins = nil
		d.store.Remember(answerKeys+d.name, nil)
	}
	return d.store.Save()
}

// forgetStreams drops what was remembered for the queries that a plan lacks.
func (g *Gateway) forgetStreams(plan *Plan) {
	for _, keys := range []string{materialKeys, answerKeys} {
		for name := range g.store.Recall(keys) {
			if p := plan.streams[name]; p == nil || p.material == nil {
				g.store.Remember(keys+name, nil)
			}
		}
	}
}

// answers is a stream's sparql.Service. It gives the same answer to a question
// until renew replaces that.
type answers struct {
	*derived
	pins []*pin

	client  *federate.Client // that was last asked for all of them
	asking  *task
	renewed chan []*federate.Answer
}

type pin struct {
	*federate.Answer
	result *sparql.Result
	err    error
}

func newAnswers(d *derived) *answers {
	a := &answers{derived: d, client: d.current.Load().services, renewed: make(chan []*federate.Answer, 1)}
	var saved savedAnswers
	if json.Unmarshal(d.store.Recall(answerKeys + d.name)[""], &saved) == nil && saved.Version == outsideVersion {
		for _, answer := range saved.Answers {
			a.pins = append(a.pins, a.newPin(answer, len(a.pins)))
		}
	}
	return a
}

// newPin is for a place among the pins, and counts those before it.
func (a *answers) newPin(answer *federate.Answer, place int) *pin {
	size := answer.Size()
	for _, p := range a.pins[:place] {
		size += len(p.Body)
	}
	p := &pin{Answer: answer}
	if size > maxAnswerBytes {
		refused := *answer
		refused.Body, refused.Failure = nil, fmt.Sprintf("the stream's answers have more than %d MiB together", maxAnswerBytes>>20)
		p.Answer = &refused
	}
	p.result, p.err = p.Result()
	return p
}

// Select implements sparql.Service.
func (a *answers) Select(ctx context.Context, endpoint, query string) (*sparql.Result, error) {
	q := federate.Question{Endpoint: endpoint, Query: query}
	if i := slices.IndexFunc(a.pins, func(p *pin) bool { return p.Question == q }); i >= 0 {
		return a.pins[i].result, a.pins[i].err
	} else if len(a.pins) >= maxAnswers {
		return nil, fmt.Errorf("a stream asks at most %d patterns and endpoints", maxAnswers)
	}
	answer, err := a.current.Load().services.Ask(ctx, q)
	if err == nil {
		a.pins = append(a.pins, a.newPin(answer, len(a.pins)))
		err = a.save()
	}
	if err != nil {
		a.writer.fail(err) // A replay might not fail here, so nothing more may be stored.
		return nil, err
	}
	return a.Select(ctx, endpoint, query)
}

func (a *answers) save() error {
	saved := savedAnswers{Version: outsideVersion}
	for _, p := range a.pins {
		saved.Answers = append(saved.Answers, p.Answer)
	}
	text, _ := json.Marshal(saved) // It holds nothing that JSON cannot.
	a.store.Remember(answerKeys+a.name, text)
	return a.store.Save()
}

// renew is called between steps, and never waits for an endpoint. It has stale
// answers asked for again, or takes in those that have come.
func (a *answers) renew(ctx context.Context) error {
	select {
	case fresh := <-a.renewed:
		a.asking.stop()
		a.asking = nil
		return a.adopt(ctx, fresh)
	default:
	}
	client := a.current.Load().services
	if a.asking != nil || client == a.client && !slices.ContainsFunc(a.pins, (*pin).IsStale) {
		return nil
	}
	pins := slices.Clone(a.pins)
	a.client, a.asking = client, start(func(ctx context.Context) {
		fresh := make([]*federate.Answer, len(pins))
		var wg sync.WaitGroup
		for i, p := range pins {
			wg.Go(func() { fresh[i], _ = client.Ask(ctx, p.Question) })
		}
		if wg.Wait(); ctx.Err() == nil {
			a.renewed <- fresh
		}
	})
	return nil
}

// adopt writes nothing if the answers say what they did.
func (a *answers) adopt(ctx context.Context, fresh []*federate.Answer) error {
	changed := false
	for i, answer := range fresh {
		old := a.pins[i]
		a.pins[i] = a.newPin(answer, i)
		changed = changed || !bytes.Equal(old.Body, a.pins[i].Body)
		if old.err == nil && a.pins[i].err != nil {
			a.log.Warn("an endpoint fails", "endpoint", answer.Endpoint, "error", a.pins[i].err)
		}
	}
	if !changed {
		return nil
	}
	if err := a.saveCheckpoint(ctx); err != nil {
		return err
	}
	return a.save()
}
