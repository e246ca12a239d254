package store

import (
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/tag"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func patient(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	t.Cleanup(cancel)
	return ctx
}

// options commit only when a test asks, or a whole commit is pending.
func options(dir string) Options {
	return Options{Dir: dir, Site: "site", Limits: Limits{MaxSize: MinSize, CommitEvery: time.Hour}}
}

func start(t testing.TB, o Options) *Store {
	t.Helper()
	s, err := Open(o)
	check(t, err)
	t.Cleanup(func() { s.Close() })
	s.Start()
	return s
}

var plainTemplate = sync.OnceValue(func() *message.Template {
	observation := rdf.Variable("observation")
	return must(message.NewTemplate(nil, []rdf.Triple{
		{Subject: observation, Predicate: rdf.IRI("urn:x:sensor"), Object: rdf.Variable("sensor")},
		{Subject: observation, Predicate: rdf.IRI("urn:x:value"), Object: rdf.Variable("value")},
	}, nil))
})

func seriesNamed(name string) *message.Series {
	return message.NewSeries(plainTemplate(), message.Tag{Base: "https://plant.example/", Name: name})
}

var counter, filler = seriesNamed("counter"), seriesNamed("filler")

// numbered returns a message that holds n, was received n seconds into 1970, and
// has some bytes that do not compress.
func numbered(n uint64, padding int) message.Message {
	noise := make([]byte, padding)
	_, _ = rand.NewChaCha8([32]byte{byte(n), byte(n >> 8), byte(n >> 16)}).Read(noise)
	return message.Message{Source: "test", Received: int64(n) * 1e9, Readings: []message.Reading{
		{Series: counter, Value: tag.Uint(n)},
		{Series: filler, Value: tag.Bytes(noise), Index: 1},
	}}
}

func numberOf(m *message.Message) uint64 { return m.Readings[0].Value.Uint() }

func put(t testing.TB, l *Log, messages ...message.Message) {
	t.Helper()
	check(t, l.Append(Entry{Messages: messages}))
	check(t, l.store.Sync(patient(t)))
}

// extend commits n messages, one at a time, each numbered by its offset.
func extend(t testing.TB, l *Log, n, padding int) {
	t.Helper()
	for range n {
		end, _ := l.End()
		put(t, l, numbered(end, padding))
	}
}

// books say what became of the offsets that a reader went over.
type books struct{ delivered, dropped, damaged uint64 }

// audit reads to the end, and checks that each message is numbered by its offset.
func audit(t testing.TB, l *Log, from uint64) (b books) {
	t.Helper()
	r := l.Read(from)
	defer r.Close()
	for {
		batch, err := r.Next()
		if check(t, err); batch.IsEmpty() {
			return b
		}
		b.dropped, b.damaged = b.dropped+batch.Dropped, b.damaged+batch.Damaged
		for i := range batch.Messages {
			m, want := &batch.Messages[i], from+b.delivered+b.dropped+b.damaged
			if m.ID.Offset != want || numberOf(m) != want {
				t.Fatalf("got message %d at offset %d, want %d", numberOf(m), m.ID.Offset, want)
			}
			b.delivered++
		}
	}
}

func expectBooks(t testing.TB, l *Log, want books) {
	t.Helper()
	if got := audit(t, l, 0); got != want {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func filesLike(dir, pattern string) []string {
	return must(filepath.Glob(filepath.Join(dir, logFolder, pattern)))
}

func sizeOf(files []string) (size int64) {
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			size += info.Size()
		}
	}
	return size
}

// listing changes when anything in a folder is written.
func listing(t testing.TB, dir string) (text string) {
	check(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			text += fmt.Sprintln(path, info.Size(), info.ModTime())
		}
		return err
	}))
	return text
}

func numbersIn(t testing.TB, l *Log) (numbers []uint64) {
	for m, err := range l.Messages(0) {
		check(t, err)
		numbers = append(numbers, numberOf(m))
	}
	return numbers
}
