//go:build !linux

package disk

// DropCache implements File. Only Linux can be asked to.
func (osFile) DropCache() {}
