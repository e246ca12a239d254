package stream_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/stream"
	"github.com/taglift/taglift/tag"
)

// every returns a line of a script for each second from one to before another.
func every(from, to int, line func(second int) string) string {
	var lines []string
	for i := from; i < to; i++ {
		lines = append(lines, line(i))
	}
	return strings.Join(lines, ";") + ";"
}

// steady has a reading of a each second, which the gateway's clock gets wrong by
// some seconds. Without a time of its own, the reading is stamped with that.
func steady(from, to, wrongBy int, ownTime bool) string {
	return every(from, to, func(i int) string {
		if ownTime {
			return fmt.Sprint(i+wrongBy, " a=1@", i)
		}
		return fmt.Sprint(i+wrongBy, " a=1@")
	})
}

func TestWindows(t *testing.T) {
	runExamples(t, nil, []example{
		{"sliding", "window: {type: sliding, size: 20s, step: 10s}, aggregate: sum", "1 a=1; 11 a=2; 45 a=4",
			"a sum=1 -10-10; a sum=3 0-20; a sum=2 10-30; a sum=4 30-50; a sum=4 40-60"},
		{"session", "window: {type: session, gap: 5s}, aggregate: count", "1 a=1; 5 a=1; 10 a=1", "a count=2 1-10; a count=1 10-15"},
		{"a message is not split", "window: {type: count, size: 3, of: triples}, aggregate: sum", "1 a=1 a=2 a=4; 2 a=8; 3 a=16", "a sum=7 1-1; a sum=24 2-3"},
		{"a count window waits for its readings", "window: {type: count, size: 2}, aggregate: sum", "1 a=1; 5000 a=2; 5001 a=4", "a sum=3 1-5000"},
		{"landmark", "window: {type: landmark, step: 10s, size: 30s}, aggregate: sum", "1 a=1; 21 a=2; 31 a=4", "a sum=1 0-10; a sum=3 0-30; a sum=4 30-40"},
		{"processing time", "window: {size: 10s}, time: processing, aggregate: sum", "1 a=1@9999; 2 a=2@-9999; 11 a=4@0", "a sum=3 0-10; a sum=4 10-20"},
		{"the site", "window: {size: 10s}, group_by: site, aggregate: sum", "1 a/x=1 b/y=2", "site sum=3 0-10"},
		{"asset and property", "window: {size: 10s}, group_by: [asset, property], aggregate: sum", "1 a/x=1 a/y=2", "a/x sum=1 0-10; a/y sum=2 0-10"},
		{"integers keep every digit", "window: {size: 10s}, aggregate: [sum, range]", "1 a=9007199254740993 a=2", "a sum=9007199254740995 0-10; a range=9007199254740991 0-10"},
		{"a sum beyond 64 bits", "window: {size: 10s}, aggregate: sum", "1 a=9223372036854775807 a=9223372036854775807", "a sum=18446744073709552000 0-10"},
		{"a 64-bit counter", "window: {size: 10s}, aggregate: increase, rollover: 18446744073709551616", "1 a=18446744073709551613; 2 a=18446744073709551614; 3 a=3", "a increase=6 0-10"},
		{"without a rollover, a fall is a reset", "window: {size: 10s}, aggregate: increase", "1 a=65530; 2 a=4; 11 a=10", "a increase=4 0-10; a increase=6 10-20"},
		{"states go on while a tag is quiet", "window: {size: 10s, fill: 20s}, aggregate: time_in_state", "0 a=off; 4 a=on", "a off=4 0-10; a on=6 0-10; a on=10 10-20; a on=10 20-30"},
		{"a value ends at a Stale mark", "window: {size: 60s, fill: 1h}, aggregate: time_in_state", "0 a=on; 20 a=on!stale; 50 a=off; 55 a=!stale", "a off=5!uncertain 0-60; a on=20!uncertain 0-60"},
		{"a gap casts doubt on both sides", "window: {type: sliding, size: 10s, step: 10s}, aggregate: count", "1 a=1; 2 gap; 21 a=1; 31 a=1", "a count=1!uncertain 0-10; a count=1!uncertain 20-30; a count=1 30-40"},
		{"a device's backlog after a Stale mark", "window: {size: 10s}, aggregate: increase", "1 a=1; 2 a=!stale; 99 a=2@12 a=3@22 a=5@32", "a increase=0!uncertain 0-10; a increase=1!uncertain 10-20; a increase=1 20-30; a increase=2 30-40"},
		{"a clock that stands still", "window: {type: count, size: 3}, lateness: 2s, aggregate: count", every(0, 5, func(i int) string { return fmt.Sprint(i, " a=1@0") }), "a count=3 0-0; 2 late"},
	})
}

