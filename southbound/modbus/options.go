package modbus

import (
	"cmp"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"go.bug.st/serial"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/modbus/internal/point"
	"github.com/taglift/taglift/southbound/modbus/internal/poll"
	"github.com/taglift/taglift/southbound/modbus/internal/wire"
)

// The schemes of a source's URL.
const (
	schemeTCP        = "tcp"
	schemeSerial     = "rtu"
	schemeRTUOverTCP = "rtuovertcp"
)

// The bounds of a poll rate.
const (
	minEvery = time.Millisecond
	maxEvery = 7 * 24 * time.Hour
)

const urlForms = "write tcp://HOST:502, rtuovertcp://HOST:PORT or rtu:///dev/ttyUSB0"

type options struct {
	URL          string        `yaml:"url"`
	Every        time.Duration `yaml:"every"`
	Unit         int           `yaml:"unit"`
	ByteOrder    string        `yaml:"byte_order"`
	Timeout      time.Duration `yaml:"timeout"`
	Retries      int           `yaml:"retries"`
	Delay        time.Duration `yaml:"delay"`
	MaxRegisters int           `yaml:"max_registers"`
	MaxBits      int           `yaml:"max_bits"`
	MaxGap       int           `yaml:"max_gap"`
	Baud         int           `yaml:"baud"`
	Parity       string        `yaml:"parity"`
	StopBits     int           `yaml:"stop_bits"`
}

// settings are checked options, in the forms that the parts of a source take.
type settings struct {
	scheme   string
	link     wire.Config
	defaults point.Defaults
	polling  poll.Config
}

func readOptions(section southbound.Options) settings {
	o := options{
		Every: time.Second, Unit: 1, ByteOrder: string(point.ABCD), Timeout: time.Second, Retries: 1,
		MaxRegisters: wire.MaxRegisters, MaxBits: wire.MaxBits, MaxGap: 8,
		Baud: 19200, Parity: "even", StopBits: 1,
	}
	section.Decode(&o)
	within(section, "every", &o.Every, minEvery, maxEvery)
	within(section, "timeout", &o.Timeout, 10*time.Millisecond, time.Minute)
	within(section, "retries", &o.Retries, 0, 10)
	within(section, "delay", &o.Delay, 0, 10*time.Second)
	within(section, "max_registers", &o.MaxRegisters, 1, wire.MaxRegisters)
	within(section, "max_bits", &o.MaxBits, 1, wire.MaxBits)
	within(section, "max_gap", &o.MaxGap, 0, wire.MaxRegisters)

	scheme, target := o.endpoint(section)
	s := settings{
		scheme: scheme,
		link:   wire.Config{Open: wire.Dial(target), RTU: scheme == schemeSerial || scheme == schemeRTUOverTCP, Timeout: o.Timeout, Delay: o.Delay},
		polling: poll.Config{
			Unit: uint8(o.Unit), Every: o.Every, Timeout: o.Timeout, Retries: o.Retries,
			Limits: poll.Limits{Registers: o.MaxRegisters, Bits: o.MaxBits, Gap: o.MaxGap},
		},
	}
	if scheme == schemeTCP || scheme == schemeRTUOverTCP {
		for _, key := range []string{"baud", "parity", "stop_bits"} {
			if section.Has(key) {
				section.Errorf(key, "is only for a serial port (rtu://); a converter's line is set in the converter")
			}
		}
	} else {
		var mode serial.Mode
		mode, s.link.Character = o.line(section)
		s.link.Open = wire.Serial(target, mode)
	}

	order, err := point.ParseOrder(o.ByteOrder)
	if err != nil {
		section.Errorf("byte_order", "%v", err)
	}
	s.defaults = point.Defaults{Unit: uint8(o.Unit), RTU: s.link.RTU, Order: order, MaxRegisters: o.MaxRegisters}
	if err := s.defaults.CheckUnit(o.Unit); err != nil {
		section.Errorf("unit", "%v", err)
	}
	return s
}

// within reports an option that is out of range, and relaxes it so that it
// causes no further errors.
func within[T cmp.Ordered](section southbound.Options, key string, value *T, low, high T) {
	if *value < low || *value > high {
		section.Errorf(key, "must be from %v to %v", low, high)
		*value = high
	}
}

// endpoint returns the URL's scheme, and its host:port or path. Errors do not
// quote the URL, which may have been expanded from a secret.
func (o *options) endpoint(section southbound.Options) (scheme, target string) {
	fail := func(problem string) (string, string) {
		section.Errorf("url", "%s; %s", problem, urlForms)
		return "", ""
	}
	if o.URL == "" {
		return fail("is required")
	}
	// A port's path is taken as it stands: those under /dev/serial hold colons.
	if path, ok := strings.CutPrefix(o.URL, schemeSerial+"://"); ok {
		switch {
		case strings.Contains(path, "?"):
			return fail("takes no settings, as baud, parity and stop_bits are keys of their own")
		case !strings.HasPrefix(path, "/") || path == "/":
			return fail("needs the absolute path of a serial port, and so three slashes")
		}
		return schemeSerial, path
	}
	u, err := url.Parse(o.URL)
	switch {
	case err != nil || u.Hostname() == "":
		return fail("is not a URL with a host")
	case u.Scheme != schemeTCP && u.Scheme != schemeRTUOverTCP:
		return fail("has an unknown scheme")
	case u.User != nil:
		return fail("cannot hold a login, as Modbus has none")
	case strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "":
		return fail("takes nothing after the port, and the unit is a key of its own")
	}
	port := cmp.Or(u.Port(), "502")
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return fail("needs a port from 1 to 65535")
	}
	return u.Scheme, net.JoinHostPort(u.Hostname(), port)
}

// line returns a serial line's settings, and how long a byte takes on it.
func (o *options) line(section southbound.Options) (serial.Mode, time.Duration) {
	within(section, "baud", &o.Baud, 300, 4_000_000)
	within(section, "stop_bits", &o.StopBits, 1, 2)
	parity, ok := map[string]serial.Parity{
		"none": serial.NoParity, "even": serial.EvenParity, "odd": serial.OddParity,
	}[strings.ToLower(o.Parity)]
	if !ok {
		section.Errorf("parity", "must be even, odd or none")
	}
	mode := serial.Mode{BaudRate: o.Baud, DataBits: 8, Parity: parity, StopBits: serial.OneStopBit}
	if o.StopBits == 2 {
		mode.StopBits = serial.TwoStopBits
	}
	bits := 1 + mode.DataBits + o.StopBits
	if parity != serial.NoParity {
		bits++
	}
	return mode, time.Duration(bits) * time.Second / time.Duration(o.Baud)
}
