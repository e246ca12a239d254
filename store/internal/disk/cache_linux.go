package disk

import "golang.org/x/sys/unix"

// DropCache implements File. A filesystem that refuses has no such cache.
func (f osFile) DropCache() { _ = unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_DONTNEED) }
