// Package meter simulates a single-phase power meter that speaks Modbus TCP.
//
// It is unit 1, refuses every write, and has these values:
//
//	hr:0  uint16        volts × 10
//	hr:1  uint16        amperes × 100
//	hr:2  float32 CDAB  kilowatts
//	hr:4  uint32 ABCD   watt-hours
//	co:0  bool          the breaker is closed
package meter

import (
	"fmt"
	"io"
	"log"
	"math"
	"time"

	"github.com/simonvetter/modbus"
)

const unit = 1

// The load swings about its mean, and the supply sags as the load rises.
const (
	meanWatts    = 4200
	swingWatts   = 1500
	swingSeconds = 45
	powerFactor  = 0.92
	startEnergy  = 1_250_000 // watt-hours
)

// Start serves the meter on addr, a host:port, until stop is called.
func Start(addr string) (stop func(), err error) {
	server, err := modbus.NewServer(&modbus.ServerConfiguration{
		URL: "tcp://" + addr, Logger: log.New(io.Discard, "", 0),
	}, meter{started: time.Now()})
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start the simulated meter: %w", err)
	}
	return func() { _ = server.Stop() }, nil // It can only fail to close a listener that is gone.
}

type meter struct{ started time.Time }

// registers returns the holding registers after a number of seconds.
func registers(seconds float64) []uint16 {
	const omega = 2 * math.Pi / swingSeconds
	watts := meanWatts + swingWatts*math.Sin(omega*seconds)
	joules := meanWatts*seconds + swingWatts*(1-math.Cos(omega*seconds))/omega
	volts := 234 - watts/1200 + 0.6*math.Sin(1.7*seconds)
	amperes := watts / volts / powerFactor

	power := math.Float32bits(float32(math.Round(watts) / 1000))
	energy := uint64(startEnergy + joules/3600)
	return []uint16{
		uint16(math.Round(volts * 10)),
		uint16(math.Round(amperes * 100)),
		uint16(power), uint16(power >> 16),
		uint16(energy >> 16), uint16(energy),
	}
}

// answer returns the part of a table that a request asks for.
func answer[T any](table []T, id uint8, write bool, start, count uint16) ([]T, error) {
	end := int(start) + int(count)
	switch {
	case id != unit:
		return nil, modbus.ErrGWTargetFailedToRespond
	case write:
		return nil, modbus.ErrIllegalFunction
	case end > len(table):
		return nil, modbus.ErrIllegalDataAddress
	}
	return table[start:end], nil
}

func (m meter) HandleHoldingRegisters(r *modbus.HoldingRegistersRequest) ([]uint16, error) {
	return answer(registers(time.Since(m.started).Seconds()), r.UnitId, r.IsWrite, r.Addr, r.Quantity)
}

func (meter) HandleCoils(r *modbus.CoilsRequest) ([]bool, error) {
	return answer([]bool{true}, r.UnitId, r.IsWrite, r.Addr, r.Quantity)
}

func (meter) HandleInputRegisters(r *modbus.InputRegistersRequest) ([]uint16, error) {
	return answer[uint16](nil, r.UnitId, false, r.Addr, r.Quantity)
}

func (meter) HandleDiscreteInputs(r *modbus.DiscreteInputsRequest) ([]bool, error) {
	return answer[bool](nil, r.UnitId, false, r.Addr, r.Quantity)
}
