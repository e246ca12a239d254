package modbus

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/taglift/taglift/internal/sourcetest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/modbus/internal/wire"
	"github.com/taglift/taglift/tag"
)

// python is Debian's, which has Debian's pymodbus.
const python = "/usr/bin/python3"

// pymodbus is a running testdata/server.py.
type pymodbus struct {
	scheme    string
	addr      string // a host:port, or our end of a pair of ptys
	far       string // the server's end
	processes []*testenv.Process
}

func startPymodbus(t *testing.T, scheme string) *pymodbus {
	t.Helper()
	if exec.Command(python, "-c", "import pymodbus, serial_asyncio").Run() != nil {
		testenv.Missing(t, "needs python3-pymodbus and python3-serial-asyncio; `make test` installs them")
	}
	p := &pymodbus{scheme: scheme, addr: testenv.FreeAddr(t)}
	if scheme == schemeSerial {
		dir := t.TempDir()
		p.addr, p.far = filepath.Join(dir, "near"), filepath.Join(dir, "far")
	}
	p.start(t)
	return p
}

func (p *pymodbus) start(t *testing.T) {
	t.Helper()
	run := func(name string, args ...string) *testenv.Process {
		p.processes = append(p.processes, testenv.Start(t, exec.Command(name, args...)))
		return p.processes[len(p.processes)-1]
	}
	if p.scheme != schemeSerial {
		run(python, "testdata/server.py", p.scheme, testenv.Port(p.addr)).WaitListening(p.addr)
		return
	}
	run(testenv.Program(t, "socat"), "-d", "-d", "pty,raw,echo=0,link="+p.addr, "pty,raw,echo=0,link="+p.far).
		WaitFor("starting data transfer loop")
	run(python, "testdata/server.py", p.scheme, p.far).WaitFor("serving")
}

// stop lets socat remove its links, as the ptys' numbers will be used again.
func (p *pymodbus) stop() {
	for _, process := range p.processes {
		process.Stop(syscall.SIGTERM)
	}
	p.processes = nil
}

func (p *pymodbus) config(options string, tags ...southbound.Tag) sourcetest.Config {
	return sourcetest.Config{Options: fmt.Sprintf("{url: '%s://%s', every: 100ms, %s}", p.scheme, p.addr, options), Tags: tags}
}

// patient is for tests in which nothing should time out.
const patient = "timeout: 30s"

// persistent is for tests in which a frame may be lost.
const persistent = "timeout: 2s, retries: 10"

// eachTransport runs a test against a server of its own for each scheme.
func eachTransport(t *testing.T, test func(*testing.T, *pymodbus)) {
	t.Parallel()
	for _, scheme := range []string{schemeTCP, schemeSerial, schemeRTUOverTCP} {
		t.Run(scheme, func(t *testing.T) {
			t.Parallel()
			test(t, startPymodbus(t, scheme))
		})
	}
}

// expect checks that the tags' first two readings have the given values.
func (p *pymodbus) expect(t *testing.T, want map[string]tag.Value, tags ...southbound.Tag) {
	t.Helper()
	run := sourcetest.Start(t, Connector(), p.config(patient, tags...))
	for address, value := range want {
		for _, r := range run.WaitReadings(address, 2) {
			if r != (tag.Reading{Address: address, Value: value}) {
				t.Errorf("%s: got %v %v, want %v", address, r.Quality, r.Value, value)
			}
		}
	}
	run.Stop()
}

func TestReadsEveryTableTypeAndByteOrder(t *testing.T) {
	eachTransport(t, func(t *testing.T, p *pymodbus) {
		var tags []southbound.Tag
		want := map[string]tag.Value{}
		add := func(row southbound.Tag, v tag.Value) { tags, want[row.Address] = append(tags, row), v }
		for i, order := range []string{"ABCD", "CDAB", "BADC", "DCBA"} {
			for _, v := range []struct {
				offset   int
				datatype string
				value    tag.Value
			}{
				{0, "int16", tag.Int(-1234)}, {1, "uint16", tag.Int(54321)},
				{2, "int32", tag.Int(-123456789)}, {4, "uint32", tag.Int(3123456789)}, {6, "float32", tag.Float32(0.1)},
				{8, "int64", tag.Int(-1234567890123456789)}, {12, "uint64", tag.Uint(18446744073709551557)},
				{16, "float64", tag.Float64(-2.718281828459045)},
			} {
				add(southbound.Tag{Address: fmt.Sprintf("hr:%d", 100+20*i+v.offset), Datatype: v.datatype, ByteOrder: order}, v.value)
			}
		}
		add(southbound.Tag{Address: "hr:10", Datatype: "string", Length: 4}, tag.String("Pump 7"))
		add(southbound.Tag{Address: "ir:2", Datatype: "float32"}, tag.Float32(231.2))
		add(southbound.Tag{Address: "hr:5.3"}, tag.Bool(true))
		add(southbound.Tag{Address: "hr:5.2"}, tag.Bool(false))
		add(southbound.Tag{Address: "3/hr:6"}, tag.Int(3))
		add(southbound.Tag{Address: "co:2"}, tag.Bool(true))
		for a := 1020; a < 1300; a++ { // More than a request holds.
			add(southbound.Tag{Address: fmt.Sprint("hr:", a)}, tag.Int(int64(a)))
		}
		for a := 1; a < 2100; a += 100 {
			add(southbound.Tag{Address: fmt.Sprint("di:", a)}, tag.Bool(a%3 == 0))
		}
		p.expect(t, want, tags...)
	})
}

