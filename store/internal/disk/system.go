package disk

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// ErrLocked means that another process holds a folder.
var ErrLocked = errors.New("another gateway is using this store")

// Lock claims a folder until the result is closed or the process ends. It
// writes nothing, so it works on a full or read-only disk.
func Lock(dir string) (io.Closer, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		f.Close()
		if errors.Is(err, unix.EWOULDBLOCK) {
			return nil, ErrLocked
		}
		return nil, err
	}
	return f, nil
}

// Free returns the bytes that can still be written to a folder's disk.
func Free(dir string) (int64, error) {
	var stat unix.Statfs_t
	err := unix.Statfs(dir, &stat)
	return int64(stat.Bavail * uint64(stat.Bsize)), err
}

// IsFull reports whether a write failed for want of space.
func IsFull(err error) bool { return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) }

// SkipBadSectors reads the parts of a file that the disk reports as bad as
// zeros, so that they count as damage and the rest can be had.
type SkipBadSectors struct{ File io.ReaderAt }

// ReadAt implements io.ReaderAt.
func (s SkipBadSectors) ReadAt(p []byte, at int64) (int, error) {
	const sector = 4096
	done, err := s.File.ReadAt(p, at)
	if !errors.Is(err, unix.EIO) {
		return done, err
	}
	for done < len(p) {
		part := p[done:min(len(p), done+sector-int((at+int64(done))%sector))]
		n, err := s.File.ReadAt(part, at+int64(done))
		if errors.Is(err, unix.EIO) {
			clear(part)
		} else if err != nil {
			return done + n, err
		}
		done += len(part)
	}
	return done, nil
}
