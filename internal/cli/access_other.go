//go:build !linux

package cli

import "os"

// hideTyping takes nothing for a terminal on other systems.
func hideTyping(*os.File) (restore func(), isTerminal bool) { return nil, false }