func TestAWrongClockHarmsNoOtherTag(t *testing.T) {
	stray := func(at int) string {
		return steady(0, 5, 0, true) + fmt.Sprint("5 a=1@", at, ";") + steady(6, 40, 0, true)
	}
	pair := func(skew int) string {
		return every(0, 20, func(i int) string { return fmt.Sprint(i, " m/a=1@", i+skew, " m/b=100") })
	}
	runExamples(t, nil, []example{
		{"a stray time in a sliding window", "window: {type: sliding, size: 20s, step: 20s}, aggregate: count", stray(1e9), "a count=19 0-20; a count=1 1000000000-1000000020; a count=20 20-40"},
		{"a stray time in a session", "window: {type: session, gap: 5s}, aggregate: count", stray(1e9), "a count=1 1000000000-1000000005; a count=39 0-44"},
		{"a stray time just ahead", "window: {size: 10s}, lateness: 1s, aggregate: count", stray(39), "a count=9 0-10; a count=10 10-20; a count=10 20-30; a count=11 30-40"},
		{"a stray time just ahead, in order", "window: {size: 20s}, lateness: 1s, aggregate: [count, increase]", stray(39), "a count=19 0-20; a increase=0 0-20; a count=21 20-40; a increase=0 20-40"},
		{"2099 in a group", "window: {size: 10s}, lateness: 1s, group_by: asset, aggregate: sum", pair(2e9), "m sum=10 2000000000-2000000010; m sum=1000 0-10; m sum=10 2000000010-2000000020; m sum=1000 10-20"},
		{"1970 in a group", "window: {size: 20s}, group_by: asset, aggregate: sum", pair(-17e8), "m sum=20 -1700000000--1699999980; m sum=2000 0-20"},
		{"a group waits for its slowest", "window: {size: 10s}, lateness: 1s, group_by: asset, aggregate: sum", pair(10), "m sum=1000 0-10; m sum=1010 10-20; m sum=10 20-30"},
		{"backfill is late in a group", "window: {size: 10s}, group_by: asset, aggregate: sum", "1 m/a=1 m/b=1; 500 m/a=1; 1000 m/a=1; 1001 m/b=1@2!old", "m sum=2 0-10; m sum=1 500-510; m sum=1 1000-1010; 1 late"},
	})
}

func TestSettingTheGatewaysClockBreaksNoWindow(t *testing.T) {
	const past = -1_700_000_000
	const counts, ordered = "window: {size: 1m}, aggregate: count", "window: {type: session, gap: 30s}, aggregate: count"
	steps := []stream.ClockStep{
		{Before: today + (past+90)*second, By: -(past + 86400) * second}, // of another boot
		{Before: today + (past+90)*second, By: -past * second},
	}
	runExamples(t, steps, []example{
		{"a boot in the past, and then the right time", counts, steady(0, 90, past, true) + steady(90, 120, 0, true), "a count=60 0-60; a count=60 60-120"},
		{"the same in a session", ordered, steady(0, 90, past, true) + steady(90, 120, 0, true), "a count=120 0-149"},
		{"a restart into the past", counts, steady(0, 70, 0, true) + steady(70, 90, past, true) + steady(90, 120, 0, true), "a count=60 0-60; a count=60 60-120"},
		{"into the past and back, unnoticed", counts, steady(0, 70, 0, true) + steady(70, 90, -1e6, true) + steady(90, 120, 0, true), "a count=60 0-60; a count=60 60-120"},
		{"forward, stamped on receipt", counts, steady(50, 90, past, false) + steady(90, 120, 0, false), "a count=30 -1699999980--1699999920; a count=10 -1699999920--1699999860; a count=30 60-120"},
		{"back a little, stamped on receipt", counts, steady(0, 80, 0, false) + steady(80, 150, -30, false), "a count=60 0-60; a count=90 60-120"},
		{"back a little, in order", ordered, steady(0, 80, 0, false) + steady(80, 150, -30, false), "a count=150 0-149"},
		{"back an hour, stamped on receipt", counts, steady(0, 80, 0, false) + steady(80, 180, -3600, false), "a count=60 0-60; a count=20 60-120; a count=40!uncertain -3540--3480; a count=60 -3480--3420"},
		{"an absence is not made by a step", "pattern: {type: absence, when: a == 1, within: 10s}", steady(80, 90, past, false) + steady(90, 100, 0, false), "site absence=true 99-109"},
	})

	// A quiet window closes on time, although the clock will not show its end for years.
	w := newRig(minutes("count"))
	w.Add(nil, &script("1 a=1")[0])
	if !w.IsSetBack(0) || len(w.Tick(nil, 0)) > 0 || len(w.Tick(nil, 60*second)) > 0 || len(w.Tick(nil, 66*second)) != 1 {
		t.Errorf("got %s", w)
	}
}

