package modbus

import (
	"errors"
	"io/fs"
	"net"
	"syscall"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/modbus/internal/wire"
)

// fault gives an error of the bus its step and its remedy.
func (s *source) fault(err error) error {
	switch {
	case wire.Silent(err):
		return &southbound.Fault{Step: southbound.StepFirstValue, Err: err, Remedy: s.silenceRemedy(err)}
	case errors.Is(err, wire.ErrNotModbus):
		return &southbound.Fault{Step: southbound.StepFirstValue, Err: err,
			Remedy: "check the port; a converter that passes serial frames through needs rtuovertcp://"}
	case s.scheme == schemeSerial:
		return &southbound.Fault{Step: southbound.StepNetwork, Err: err, Remedy: serialRemedy(err)}
	}
	return &southbound.Fault{Step: southbound.StepNetwork, Err: err, Remedy: networkRemedy(err)}
}

func (s *source) silenceRemedy(err error) string {
	timeout, ok := errors.AsType[*wire.Timeout](err)
	switch {
	case !ok:
		return "check the unit's number, power and wiring, and the Modbus gateway's serial settings"
	case timeout.Late:
		return "raise timeout"
	case s.scheme == schemeTCP:
		return "check the unit's number (some devices want 0 or 255) and power; a converter that passes serial frames through needs rtuovertcp://"
	case s.scheme == schemeRTUOverTCP:
		return "check the unit's number, power and wiring, and the converter's serial settings; one that speaks Modbus TCP needs tcp://"
	case timeout.Garbled:
		return "check baud, parity and stop_bits, the line's termination, and that it has no other master and no two units of one number"
	}
	return "check the unit's number and power, baud, parity and stop_bits, and whether wires A and B are swapped"
}

func serialRemedy(err error) string {
	switch {
	case errors.Is(err, wire.ErrPortBusy):
		return "a running gateway, another source or another program holds it; stop that first, and put all of a line's units in one source"
	case errors.Is(err, fs.ErrPermission):
		return "add the gateway's user to the port's group, which is usually dialout"
	case errors.Is(err, wire.ErrNotSerial):
		return "check the path in url, and that the adapter supports this baud rate"
	}
	return "check that the adapter is plugged in, and the path in url; the names in /dev/serial/by-id do not change"
}

func networkRemedy(err error) string {
	_, unresolved := errors.AsType[*net.DNSError](err)
	switch {
	case unresolved:
		return "check the host's name in url, or give its IP address"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "check the port in url, and that Modbus is switched on in the device"
	case errors.Is(err, wire.ErrLost):
		return "the device may be restarting, allow only certain clients, or have no connection to spare"
	}
	return "check the address in url, the device's power and cable, and any firewall on the way"
}
