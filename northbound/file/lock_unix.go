//go:build unix

package file

import (
	"errors"
	"os"
	"syscall"
)

// lock fails if another writer has the file. A filesystem without locks passes.
func lock(file *os.File) error {
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return err
	}
	return nil
}
