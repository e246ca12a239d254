package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/taglift/taglift/internal/probe"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

// maxHeard bounds the tags that browsing by listening remembers.
const maxHeard = 250_000

type browseCommand struct {
	configFlag
	Source string        `arg:"" help:"A source of the configuration."`
	From   string        `arg:"" optional:"" help:"An OPC UA node or path, Modbus registers such as hr:0-19, or the start of an MQTT or Sparkplug address."`
	For    time.Duration `default:"5s" help:"How long to listen to MQTT or Sparkplug."`
}

func (c *browseCommand) Run(e *env) error {
	source, err := c.probe(e, c.Source)
	if err != nil {
		return err
	}
	var all []southbound.Found
	if browser, ok := source.(southbound.Browser); ok {
		err = browser.Browse(e.ctx, c.From, func(f southbound.Found) { all = append(all, f) })
	} else {
		all, err = c.listen(e, source)
	}
	if len(all) > 0 {
		t := newTable(e.stdout, "ADDRESS", "MEMBER", "VALUE", "QUALITY", "UNIT", "ABOUT")
		for _, f := range all {
			meta := cmp.Or(f.Meta, &tag.Meta{})
			about := strings.Trim(strings.Join([]string{meta.Name, meta.Label, f.Note}, "  "), " ")
			t.row(f.Address, f.Member, fmt.Sprintf("%.40s", f.Value), f.Quality, meta.Unit, about)
		}
		err = errors.Join(err, t.flush())
	} else if err == nil {
		fmt.Fprintln(e.stderr, "Found nothing.")
	}
	if err != nil {
		fmt.Fprint(e.stderr, &trial{name: "source " + c.Source, err: err})
		return errSaid
	}
	return nil
}

// listen returns the latest reading of each tag that is heard for a while.
func (c *browseCommand) listen(e *env, source southbound.Source) (all []southbound.Found, err error) {
	fmt.Fprintf(e.stderr, "Listening for %v; --for changes that.\n", c.For)
	ctx, cancel := context.WithTimeout(e.ctx, c.For)
	defer cancel()
	latest := map[string]tag.Reading{}
	l := probe.Listener{Heard: func(r tag.Reading) {
		key := r.Address + "\x00" + r.Member
		if old, known := latest[key]; strings.HasPrefix(r.Address, c.From) && (known || len(latest) < maxHeard) {
			r.Meta = cmp.Or(r.Meta, old.Meta)
			latest[key] = r
		}
	}}
	status, err := l.Listen(ctx, source)
	if err == nil && !status.Up {
		err = &southbound.Fault{Step: southbound.StepNetwork, Err: fmt.Errorf("no answer within %v", c.For)}
	}
	for _, subject := range sortedKeys(status.Warnings) {
		fmt.Fprintf(e.stderr, "warning: %s: %s\n", plain(subject), plain(status.Warnings[subject]))
	}
	if l.Rejected != nil {
		fmt.Fprintf(e.stderr, "warning: %s could not be read; the first: %s\n", count(l.Rejects, "payload"), plain(l.Rejected.Error()))
	}
	for _, key := range sortedKeys(latest) {
		all = append(all, southbound.Found{Reading: latest[key]})
	}
	return all, err
}
