package meter_test

import (
	"errors"
	"math"
	"testing"

	client "github.com/simonvetter/modbus"

	"github.com/taglift/taglift/internal/demo/meter"
	"github.com/taglift/taglift/internal/sourcetest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/modbus"
	"github.com/taglift/taglift/tag"
)

func start(t *testing.T) string {
	t.Helper()
	addr := testenv.FreeAddr(t)
	stop, err := meter.Start(addr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return addr
}

func TestReaderSeesPlausibleChangingValues(t *testing.T) {
	run := sourcetest.Start(t, modbus.Connector(), sourcetest.Config{
		Options: "{url: 'tcp://" + start(t) + "', every: 50ms, timeout: 30s}",
		Tags: []southbound.Tag{
			{Address: "co:0"},
			{Address: "hr:0"},
			{Address: "hr:1"},
			{Address: "hr:2", Datatype: "float32", ByteOrder: "CDAB"},
			{Address: "hr:4", Datatype: "uint32"},
		},
	})
	for _, address := range []string{"hr:0", "hr:1", "hr:2", "hr:4"} {
		testenv.Eventually(t, address+" to change", func() bool {
			readings := run.WaitReadings(address, 1)
			return readings[0].Value != readings[len(readings)-1].Value
		})
	}
	for _, e := range run.Events() {
		if len(e.Readings) != 5 || e.Readings[0].Value != tag.Bool(true) {
			t.Fatalf("a poll gave %v", e.Readings)
		}
		number := func(i int) float64 { f, _ := e.Readings[i].Value.Float(); return f }
		volts, amperes, kilowatts, energy := number(1)/10, number(2)/100, number(3), number(4)
		if math.Abs(volts-230) > 5 || math.Abs(kilowatts*1000/(volts*amperes)-0.92) > 0.01 || math.Abs(energy-1_250_000) > 1000 {
			t.Fatalf("implausible: %v V, %v A, %v kW, %v Wh", volts, amperes, kilowatts, energy)
		}
	}
}

func TestWritesAreRefused(t *testing.T) {
	c, err := client.NewClient(&client.ClientConfiguration{URL: "tcp://" + start(t), Timeout: testenv.Patience})
	if err == nil {
		err = c.Open()
	}
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	for _, err := range []error{c.WriteCoil(0, false), c.WriteRegister(0, 1)} {
		if !errors.Is(err, client.ErrIllegalFunction) {
			t.Errorf("a write gave %v", err)
		}
	}
}

func TestTakenAddressIsAnError(t *testing.T) {
	if stop, err := meter.Start(start(t)); err == nil {
		stop()
		t.Error("two meters started on one address")
	}
}
