package testenv

import (
	"os/exec"
	"syscall"
)

// Favour is for a server that misses its own deadlines beside busy tests. It gets a
// session of its own, among which Linux usually shares the processors. As Ctrl-C
// does not reach it there, it is killed when the test's process ends.
func Favour(cmd *exec.Cmd) *exec.Cmd {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	return cmd
}
