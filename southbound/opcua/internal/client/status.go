package client

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gopcua/opcua/ua"
)

// Status is a server's status code as an error, under the name that manuals use.
type Status ua.StatusCode

func (s Status) Error() string {
	known, ok := ua.StatusCodes[s.code()]
	if !ok {
		return fmt.Sprintf("status 0x%08X", uint32(s))
	}
	return fmt.Sprintf("%s (0x%08X)", strings.TrimPrefix(known.Name, "Status"), uint32(s))
}

// Unwrap returns the code without its flag bits.
func (s Status) Unwrap() error { return s.code() }

func (s Status) code() ua.StatusCode { return ua.StatusCode(s) &^ 0xffff }

// Is reports whether err stems from one of the given codes or, if none is given,
// from any.
func Is(err error, codes ...ua.StatusCode) bool {
	code, ok := errors.AsType[ua.StatusCode](err)
	return ok && (len(codes) == 0 || slices.Contains(codes, code))
}
