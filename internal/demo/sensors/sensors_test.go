package sensors_test

import (
	"testing"
	"time"

	"github.com/taglift/taglift/internal/demo/sensors"
	"github.com/taglift/taglift/internal/sourcetest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/southbound/mqtt"
	"github.com/taglift/taglift/tag"
)

func TestTheGatewayReadsBothMachines(t *testing.T) {
	addr, begin := testenv.FreeAddr(t), time.Now().Truncate(time.Millisecond)
	for _, start := range []func(string) (func(), error){sensors.StartBroker, sensors.Start} {
		stop, err := start(addr)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(stop)
	}
	if _, err := sensors.StartBroker(addr); err == nil {
		t.Error("a second broker started on the same port")
	}
	run := sourcetest.Start(t, mqtt.Connector(), sourcetest.Config{Options: "url: mqtt://" + addr + "\ntopics: [\"plant/#\"]\ntime: /ts"})
	for address, about := range map[string]float64{"plant/line1/oven1#/temperature": 180, "plant/line1/dryer1#/humidity": 32} {
		r := run.WaitReadings(address, 2)[1]
		if f, _ := r.Value.Float(); r.Value.Kind() != tag.KindFloat64 || f < 0.9*about || f > 1.1*about || r.Time.Before(begin) {
			t.Errorf("got %+v", r)
		}
	}
}