func TestDaysAndShiftsFollowDaylightSaving(t *testing.T) {
	for _, c := range []struct{ window, from, want string }{
		{"size: 1d, zone: Europe/Berlin", "2026-03-27T23:00:00Z", "24 23 24"},
		{"size: 1d, zone: Europe/Berlin", "2026-10-23T22:00:00Z", "24 25 24"},
		{"size: 1d, zone: America/Sao_Paulo", "2018-11-03T03:00:00Z", "24 23 24"}, // It has no midnight.
		{"size: 1d, offset: 6h, zone: Europe/Berlin", "2026-03-28T05:00:00Z", "23 24"},
		{"size: 7d, offset: 4d, zone: Europe/Berlin", "2026-03-22T23:00:00Z", "167 168"},
		{`shifts: ["22:00", "06:00", "14:00"], zone: Europe/Berlin`, "2026-10-24T12:00:00Z", "8 9 8 8"},
		{`shifts: ["02:30", "12:00"], zone: Europe/Berlin`, "2026-03-28T11:00:00Z", "14 9 14.5"},
		{`shifts: ["02:30", "12:00"], zone: Europe/Berlin`, "2026-10-24T10:00:00Z", "14.5 10.5 14.5"},
		{"size: 1h, zone: Europe/Berlin", "2026-10-24T23:00:00Z", "1 1 1 1"},
		{`size: 1h, zone: "+05:30"`, "2026-01-01T00:30:00Z", "1 1"},
		{"size: 1d, zone: America/New_York", "2099-03-07T05:00:00Z", "24 23 24"},
		{"type: sliding, size: 2d, step: 1d, zone: Europe/Berlin", "2026-03-27T23:00:00Z", "48 47 47"},
		{"type: landmark, step: 12h, size: 1d, zone: Europe/Berlin", "2026-03-28T23:00:00Z", "11 23 12"},
		{`type: landmark, step: 1h, shifts: ["01:00", "03:00"], zone: Europe/Berlin`, "2026-10-24T23:00:00Z", "1 2 3 1"},
	} {
		from, _ := time.Parse(time.RFC3339, c.from)
		m, series := message.Message{Received: today}, describe("a")
		for i := range int64(15 * 48) {
			m.Readings = append(m.Readings, message.Reading{Series: series, Value: tag.Int(1), Time: from.UnixNano() + i*1800*second})
		}
		var hours []string
		for _, r := range play(t, define("{window: {%s}, aggregate: count}", c.window), []message.Message{m}, nil, nil).results[:len(strings.Fields(c.want))] {
			if hours = append(hours, fmt.Sprint(time.Duration(r.Span).Hours())); r.Value.Int() != (r.End-max(r.End-r.Span, from.UnixNano()))/(1800*second) {
				t.Errorf("%s: a window of %v has %s readings", c.window, time.Duration(r.Span), r.Value)
			}
		}
		if got := strings.Join(hours, " "); got != c.want {
			t.Errorf("%s from %s: got %s hours, want %s", c.window, c.from, got, c.want)
		}
	}
}

func TestStateIsBounded(t *testing.T) {
	for _, definition := range []string{
		"{window: {size: 1h}, aggregate: [avg, stddev, p95]}",
		"{window: {size: 1h}, lateness: 1s, aggregate: [time_avg, time_in_state]}",
		"{window: {type: session, gap: 1h}, lateness: 1h, aggregate: avg}",
		"{window: {size: 1ms}, lateness: 1h, aggregate: count}",
		"{pattern: {type: sequence, steps: [a >= 0, a < 0], within: 1h, trigger: reading}}",
	} {
		w, series := stream.New(define("%s", definition), func(*stream.Result) {}), describe("a")
		var sizes []int
		for i := range int64(40_000) {
			at := today + i*second/1000
			w.Add(&message.Message{Received: at, Readings: []message.Reading{{Series: series, Time: at, Value: tag.Int(1e6 + i)}}})
			if i%20_000 == 19_999 {
				snapshot, _ := w.Snapshot()
				sizes = append(sizes, len(snapshot))
			}
		}
		if sizes[1] > sizes[0]*11/10 {
			t.Errorf("%s: the state grew from %d to %d bytes", definition, sizes[0], sizes[1])
		}
	}
}

func TestTheGatewaysDowntimeIsNoSilence(t *testing.T) {
	down := []stream.ClockStep{{Before: today + 2*second, By: 58 * second, Down: true}}
	const queued = "1 a=1; 2 a=1; 60 a=1@3; 60 a=1@6; 60 a=1@9"
	runExamples(t, down, []example{
		{"a window waits for what the broker held", "window: {size: 10s}, aggregate: count", queued, "a count=5 0-10"},
		{"but not for ever", "window: {size: 10s}, aggregate: count", "1 a=1; 2 a=1; 90 a=1@3", "a count=2 0-10; 1 late"},
	})
}

func TestAWindowThatAnEditCutShortIsUncertain(t *testing.T) {
	old, edited := newRig(define("{window: {size: 10s}, aggregate: count}")), newRig(define("{window: {size: 10s}, aggregate: count, lateness: 3s}"))
	messages := script("1 a=1; 2 a=1; 11 a=1")
	old.Add(nil, &messages[0])
	snapshot, _ := old.Snapshot()
	if edited.Restore(snapshot) == nil {
		t.Fatal("the window was kept")
	}
	edited.Add(nil, &messages[1])
	edited.Add(nil, &messages[2])
	edited.Finish()
	want(t, edited.String(), "a count=1!uncertain 0-10; a count=1 10-20")
}
