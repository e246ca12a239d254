package redis

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// origin is before every entry.
const origin = "0-0"

// id is that of an entry: a time in milliseconds, and a number within it.
type id struct{ ms, n uint64 }

// parseID reads an ID that is known to be valid.
func parseID(text string) (i id) {
	ms, n, _ := strings.Cut(text, "-")
	i.ms, _ = strconv.ParseUint(ms, 10, 64)
	i.n, _ = strconv.ParseUint(n, 10, 64)
	return i
}

func (i id) after(j id) bool { return i.ms > j.ms || i.ms == j.ms && i.n > j.n }

// previous returns the position from which the entry is the next one read.
func (i id) previous() string {
	switch {
	case i.n > 0:
		return fmt.Sprintf("%d-%d", i.ms, i.n-1)
	case i.ms > 0:
		return fmt.Sprintf("%d-%d", i.ms-1, uint64(math.MaxUint64))
	}
	return origin
}
