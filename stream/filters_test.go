package stream_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/stream"
	"github.com/taglift/taglift/tag"
)

func TestFiltersAndRoutes(t *testing.T) {
	const plant = "1 l1/oven/temp=210 l1/oven/door=true l10/oven/temp=20!uncertain l2/temp=!bad"
	runExamples(t, nil, []example{
		{"a star stays in its part", `select: {tags: "*/temp"}`, plant, "l2/temp=@1!bad"},
		{"two stars", `select: {tags: ["**/d??r", "l2/**/temp"]}`, plant, "l1/oven/door=true@1; l2/temp=@1!bad"},
		{"an asset and all below it", "select: {assets: l1, properties: temp, sources: plc}", plant, "l1/oven/temp=210@1"},
		{"quality", "select: {quality: [Uncertain, bad]}", plant, "l10/oven/temp=20@1!uncertain; l2/temp=@1!bad"},
		{"value", `where: 'property == "temp" and value > 100 or quality == "bad"'`, "1 temp=210 temp=20 x=500 y=1!bad", "temp=210@1; y=1@1!bad"},
		{"time", "where: time.Second() == 2 and good", "1 a=1; 2 a=2", "a=2@2"},
		{"the first route that takes it", "route: [{to: faults, where: not good}, {to: ovens, select: {tags: '**/oven/temp'}}]", plant + "; 2 gap",
			"l1/oven/temp=210@1 ovens; l1/oven/door=true@1; l10/oven/temp=20@1!uncertain faults; l2/temp=@1!bad faults; gap; gap faults; gap ovens"},
		{"a route that stands alone", "route: {to: high, where: value > 1}", "1 a=1 a=2", "a=1@1; a=2@1 high"},
		{"before a window", "where: value > 1, window: {size: 10s}, aggregate: sum", "1 a=1 a=2 a=3; 2 a=!stale", "a sum=5!uncertain 0-10"},
	})
}

func TestAnExpressionThatFailsIsCountedAndStopsNothing(t *testing.T) {
	w := play(t, define("{where: value > 1}"), script("1 a=text b=2 c=!bad"), nil, nil)
	if c := w.Counts(); w.String() != "b=2@1" || c.Errors != 1 || !strings.HasPrefix(c.LastError, "a: value > 1: column 7: invalid operation") {
		t.Errorf("got %s, %+v", w, c)
	}
	w = play(t, define("{calculate: {n: len(1..a)}}"), script("1 a=1000000000; 2 a=3"), nil, nil)
	want(t, w.String(), "site n=!bad 1; site n=3 2")
}

func TestSinglePrecisionIsComparedByItsDigits(t *testing.T) {
	m := message.Message{Received: today, Readings: []message.Reading{{Series: describe("a"), Time: today, Value: tag.Float32(0.1)}}}
	want(t, play(t, define("{checks: {max: 0.1}, where: value == 0.1}"), []message.Message{m}, nil, nil).String(), "a=0.1@0")
}

func TestChecks(t *testing.T) {
	runExamples(t, nil, []example{
		{"range", "checks: {min: 0, max: 10}", "1 a=0 a=11 a=-0.5 a=text", "a=0@1; a=11@1!bad outOfRange; a=-0.5@1!bad outOfRange; a=text@1"},
		{"clamp", "checks: {max: 10, clamp: true}", "1 a=11", "a=10@1!uncertain clamped"},
		{"a spike marks only itself", "checks: {max_rate: 1, mark: bad}", "1 a=0; 2 a=1; 3 a=50; 4 a=2", "a=0@1; a=1@2; a=50@3!bad tooFast; a=2@4"},
		{"flat line", "checks: {flat: 10s}", "0 a=1; 9 a=1; 10 a=1; 11 a=2", "a=1@0; a=1@9; a=1@10!uncertain flatLine; a=2@11"},
		{"a stray time makes no line flat for long", "checks: {flat: 10s}", "0 a=1; 1 a=2@9999; 2 a=2; 3 a=2", "a=1@0; a=2@9999; a=2@2; a=2@3"},
		{"silence is marked once", "checks: {silence: 10s}", "0 a=1; 9 a=1; 50 a=1; 51 a=!stale", "a=1@0; a=1@9; a=@19!stale silent; a=1@50; a=@51!stale"},
		{"default", "checks: {default: 0}", "1 a=1.5; 2 a=9!bad a=NaN a=!stale", "a=1.5@1; a=0@2!uncertain defaulted; a=0@2!uncertain defaulted; a=@2!stale"},
		{"the first rule counts for each key", "checks: [{tags: a, max: 100}, {max: 10, default: 7}]", "1 a=50 b=50 a=", "a=50@1; b=50@1!bad outOfRange; a=7@1!uncertain defaulted"},
		{"what is marked can be selected", `checks: {max: 10}, where: 'check != ""'`, "1 a=1 a=11", "a=11@1!bad outOfRange"},
		{"what is Bad stays out of a window", "checks: {max: 10}, window: {size: 10s}, aggregate: max", "1 a=1 a=11", "a max=1!uncertain 0-10"},
	})
}

