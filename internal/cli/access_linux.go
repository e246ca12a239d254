package cli

import (
	"os"

	"golang.org/x/sys/unix"
)

// hideTyping turns off a terminal's echo.
func hideTyping(f *os.File) (restore func(), isTerminal bool) {
	fd := int(f.Fd())
	before, err := unix.IoctlGetTermios(fd, unix.TCGETS)
	if err != nil {
		return nil, false
	}
	hidden := *before
	hidden.Lflag &^= unix.ECHO
	return func() { _ = unix.IoctlSetTermios(fd, unix.TCSETS, before) }, unix.IoctlSetTermios(fd, unix.TCSETS, &hidden) == nil
}
