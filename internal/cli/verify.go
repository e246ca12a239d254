package cli

import (
	"fmt"

	"github.com/taglift/taglift/store"
)

type storeCommand struct {
	Verify verifyCommand `cmd:"" help:"Read every stored message, and list the damage."`
}

type verifyCommand struct{ storePaths }

func (c *verifyCommand) Run(e *env) (failure error) {
	logs, err := c.logs(e)
	if err != nil {
		return err
	}
	if len(logs) == 0 {
		fmt.Fprintln(e.stdout, "There are no segments.")
	}
	for _, l := range logs {
		var lost uint64
		good, err := l.Verify(func(d store.Damage) {
			lost, failure = lost+d.Messages, errSaid
			fmt.Fprintln(e.stdout, d)
		})
		if err != nil {
			return err
		}
		fmt.Fprintf(e.stdout, "%s: %s whole, %d damaged\n", l.Name(), count(good, "message"), lost)
	}
	return failure
}