func TestCalculatedTags(t *testing.T) {
	const power = "calculate: {power: volts * amps}"
	runExamples(t, nil, []example{
		{"for each asset", power, "1 m1/volts=230 m2/volts=400 m1/other=1; 2 m1/amps=2; 4 m2/amps=0.5; 6 m1/volts=231", "m1 power=460 2; m2 power=200 4; m1 power=462 6"},
		{"one instant, in two messages and out of order", power, "0 m/volts=1 m/amps=1; 2 m/volts=3@1.8; 2.2 m/amps=5@1.8; 2.4 m/volts=2@1.6", "m power=1 0; m power=2 1.6; m power=15 1.8"},
		{"quality", power, "1 m/volts=1 m/amps=2!uncertain; 3 m/amps=2!bad; 5 m/amps=3; 7 m/volts=!stale; 9 m/amps=4; 11 m/volts=2", "m power=2!uncertain 1; m power=!bad 3; m power=3 5; m power=!stale 5; m power=!stale 9; m power=8 11"},
		{"from each other", "calculate: {high: ratio > 1, ratio: a / b}", "1 a=4 b=2; 3 b=0", "site ratio=2 1; site high=true 1; site ratio=!bad 3; site high=!bad 3"},
		{"integers do not wrap around", "calculate: {n: a * a - 1 > 9e18, m: a - 1}", "1 a=2; 3 a=5000000000", "site m=1 1; site n=false 1; site m=4999999999 3; site n=true 3"},
		{"nil gives nothing", `calculate: {root: "a < 0 ? nil : sqrt(a)"}`, "1 a=-4; 3 a=4", "site root=2 3"},
		{"across assets", `calculate: {d: 'tag("o1/temp") - second'}, inputs: {second: "o2/t*"}, group_by: site`, "1 o1/temp=5 o2/temp=3", "site d=2 1"},
		{"names of functions", "calculate: {n: count + first + exp}", "1 count=1 first=2 exp=4", "site n=7 1"},
		{"a set point from last week", power, "1 m/amps=1; 3 m/volts=5@-600000; 5 m/amps=2", "m power=5 1; m power=10 5"},
		{"a late input counts for the next", power, "1 m/amps=1; 10 m/volts=5@0; 12 m/amps=2; 14 m/amps=9@1", "m power=10 12; 2 late"},
	})
	w := play(t, define("{%s}", power), script("1 m/volts=1 m/amps=1"), nil, nil)
	other := message.NewSeries(describe("m/I").Template(), message.Tag{Name: "m/I", Asset: "m", PropertyLabel: "amps"})
	w.Add(nil, &message.Message{Received: today + 9*second, Readings: []message.Reading{{Series: other, Time: today + 9*second}}})
	if c := w.Counts(); !strings.HasPrefix(c.LastError, "both m/amps and m/I stand for amps") {
		t.Errorf("got %+v", c)
	}
}

func TestProfiles(t *testing.T) {
	var p stream.Profiler
	for _, m := range script("0 a=1 b=on; 2 a=5; 4 a=99!bad; 6 a=3; 7 a=!stale") {
		p.Add(&m, nil)
	}
	a, b := p.Profiles()[0], p.Profiles()[1]
	want(t, fmt.Sprintln(a.Tag, a.Readings, a.Rate, a.BadShare, *a.Min, *a.Max, *a.Mean, a.To.Sub(a.From), b.Readings, b.Min), "a 4 0.5 0.25 1 5 3 6s 1 <nil>\n")
}
