package stream_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/stream"
)

var definitions = map[string][]string{
	"{window: {size: 1m}, aggregate: avg}": nil,
	"{}":                                   {"says nothing"},
	"{aggregate: avg}":                     {"window: is required"},
	"{window: {size: 1m}}":                 {"aggregate: is required"},
	"{window: {type: tumblin, size: 1m}, aggregate: [avg]}":                       {`did you mean "tumbling"`},
	"{window: {lateness: 400d}, aggregate: [avg, mean, avg], every: 1}":           {"unknown function", "avg is given twice", `unknown key "every"`, "lateness: must be", "size: must be"},
	"{window: {size: 60, gap: 1s}, aggregate: [p101, p99.9]}":                     {`unknown function "p101"`, "gap: does not apply", "is not a duration"},
	"{window: {type: sliding, size: 1m, step: 2m}, aggregate: avg}":               {"must be at most size"},
	"{window: {type: sliding, size: 1d, step: 7ms}, aggregate: avg}":              {"the limit is 100000"},
	"{window: {type: count, size: 1m, of: triple}, aggregate: avg}":               {`did you mean "triples"`, "must be a whole number"},
	"{window: {type: landmark, step: 7m, size: 1h}, aggregate: avg}":              {"must divide size"},
	"{window: {shifts: [6, '14:00'], size: 8h, zone: Berlin}, aggregate: avg}":    {"not a time of day", "leave out size", "neither a zone"},
	"{window: {size: 1m, start: 01/02/2026}, aggregate: avg, rollover: 0}":        {"rollover: must be", "start: \"01/02/2026\" is not a time"},
	"{window: {size: 1m, start: 2026-01-02, end: 2026-01-01}, aggregate: avg}":    {"must be after start"},
	"{window: {size: 1m}, aggregate: avg, group_by: [tag, asset], time: wall}":    {"tag goes with no other", `unknown value "wall"`},
	"{window: {size: 1m}, aggregate: avg, calculate: {a: b}}":                     {"cannot have both window and calculate"},
	"{where: valu > 1, lateness: 1s}":                                             {"applies only to", `did you mean "value"`},
	"{where: value = 1}":                                                          {"compare with =="},
	"{where: tag > 1}":                                                            {"column 5: invalid operation"},
	"{select: {tags: [], quality: god}}":                                          {`did you mean "good"`, "is empty"},
	"{checks: [{tags: a}, {min: 2, max: 1, mark: red}, {clamp: true, flat: 1s}]}": {"needs at least one", `unknown value "red"`, "must be at least min", "needs min or max"},
	"{calculate: {a: b + 1, b: a + 1, 2x: c}}":                                    {"the name must be", "calculated from itself"},
	"{calculate: {a: 1 + 1, b: now() + c, c: 'sqr(d)', e: $env.x}}":               {"names no tag", "unknown name now", "unknown name sqr", "$env is not available"},
	"{pattern: {when: a}}":                                                        {"type: is required"},
	"{pattern: {type: held, within: 1s}}":                                         {"an expression is required", "does not apply"},
	"{pattern: {type: sequence, steps: ['a >'], max_partial: 0}}":                 {"max_partial: must be", "steps.0: column 3", "steps: must be", "within: must be"},
	"{pattern: {type: repetition, when: a, times: 2, within: 1s}}":                nil,
	"{calculate: {a: 'let x = b * 2; x + 1'}, route: null}":                       nil,
}

func TestDefine(t *testing.T) {
	for text, causes := range definitions {
		var report config.Report
		stream.Define(config.Parse("g.yaml", text, &report))
		if err := report.Err(); causes == nil && err != nil || causes != nil && !slices.EqualFunc(strings.Split(fmt.Sprint(err), "\n"), causes, strings.Contains) {
			t.Errorf("%s: got\n%v\nwant %q", text, err, causes)
		}
	}
}

// FuzzDefine runs whatever is accepted.
func FuzzDefine(f *testing.F) {
	for text := range definitions {
		f.Add(text)
	}
	f.Add("{window: {type: sliding, size: 1m, step: 7s, fill: 1m, offset: 3s, zone: Asia/Tehran}, aggregate: [time_avg, p50], group_by: asset}")
	f.Add("{window: {type: landmark, step: 1h, shifts: ['06:00'], start: 2026-01-01}, aggregate: increase, checks: {silence: 1s}}")
	messages := script("0 m/a=1 m/b=x; 1 m/a=2@-1e9 m/b=!stale; 2 gap; 3 m/a=3@2e9 m/b=1@; -99 m/b=2@ m/a=!bad")
	f.Fuzz(func(t *testing.T, text string) {
		var report config.Report
		if options := config.Parse("g.yaml", text, &report); options != nil {
			if d := stream.Define(options); report.Err() == nil {
				play(t, d, messages, nil, func(int64) int64 { return 0 })
			}
		}
	})
}

func TestUsesNamesTheTagsThatAreRead(t *testing.T) {
	names, err := stream.Names(`let half = volts / 2; max(half, sqrt(tag("Flow Rate"))) * volts`)
	want(t, fmt.Sprintf("%q %v", names, err), `["volts" "Flow Rate"] <nil>`)
	var uses []string
	for _, u := range define(`{select: {tags: "m/*"}, calculate: {p: volts * amps, q: p * 2}, inputs: {amps: I}}`).Uses() {
		uses = append(uses, fmt.Sprint(u.Key, " ", u.Name, " ", u.Matches(&describe("m/I").Tag)))
	}
	want(t, strings.Join(uses, "; "), "select.tags.0 m/* true; calculate.p volts false; calculate.p amps true")
}

func TestWhichEditsKeepWhatIsOpen(t *testing.T) {
	const window, calculation = "window: {size: 10s}, aggregate: ", "calculate: {p: a * b}"
	for _, c := range []struct{ before, after, want string }{
		{window + "min", window + "[sum, stddev, p50], where: value < 9, checks: {max: 8}", "a sum=3 0-10; a stddev=0.7071067811865476 0-10"},
		{window + "min", window + "min, select: {tags: c}", "a min=1 0-10"},
		{window + "increase", window + "time_avg", "a time_avg=1.8888888888888888 0-10"},
		{window + "min", window + "increase", "discarded"},
		{window + "min", window + "min, lateness: 1s", "discarded"},
		{window + "min", window + "min, group_by: asset", "discarded"},
		{window + "min", "where: good", "discarded"},
		{calculation, "calculate: {p: {expr: a * b, unit: W}}", "site p=6 2"},
		{calculation, "calculate: {p: a + b}", "discarded"},
		{"pattern: {type: held, when: a, for: 5s}", "pattern: {type: held, when: a, for: 6s}", "discarded"},
	} {
		old, edited := newRig(define("{%s}", c.before)), newRig(define("{%s}", c.after))
		old.Add(nil, &script("1 a=1")[0])
		snapshot, _ := old.Snapshot()
		if err := edited.Restore(snapshot); errors.Is(err, stream.ErrRedefined) {
			edited.Finish()
			want(t, "discarded"+edited.String(), c.want)
			continue
		}
		edited.Add(nil, &script(map[bool]string{true: "2 a=2 b=3", false: "2 a=2"}[c.before == calculation])[0])
		edited.Finish()
		want(t, edited.String(), c.want)
	}
}
