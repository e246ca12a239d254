//go:build !linux

package testenv

import "os/exec"

// Favour only has an effect on Linux.
func Favour(cmd *exec.Cmd) *exec.Cmd { return cmd }
