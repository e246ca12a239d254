//go:build !unix

package file

import "os"

// lock passes, as it does on a filesystem without locks.
func lock(*os.File) error { return nil }
