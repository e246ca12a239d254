package pipeline

import (
	"context"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

const pumpStreams = `store: {commit_every: 1ms}
streams:
  minute: {window: {size: 1m}, aggregate: &all [count, sum, avg, min, max, first, last, stddev, median, p95, time_avg, increase]}
  five: {window: {type: sliding, size: 5m, step: 1m}, aggregate: *all}
  states: {select: {tags: feed/anomaly}, window: {size: 1m}, aggregate: time_in_state}
  low: {from: minute, select: {tags: "**/Volume Flow RateRMS/avg"}, where: value < 31.85}
  alarm: {from: minute, inputs: {flow: Volume Flow RateRMS/avg}, pattern: {type: held, when: flow < 31.85}}
`

// pumpQuery lists each result as name|end|value. The table long has a row for each value.
const pumpQuery = `
create table step as select *, lead(t, 1, 9e9) over w as next, v - lag(v) over w as rise from long window w as (partition by tag order by t);
create index by_time on step(tag, t);
create table win as select stream, tag, e - size as s, e
  from (select 'minute' as stream, 60 as size union select 'five', 300), (select distinct tag, t / 60 * 60 + 60 as e from long);
create table inside as select stream || '/feed/' || win.tag || '/' as name, e, v, rise,
    row_number() over (partition by stream, win.tag, e order by v) - 1 as rank, count(*) over w as n, avg(v) over w as mean,
    t = min(t) over w as is_first, t = max(t) over w as is_last
  from win join step on step.tag = win.tag and t >= s and t < e window w as (partition by stream, win.tag, e);
create table sums as select name, e, count(*) as count, sum(v) as sum, avg(v) as avg, min(v) as min, max(v) as max,
    sum(v * is_first) as first, sum(v * is_last) as last, sqrt(sum((v - mean) * (v - mean)) / (n - 1)) as stddev,
    sum(v * max(0, 1 - abs(rank - 0.5 * (n - 1)))) as median, sum(v * max(0, 1 - abs(rank - 0.95 * (n - 1)))) as p95,
    total(case when rise >= 0 then rise when rise < 0 then max(v, 0) end) as increase
  from inside group by name, e;
create table held as select stream, win.tag, e, v, min(next, e) - max(t, s) as seconds from win join step on step.tag = win.tag and t < e and next > s;
select stream || '/feed/' || tag || '/time_avg', e, sum(v * seconds) / sum(seconds) from held group by 1, 2;
select 'states/feed/anomaly/time_in_state/' || cast(v as int), e, sum(seconds) from held where stream = 'minute' and tag = 'anomaly' group by 1, 2;
`

// TestPumpRigAgreesWithSQLite runs a real pump rig's data through every function.
func TestPumpRigAgreesWithSQLite(t *testing.T) {
	path, sqlite := testenv.Shared(t, "plant/series_skab_valve1.csv"), testenv.Program(t, "sqlite3")
	file, err := os.Open(path)
	check(t, err)
	defer file.Close()
	reader := csv.NewReader(file)
	reader.Comma = ';'
	rows, err := reader.ReadAll()
	check(t, err)
	names := rows[0][1:10]

	g := newPlant(t, pumpStreams).start()
	// Two rows of the next day end the last minute.
	next := slices.Concat([]string{"2020-03-10 00:00:00"}, rows[1][1:])
	for _, row := range append(rows[1:], next, slices.Concat([]string{"2020-03-10 00:00:01"}, next[1:])) {
		var e southbound.Event
		for i, name := range names {
			at, err := time.Parse(time.DateTime, row[0])
			check(t, err)
			value, err := strconv.ParseFloat(row[1+i], 64)
			check(t, err)
			e.Readings = append(e.Readings, tag.Reading{Address: name, Value: tag.Float64(value), Time: at})
		}
		check(t, g.now.Load().sources["feed"].Emit(context.Background(), e))
	}

	script := fmt.Sprintf(".separator ;\n.import %q rig\n.separator |\ncreate table long(tag, t int, v real);\n", path)
	for _, name := range names {
		script += fmt.Sprintf("insert into long select '%s', unixepoch(datetime), %q from rig;\n", name, name)
	}
	script += pumpQuery
	for _, function := range strings.Fields("count sum avg min max first last stddev median p95 increase") {
		script += fmt.Sprintf("select name || '%s', e, %[1]q from sums;\n", function)
	}
	cmd := exec.Command(sqlite, "-bail", ":memory:")
	cmd.Stdin, cmd.Stderr = strings.NewReader(script), t.Output()
	output, err := cmd.Output()
	check(t, err)

	const minutes = 21
	got, lastEnd := map[string]float64{}, time.Date(2020, 3, 9, 10, 35, 0, 0, time.UTC).UnixNano()
	for stream, n := range map[string]int{"minute": minutes * 9 * 12, "five": minutes * 9 * 12, "states": minutes + 2} {
		results(t, g, stream, n)
		for _, r := range readings(t, g, stream) {
			if r.Time <= lastEnd {
				got[fmt.Sprint(r.Series.Name, "|", r.Time/1e9)], _ = r.Value.Float()
			}
		}
	}
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	if len(lines) != len(got) {
		t.Errorf("got %d results, and SQLite %d", len(got), len(lines))
	}
	for _, line := range lines {
		key := line[:strings.LastIndex(line, "|")]
		want, err := strconv.ParseFloat(line[len(key)+1:], 64)
		if value, found := got[key]; err != nil || !found || math.Abs(value-want) > 1e-11*math.Abs(want)+1e-13 {
			t.Fatalf("got %v (%t), and SQLite %s", value, found, line)
		}
	}
	t.Log(len(lines), "results agree")

	for stream, want := range map[string][]string{
		"low":   {"10:24", "10:25", "10:28", "10:29", "10:30"},
		"alarm": {"10:24 true", "10:26 false", "10:28 true", "10:31 false"},
	} {
		results(t, g, stream, len(want))
		var got []string
		for _, r := range readings(t, g, stream) {
			from := time.Unix(0, r.Time).Add(-time.Minute).UTC().Format("15:04")
			if stream == "alarm" {
				from += " " + r.Value.String()
			}
			got = append(got, from)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s has the minutes from %q", stream, got)
		}
	}
}
