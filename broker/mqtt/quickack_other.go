//go:build !linux

package mqtt

import "net"

// quickAck needs a socket option that only Linux has.
func quickAck(net.Conn) {}
