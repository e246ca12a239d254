package mqtt

import (
	"net"
	"syscall"
)

// quickAck stops TCP from delaying its next acknowledgements, as it does after a
// write. Mosquitto by default sends one message and holds the rest until that is
// acknowledged, so the delay would cost 40 ms for each window of messages.
func quickAck(socket net.Conn) {
	if conn, ok := socket.(syscall.Conn); ok {
		if raw, err := conn.SyscallConn(); err == nil {
			// A failure costs only speed.
			_ = raw.Control(func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_QUICKACK, 1) })
		}
	}
}
