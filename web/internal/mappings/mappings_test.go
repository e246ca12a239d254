package mappings_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
	"github.com/taglift/taglift/web/internal/mappings"
	"github.com/taglift/taglift/web/internal/webtest"
)

// feed stands in for a source. It delivers its readings once.
type feed []tag.Reading

func (f feed) Run(ctx context.Context, out *southbound.Output) error {
	if out.Up(ctx, false) == nil && len(f) > 0 {
		_ = out.Emit(ctx, southbound.Event{Readings: f})
	}
	<-ctx.Done()
	return nil
}

func start(t *testing.T, config, table string, readings ...tag.Reading) *webtest.Rig {
	t.Helper()
	connector := southbound.Connector{Type: "feed", Listens: true, New: func(southbound.Setup) southbound.Source { return feed(readings) }}
	files := map[string]string{"gateway.yaml": webtest.Head + "sources: {s: {type: feed}}\ntags: tags.csv\n" + config, "tags.csv": table, "hot.rq": "ASK {}"}
	r := webtest.Start(t, files, pipeline.Connectors{Sources: []southbound.Connector{connector}})
	testenv.Eventually(t, "the readings", func() bool { return len(slices.Collect(r.Gateway.Heard())) == len(readings) })
	return r
}

func call[Out any](r *webtest.Rig, method, path string, body any) (out Out) {
	r.Call(method, path, body, &out)
	return out
}

func expect(t *testing.T, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got  %v\nwant %s", got, want)
	}
}

func refused(t *testing.T, r *webtest.Rig, method, path string, body any, want string) {
	t.Helper()
	if status, answer := r.Send(r.Request(method, path, body)); status == http.StatusOK || !strings.Contains(string(answer), want) {
		t.Errorf("%s %s: %d %s, want %q", method, path, status, answer, want)
	}
}

// running describes the gateway's tags once the draft is applied.
func running(r *webtest.Rig) (tags []string) {
	r.Call("POST", "/draft/apply", nil, nil)
	for t := range r.Gateway.Tags() {
		tags = append(tags, strings.TrimSpace(strings.Join([]string{t.Name, t.Asset, t.Property, t.Unit}, " ")))
	}
	slices.Sort(tags)
	return tags
}

const (
	pumps = `equipment:
  pump: {signals: {p: {address: "{address}.p", unit: bar, property: discharge_pressure}, n: {address: "{address}.n", asset: "{asset}/motor"}}}
rules: [{match: "t/{m}", set: {asset: "hall/{m}"}}]
`
	table = "source,address,name,asset,equipment\ns,P3,p3,hall/Pump 3,pump\ns,x,x,hallway,\ns,y,y,urn:erp:1/2,\n"
)

var heard = []tag.Reading{
	{Address: "P3.p", Value: tag.Int(42)}, {Address: "t/a", Value: tag.Int(1)}, {Address: "t/b", Value: tag.Int(2)},
	{Address: "i=7", Value: tag.Bool(true), Meta: &tag.Meta{Name: "Door", Asset: "hall/door"}}, {Address: "loose", Value: tag.Int(3)},
}

func TestAssetsMoveWhereverTheyComeFrom(t *testing.T) {
	r := start(t, pumps, table, heard...)
	expect(t, call[mappings.Assets](r, "GET", "/assets", nil), "{[{hall false 0 5} {hall/Pump 3 false 1 2} {hall/Pump 3/motor false 1 1} {hall/a false 1 1} "+
		"{hall/b false 1 1} {hall/door false 1 1} {hallway false 1 1} {urn:erp:1/2 true 1 1}] 1 0 [discharge_pressure] [bar] }")
	move := func(from, to string) mappings.Moved {
		return call[mappings.Moved](r, "POST", "/assets/move", mappings.Move{From: from, To: to})
	}
	expect(t, move("hall", "site/hall"), "{5 1}") // Only the device's asset needs a row.
	expect(t, move("site/hall/a", "yard"), "{1 1}")
	expect(t, move("site/hall/Pump 3/motor", "site/drive"), "{1 1}")
	refused(t, r, "POST", "/assets/move", mappings.Move{From: "hall", To: "x"}, "no tag belongs")
	refused(t, r, "POST", "/assets/move", mappings.Move{From: "yard", To: "ex:yard"}, "needs a path")
	expect(t, strings.Join(running(r), "; "), "p3/n site/drive; p3/p site/hall/Pump 3 discharge_pressure bar; s/Door site/hall/door; s/loose; "+
		"s/t/a yard; s/t/b site/hall/b; x hallway; y urn:erp:1/2")
}