func TestCoilBlockThatDoesNotStartAtZero(t *testing.T) {
	eachTransport(t, func(t *testing.T, p *pymodbus) {
		p.expect(t, map[string]tag.Value{
			"co:4": tag.Bool(false), "co:5": tag.Bool(false), "co:6": tag.Bool(true), "co:7": tag.Bool(false),
		}, rows("co:4", "co:5", "co:6", "co:7")...)
	})
}

func TestRefusedRegisterLeavesItsNeighboursFlowing(t *testing.T) {
	eachTransport(t, func(t *testing.T, p *pymodbus) {
		run := sourcetest.Start(t, Connector(), p.config(patient, rows("hr:1015", "hr:1016", "hr:1017", "hr:1018")...))
		run.WaitReadings("hr:1018", 3)
		wantReadings(t, run, "hr:1017", "Bad:2")
		wantReadings(t, run, "hr:1016", "1016+")
		wantWarning(t, run, "hr:1017", "exception 2")
	})
}

func TestPoweredOffUnitLeavesTheOthersFlowing(t *testing.T) {
	eachTransport(t, func(t *testing.T, p *pymodbus) {
		run := sourcetest.Start(t, Connector(), p.config("timeout: 500ms", rows("1/hr:6", "2/hr:6", "3/hr:6")...))
		run.WaitReadings("1/hr:6", 10)
		run.WaitReadings("3/hr:6", 10)
		testenv.Eventually(t, "a warning of unit 2 alone", func() bool {
			status := run.Supervisor.Status()
			return status.Up && status.Warnings["unit 2"] != "" && status.Warnings["unit 1"]+status.Warnings["unit 3"] == ""
		})
		for _, r := range run.Readings("") {
			if r.Quality == tag.Good && r.Value.String()+"/hr:6" != r.Address {
				t.Errorf("%s has the value %v", r.Address, r.Value)
			}
		}
	})
}

func TestManualNumberIsNotGuessedAndBrowsingShowsRawWords(t *testing.T) {
	t.Parallel()
	p := startPymodbus(t, schemeTCP)
	_, err := sourcetest.New(t, Connector(), p.config(patient, southbound.Tag{Address: "30001", Datatype: "float32"}))
	wantError(t, err, "tags.csv:2:", "usually means ir:0,")

	// One register off, with the words swapped, still looks like a voltage.
	found, err := browse(t, Connector(), p.config(patient), "ir:0-1")
	if err != nil || len(found) != 2 {
		t.Fatal(found, err)
	}
	wantText(t, found[0], "ir:0 17254 raw 4366 199A 4367 3333;", "float32 ABCD=230.1 ")
	wantText(t, found[1], "ir:1 6554 raw 199A 4367 3333 4365;", " CDAB=231.1 ")
}

func TestPollingResumesAfterTheDeviceWasGone(t *testing.T) {
	eachTransport(t, func(t *testing.T, p *pymodbus) {
		run := sourcetest.Start(t, Connector(), p.config(persistent, rows("hr:6")...))
		run.WaitReadings("hr:6", 1)
		p.stop()
		testenv.Eventually(t, "a failure to connect", func() bool {
			text := run.Supervisor.Status().Error
			return strings.Contains(text, "refused") || strings.Contains(text, "no such file")
		})
		seen := len(run.Readings("hr:6"))
		p.start(t)
		run.WaitReadings("hr:6", seen+1)
		wantReadings(t, run, "hr:6", "1+ Stale 1+")
		if len(run.Gaps()) != 1 {
			t.Errorf("gaps: %v", run.Gaps())
		}
		run.Stop()
	})
}

func TestBroadcastOnASerialLineIsDiscarded(t *testing.T) {
	t.Parallel()
	p := startPymodbus(t, schemeSerial)
	run := sourcetest.Start(t, Connector(), p.config(persistent, rows("hr:6", "hr:1000")...))
	run.WaitReadings("hr:6", 1)
	line, err := os.OpenFile(p.far, os.O_WRONLY|syscall.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer line.Close()
	if _, err := line.Write(broadcast()); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the broadcast to be discarded", func() bool { return count(run, "discarded_bytes") > 0 })
	run.WaitReadings("hr:1000", len(run.Readings("hr:1000"))+2)
	wantReadings(t, run, "hr:6", "1+")
	wantReadings(t, run, "hr:1000", "1000+")
}

func TestProbeBesideAGatewayFindsTheSerialPortBusy(t *testing.T) {
	t.Parallel()
	p := startPymodbus(t, schemeSerial)
	config := p.config(patient, rows("hr:6")...)
	run := sourcetest.Start(t, Connector(), config)
	run.WaitUp(true)
	config.Probe = true
	_, err := browse(t, Connector(), config, "")
	if !errors.Is(err, wire.ErrPortBusy) {
		t.Fatalf("browsing gave %v", err)
	}
	wantFault(t, err, southbound.StepNetwork, "a running gateway")
	run.WaitReadings("hr:6", len(run.Readings("hr:6"))+2)
	wantReadings(t, run, "hr:6", "1+")

	run.Stop()
	if found, err := browse(t, Connector(), config, ""); err != nil || len(found) != 1 {
		t.Errorf("once the port was free, browsing gave %v, %v", found, err)
	}
}

func TestSuite(t *testing.T) {
	for _, scheme := range []string{schemeTCP, schemeRTUOverTCP} {
		t.Run(scheme, func(t *testing.T) {
			p := startPymodbus(t, scheme)
			sourcetest.Suite(t, Connector(), sourcetest.Peer{
				Addr: p.addr, Address: "hr:90",
				Config: func(addr string) sourcetest.Config {
					return (&pymodbus{scheme: scheme, addr: addr}).config("", rows("hr:90")...)
				},
				Restart: func(t *testing.T) { p.stop(); p.start(t) },
			})
		})
	}
}
