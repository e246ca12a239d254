package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

// Result is how a try ended.
type Result struct {
	// Found says what showed that the connection works, such as the first value.
	Found string
	// Err is a *southbound.Fault where the step that failed is known, for a sink too.
	Err error
	// Offline says that a sink got as far as it did without using the network.
	Offline  bool
	Warnings map[string]string
}

const checkTheWay = "check the address and port, the cabling, and any firewall between"

func noAnswer(timeout time.Duration) error {
	return &southbound.Fault{Step: southbound.StepNetwork, Err: fmt.Errorf("no answer within %v", timeout), Remedy: checkTheWay}
}

func usable(r tag.Reading) bool { return r.Quality != tag.Bad && r.Value.Kind() != tag.KindNone }

func describe(r tag.Reading) string {
	return fmt.Sprintf("%s = %.60s", strings.TrimSpace(r.Address+" "+r.Member), r.Value)
}

// Source runs a source up to its first usable value.
func Source(ctx context.Context, source southbound.Source, timeout time.Duration) (result Result) {
	ctx, done := context.WithTimeout(ctx, timeout)
	defer done()
	l := Listener{Heard: func(r tag.Reading) {
		if result.Found == "" && usable(r) {
			result.Found = describe(r)
			// The rest of the first round may yet show a missing tag.
			time.AfterFunc(500*time.Millisecond, done)
		}
	}}
	status, err := l.Listen(ctx, source)
	switch result.Warnings = status.Warnings; {
	case result.Found != "":
	case err != nil:
		result.Err = err
	case l.Rejected != nil:
		result.Err = &southbound.Fault{
			Step: southbound.StepFirstValue, Err: l.Rejected, Remedy: "check the source's payload options against what the device sends",
		}
	case status.Up:
		result.Err = &southbound.Fault{
			Step: southbound.StepFirstValue, Err: fmt.Errorf("connected, but no good value came within %v", timeout),
			Remedy: "check that the device is sending, and that the topics or addresses are right",
		}
	default:
		result.Err = noAnswer(timeout)
	}
	return result
}

// maxPeeks bounds the folders that Peek opens.
const maxPeeks = 6

// Peek is Source for a browser that has no tags yet: it looks for any value. To
// find none is no error.
func Peek(ctx context.Context, source southbound.Browser, timeout time.Duration) (result Result) {
	ctx, done := context.WithTimeout(ctx, timeout)
	defer done()
	look := source.Browse
	if lister, ok := source.(southbound.Lister); ok {
		look = lister.List
	}
	answered := false
	for folders, n := []string{""}, 0; len(folders) > 0 && n < maxPeeks && ctx.Err() == nil; n++ {
		var below []string
		err := look(ctx, folders[0], func(f southbound.Found) {
			if answered = true; f.Folder {
				below = append(below, f.Address)
			} else if usable(f.Reading) {
				result.Found = cmp.Or(result.Found, describe(f.Reading))
				done()
			}
		})
		switch {
		case err == nil || answered:
			folders = append(below, folders[1:]...)
		case errors.Is(ctx.Err(), context.DeadlineExceeded):
			return Result{Err: noAnswer(timeout)}
		default:
			return Result{Err: err}
		}
	}
	return result
}