func TestRulesAreCountedAndTried(t *testing.T) {
	r := start(t, pumps, table, heard...)
	expect(t, *call[mappings.Rules](r, "GET", "/rules", nil).Rules[0].Tags, "2")
	try := func(number int, match, unit string) mappings.Matches {
		return call[mappings.Matches](r, "POST", "/rules/try", mappings.RuleTrial{Number: number, Rule: mapping.Rule{Match: match, Set: map[string]string{"label": "{x}", "unit": unit}}})
	}
	expect(t, try(1, "{x}/a", ""), "{[] 1 0 [{s t/a map[label:t]}]}")
	expect(t, try(2, "P3.{x}", "V"), "{[] 2 0 [{s P3.p map[label:p unit:V]} {s P3.n map[label:n unit:V]}]}") // One is heard, one only listed.
	if got := try(2, "{x}/a", "volz"); got.Tags != 0 || got.Earlier != 1 || got.Problems[0].Key != "set.unit" || len(got.Samples) != 8 {
		t.Errorf("got %v", got)
	}

	r.Call("PUT", "/draft/config/rules/0/match", map[string]string{"value": "t/{"}, nil)
	if rules, assets := call[mappings.Rules](r, "GET", "/rules", nil), call[mappings.Assets](r, "GET", "/assets", nil); rules.Rules[0].Tags != nil || !strings.Contains(assets.Problem, "rules.0.match") || len(assets.Assets) != 8 {
		t.Errorf("with an error in the draft: %v, %v", rules, assets)
	}
}

func TestEquipmentIsEditedAndRenamed(t *testing.T) {
	r := start(t, pumps, table+"s,i=9,p9/p,,pump/p\n")
	pump := call[mappings.Types](r, "GET", "/equipment", nil).Types[0]
	expect(t, pump.Usage, "{1 3}")
	pump.Signals["h"] = map[string]string{"address": "{address}.h", "unit": "hourz"}
	got := call[mappings.Expansion](r, "POST", "/equipment/try", mappings.TypeTrial{Name: "a b", Was: "pump", Equipment: pump.Equipment})
	expect(t, []any{got.Usage, got.Problems[0].Key, got.Problems[1].Key, got.Samples[0]}, "[{1 4} name signals.h.unit {s P3.h map[asset:hall/Pump 3 name:p3/h]}]")
	edit := mappings.TypeEdit{Was: "pump", Equipment: pump.Equipment}
	refused(t, r, "PUT", "/equipment/pump", edit, "h.unit: unknown unit")
	pump.Signals["h"]["unit"] = "h"
	refused(t, r, "PUT", "/equipment/pump", mappings.TypeEdit{Equipment: pump.Equipment}, "already")
	r.Call("PUT", "/equipment/booster", edit, nil)
	refused(t, r, "DELETE", "/equipment/booster", nil, "still name")
	refused(t, r, "POST", "/equipment/booster/instances", mappings.Instance{Source: "s", Address: "P3", Name: "again"}, "already on line 2")
	r.Call("POST", "/equipment/booster/instances", mappings.Instance{Source: "s", Address: "P4", Name: "p4"}, nil)
	r.Call("PUT", "/equipment/spare", mappings.TypeEdit{Equipment: pump.Equipment}, nil)
	r.Call("DELETE", "/equipment/spare", nil, nil)
	expect(t, strings.Join(running(r)[3:7], "; "), "p4/h   h; p4/n; p4/p  discharge_pressure bar; p9/p  discharge_pressure bar")
	expect(t, len(call[mappings.Types](r, "GET", "/equipment", nil).Types), "1")
}

func TestAnOfferIsAccepted(t *testing.T) {
	r := start(t, "", "source,address,name,unit\ns,1.v,s/fan1/volts,\ns,1.e,s/fan1/total,kWh\ns,2.v,s/fan2/volts,\ns,2.e,s/fan2/total,kWh\n")
	offers := call[mappings.Offers](r, "GET", "/offers?source=s", nil).Offers
	expect(t, offers, "[{fan 2 [fan1 fan2] [{volts {address}.v V? voltage?} {total {address}.e kWh energy?}] 2 }]")
	in := mappings.Acceptance{Signals: offers[0].Signals, AssetsBelow: new("roof")}
	in.Signals[0].Unit = "volz"
	refused(t, r, "POST", "/offers/fan/accept", in, "volts.unit: unknown unit")
	in.Signals[0].Unit, in.Signals[1].Property = "V", "energy"
	r.Call("POST", "/offers/fan/accept", in, nil)
	refused(t, r, "POST", "/offers/fan/accept", in, "no longer")
	expect(t, strings.Join(running(r)[2:], "; "), "s/fan2/total roof/fan2 energy kWh; s/fan2/volts roof/fan2  V")
	expect(t, r.File("tags.csv"), "source,address,name,unit,asset,equipment\ns,1,s/fan1,,roof/fan1,fan\ns,2,s/fan2,,roof/fan2,fan\n")
}
