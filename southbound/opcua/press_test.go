package opcua_test

import (
	"reflect"
	"testing"

	"github.com/taglift/taglift/internal/demo/press"
	"github.com/taglift/taglift/internal/sourcetest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/opcua"
	"github.com/taglift/taglift/tag"
)

func TestReadsTheDemoPress(t *testing.T) {
	addr := testenv.FreeAddr(t)
	stop, err := press.Start(addr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	const force, oil, strokes, state = "nsu=urn:plant;s=Press.Force", "ns=2;s=Press.OilTemp", "nsu=urn:plant;s=Press.Strokes", "nsu=urn:plant;s=Press.State"
	run := sourcetest.Start(t, opcua.Connector(), sourcetest.Config{
		Options: "{url: 'opc.tcp://" + addr + "', security: none, browse: Press}",
		Tags:    []southbound.Tag{{Address: force}, {Address: oil}},
	})
	states := map[int64]string{0: "idle", 1: "running", 2: "fault"}
	for address, want := range map[string]struct {
		kind tag.Kind
		meta tag.Meta
	}{
		force:   {tag.KindFloat32, tag.Meta{Name: "Press/Force", Asset: "Press", Label: "Ram force", Unit: "unece:B47"}},
		oil:     {tag.KindFloat64, tag.Meta{Name: "Press/OilTemp", Asset: "Press", Label: "Hydraulic oil temperature", Unit: "unece:CEL"}},
		strokes: {tag.KindInt, tag.Meta{Name: "Press/Strokes", Asset: "Press", Label: "Strokes since the start"}},
		state:   {tag.KindInt, tag.Meta{Name: "Press/State", Asset: "Press", Label: "Machine state", States: states}},
	} {
		got := run.WaitReadings(address, 1)[0]
		if got.Quality != tag.Good || got.Time.IsZero() || got.Value.Kind() != want.kind || !reflect.DeepEqual(*got.Meta, want.meta) {
			t.Errorf("%s gave %+v with %+v, want %+v", address, got, got.Meta, want)
		}
	}
	if r := run.WaitReadings(force, 3); r[1].Value == r[2].Value {
		t.Errorf("the force does not change: %v", r)
	}

	// Other clients come and go without disturbing one that stays.
	other := sourcetest.Config{Options: "{url: 'opc.tcp://" + addr + "', security: none}", Tags: []southbound.Tag{{Address: force}}}
	stays := sourcetest.Start(t, opcua.Connector(), other)
	stays.WaitReadings(force, 1)
	status := run.Supervisor.Status()
	run.Stop()
	visitor := sourcetest.Start(t, opcua.Connector(), other)
	visitor.WaitReadings(force, 1)
	visitor.Stop()
	stays.WaitReadings(force, len(stays.Readings(force))+3)
	if len(status.Warnings) > 0 || status.Counts["connections"] != 1 {
		t.Errorf("the status is %+v", status)
	}
}
