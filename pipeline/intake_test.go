package pipeline

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/store"
	"github.com/taglift/taglift/tag"
)

// emit returns the sizes of the stream's messages once the event is acknowledged.
func emit(t *testing.T, g *Gateway, e southbound.Event) (sizes []int) {
	acked := make(chan struct{})
	e.Ack = func() { close(acked) }
	check(t, g.now.Load().sources["feed"].Emit(context.Background(), e))
	<-acked
	for m, err := range g.store.Log("plant").Messages(0) {
		check(t, err)
		sizes = append(sizes, len(m.Readings)+len(m.Quads))
	}
	return sizes
}

func eventOf(n int, value tag.Value) (e southbound.Event) {
	for i := range n {
		e.Readings = append(e.Readings, tag.Reading{Address: fmt.Sprint("t", i), Value: value, Time: time.Unix(1, 0)})
	}
	return e
}

func letters(t *testing.T, g *Gateway) (all []store.DeadLetter) {
	for letter, err := range g.DeadLetters(0) {
		check(t, err)
		all = append(all, letter)
	}
	return all
}

func TestEventIsOneMessageUpTo256Readings(t *testing.T) {
	g := newPlant(t, "").start()
	emit(t, g, eventOf(256, tag.Int(1)))
	emit(t, g, eventOf(600, tag.Int(2)))
	emit(t, g, southbound.Event{})
	emit(t, g, southbound.Event{Empty: true})
	a := rdf.IRI("urn:a")
	if sizes := emit(t, g, southbound.Event{Quads: []rdf.Quad{{Subject: a, Predicate: a, Object: a}}}); !slices.Equal(sizes, []int{256, 256, 256, 88, 0, 1}) {
		t.Errorf("got messages of %v", sizes)
	}
}

func TestValuesThatCannotBeStoredBecomeDeadLetters(t *testing.T) {
	g := newPlant(t, "max_tags: 2\n").start()
	if sizes := emit(t, g, eventOf(3, tag.Int(7))); !slices.Equal(sizes, []int{2}) {
		t.Errorf("got messages of %v", sizes)
	}
	if all := letters(t, g); len(all) != 1 || string(all[0].Payload) != "\"t2\"\t\"\"\t1970-01-01T00:00:01Z\t\"7\"\n" {
		t.Errorf("got the dead letters %+v", all)
	}
	status := g.Status()
	if problems := status.Problems(); len(problems) != 1 || !strings.Contains(problems[0].Remedy, "raise max_tags") {
		t.Errorf("got the problems %q", problems)
	}

	huge := eventOf(2, tag.Int(8))
	huge.Readings[0].Value = tag.String(strings.Repeat("x", 25<<20))
	if sizes := emit(t, g, huge); !slices.Equal(sizes, []int{2, 1}) || len(letters(t, g)) != 2 {
		t.Errorf("got messages of %v, and %d dead letters", sizes, len(letters(t, g)))
	}
}

// A source that gives up waiting for room is sent its event again, which must
// then not be taken for a copy.
func TestEventThatWasNotStoredIsNoCopy(t *testing.T) {
	p := newPlant(t, "store: {max_size: 1MiB}\n")
	g := p.start()
	hold, _ := g.store.Log("plant").Cursor("test", true)
	in := g.now.Load().sources["feed"]
	for i := 0; g.Status().Store.Blocked == ""; i++ {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		_ = in.Emit(ctx, eventOf(1, tag.Bytes(noise(i)))) // The last one blocks.
		cancel()
	}
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	e := eventOf(1, tag.Int(42))
	if in.Emit(ctx, e) == nil {
		t.Fatal("a full store took an event")
	}

	end, _ := g.store.Log("plant").End()
	hold.Advance(end, nil)
	e.Redelivered = true
	emit(t, g, e)
	if all := readings(t, g, "plant"); all[len(all)-1].Value != tag.Int(42) {
		t.Error("the event was dropped")
	}
}

func noise(seed int) []byte {
	b := make([]byte, 32<<10)
	_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(b)
	return b
}
