package modbus

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/sourcetest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/southbound"
)

func TestOptionsAreChecked(t *testing.T) {
	for options, want := range map[string][]string{
		"url: 'tcp://[::1]', unit: 0": nil,
		"url: 'rtu:///dev/serial/by-path/pci-0000:00:14.0-port0', baud: 9600, parity: None, stop_bits: 2": nil,

		"every: 1s":                                                      {"url: is required"},
		"url: '127.0.0.1:502'":                                           {"write tcp://HOST:502"},
		"url: 'udp://127.0.0.1'":                                         {"unknown scheme"},
		"url: 'tcp://me:secret@127.0.0.1'":                               {"cannot hold a login"},
		"url: 'tcp://127.0.0.1:70000'":                                   {"port from 1 to 65535"},
		"url: 'tcp://127.0.0.1/7'":                                       {"nothing after the port"},
		"url: 'rtu://dev/ttyUSB0'":                                       {"three slashes"},
		"url: 'rtu:///dev/ttyUSB0?baud=9600'":                            {"keys of their own"},
		"url: 'rtuovertcp://127.0.0.1', unit: 0":                         {"unit: an RTU unit is from 1 to 247"},
		"url: 'tcp://127.0.0.1', baud: 9600":                             {"baud: is only for a serial port"},
		"url: 'tcp://127.0.0.1', byteorder: CDAB":                        {`did you mean "byte_order"`},
		"url: 'rtu:///dev/ttyUSB0', baud: 0, parity: mark, stop_bits: 3": {"baud:", "parity:", "stop_bits:"},
		"url: 'tcp://127.0.0.1', every: 0s, timeout: 1h, retries: -1, delay: 1h, unit: 256, byte_order: ACBD, " +
			"max_registers: 126, max_bits: 0, max_gap: -1": {
			"every:", "timeout:", "retries:", "delay:", "unit:", "byte_order:", "max_registers:", "max_bits:", "max_gap:",
		},
	} {
		_, err := sourcetest.New(t, Connector(), sourcetest.Config{Options: "{" + options + "}", Tags: rows("hr:0")})
		if err == nil && want == nil {
			continue
		}
		if err == nil || strings.Count(err.Error(), "\n")+1 != len(want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want %q", options, err, want)
		}
		wantError(t, err, want...)
	}
}

func TestRowsAreChecked(t *testing.T) {
	for _, c := range []struct {
		row  southbound.Tag
		want string
	}{
		{southbound.Tag{Address: "40001"}, "usually means hr:0,"},
		{southbound.Tag{Address: "7/400101.3"}, "usually means 7/hr:100.3,"},
		{southbound.Tag{Address: "3x0071"}, "usually means ir:70,"},
		{southbound.Tag{Address: "00005"}, "usually means co:4,"},
		{southbound.Tag{Address: "10005"}, "usually means di:4,"},
		{southbound.Tag{Address: "40000"}, "write the table and the wire address"},
		{southbound.Tag{Address: "12"}, "write the table and the wire address"},
		{southbound.Tag{Address: "holding:1"}, "the table is hr"},
		{southbound.Tag{Address: "hr:400001"}, "0 to 65535; a manual's 400001 is usually hr:0"},
		{southbound.Tag{Address: "hr:99999999999999999999"}, "0 to 65535"},
		{southbound.Tag{Address: "248/hr:1"}, "from 1 to 247"},
		{southbound.Tag{Address: "0/hr:1"}, "from 1 to 247"},
		{southbound.Tag{Address: "hr:1.16"}, "to 15"},
		{southbound.Tag{Address: "co:1.1"}, "single bit already"},
		{southbound.Tag{Address: "hr:1-4"}, "a tag has one address"},
		{southbound.Tag{Address: "hr:1", Member: "2"}, "no member"},
		{southbound.Tag{Address: "co:1", Datatype: "int16"}, "is a bool"},
		{southbound.Tag{Address: "hr:1.1", Datatype: "float32"}, "is a bool"},
		{southbound.Tag{Address: "hr:1", Datatype: "flaot32"}, `did you mean "float32"`},
		{southbound.Tag{Address: "hr:1", Datatype: "string"}, "needs its length"},
		{southbound.Tag{Address: "hr:1", Datatype: "string", Length: 126}, "at most 125"},
		{southbound.Tag{Address: "hr:1", Length: 10}, "length is for strings"},
		{southbound.Tag{Address: "hr:65535", Datatype: "int32"}, "run past"},
		{southbound.Tag{Address: "hr:1", ByteOrder: "big"}, "ABCD, CDAB, BADC or DCBA"},
		{southbound.Tag{Address: "hr:1", Every: time.Microsecond}, "every must be"},
		{southbound.Tag{Address: "hr:0", Datatype: "int16"}, "an earlier row"},
	} {
		_, err := sourcetest.New(t, Connector(), sourcetest.Config{
			Options: "url: rtuovertcp://127.0.0.1", Tags: append(rows("hr:0", "hr:0"), c.row, southbound.Tag{}),
		})
		if err == nil || strings.Count(err.Error(), "\n") != 1 {
			t.Errorf("%+v: got %v, want an error for it and one for the empty row", c.row, err)
		}
		wantError(t, err, "tags.csv:4: ", c.row.Address, c.want, "tags.csv:5: ")
	}
}

// serve accepts connections on loopback, and hands each to a function.
func serve(t *testing.T, handle func(net.Conn)) string {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			handle(conn)
			conn.Close()
		}
	}()
	return l.Addr().String()
}

func TestFaultsNameTheirStepAndRemedy(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	web := serve(t, func(conn net.Conn) {
		_, _ = conn.Write([]byte("HTTP/1.1 400 Bad Request\r\n"))
		_, _ = io.Copy(io.Discard, conn)
	})
	for _, c := range []struct {
		url    string
		step   southbound.Step
		remedy string
	}{
		{"tcp://" + serve(t, func(net.Conn) {}), southbound.StepNetwork, "no connection to spare"},
		{"tcp://" + testenv.FreeAddr(t), southbound.StepNetwork, "Modbus is switched on"},
		{"tcp://" + web, southbound.StepFirstValue, "check the port"},
		{"rtu://" + file + ".missing", southbound.StepNetwork, "plugged in"},
		{"rtu://" + file, southbound.StepNetwork, "check the path"},
	} {
		run := sourcetest.Start(t, Connector(), sourcetest.Config{Options: "{url: '" + c.url + "', " + patient + "}", Tags: rows("hr:0")})
		testenv.Eventually(t, "a failure", func() bool { return run.Supervisor.Status().Error != "" })
		run.Stop()
		wantText(t, run.Supervisor.Status().Error, string(c.step)+": ", c.remedy)
	}
}
