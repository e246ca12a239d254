package grid_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
	"github.com/taglift/taglift/web/internal/grid"
)

// trend yields each event, with all the points and gaps so far.
func (r *rig) trend(query string) iter.Seq2[grid.Trend, []grid.Point] {
	return func(yield func(grid.Trend, []grid.Point) bool) {
		response, err := (&http.Client{Timeout: time.Minute}).Do(r.Request("GET", "/streams/plant/trend?"+query, nil))
		if err != nil {
			r.t.Fatal(err)
		}
		defer response.Body.Close()
		buckets, lines := map[float64][]grid.Point{}, bufio.NewScanner(response.Body)
		var gaps []grid.Gap
		for lines.Buffer(nil, 1<<20); lines.Scan(); {
			var event grid.Trend
			if data, ok := strings.CutPrefix(lines.Text(), "data: "); !ok || json.Unmarshal([]byte(data), &event) != nil {
				continue
			}
			for _, b := range event.Buckets {
				buckets[b.Start] = b.Points
			}
			var points []grid.Point
			for _, start := range slices.Sorted(maps.Keys(buckets)) {
				points = append(points, buckets[start]...)
			}
			gaps = append(gaps, event.Gaps...)
			if event.Gaps = gaps; !yield(event, points) {
				return
			}
		}
		r.t.Errorf("the trend has ended: %s, %v", response.Status, lines.Err())
	}
}

func TestTrendKeepsSpikesBadReadingsAndGaps(t *testing.T) {
	const n = 60_000
	r, now := start(t, "", "source,address\n"), time.Now()
	var readings []tag.Reading
	for i := range n {
		at := now.Add(time.Duration(i-n) * 50 * time.Millisecond)
		readings = append(readings, tag.Reading{Address: "n#v", Value: tag.Float32(float32(i%7) / 10), Time: at}, tag.Reading{Address: "on", Value: tag.Bool(i == 4321), Time: at})
	}
	readings[2*12_345].Value, readings[2*54_321].Value = tag.Float32(99.9), tag.Float32(-5.1)
	readings[2*30_001].Quality = tag.Bad
	readings[2*40_001].Value, readings[2*40_001].Quality = tag.Value{}, tag.Stale
	for _, scope := range []string{"n", "other"} {
		if err := r.out.Gap(t.Context(), southbound.Gap{From: now.Add(-time.Minute), To: now, Scope: scope, Reason: "lost " + scope}); err != nil {
			t.Fatal(err)
		}
	}
	r.emit(readings...)

	for event, points := range r.trend(fmt.Sprintf("name=feed/n/v&to_ms=%d", now.UnixMilli())) {
		if event.State == "searching" {
			continue
		}
		seen := map[string]int{}
		for _, p := range points {
			if seen[p.Quality]++; p.Number != nil {
				seen[fmt.Sprint(*p.Number)]++
			}
		}
		if event.State != "done" || len(points) > 6*721 || seen["99.9"] != 1 || seen["-5.1"] != 1 || seen["Bad"] != 1 || seen["Stale"] != 1 {
			t.Errorf("the trend is %s with %d points: %v", event.State, len(points), seen)
		}
		if len(event.Gaps) != 1 || event.Gaps[0].Reason != "lost n" || event.Gaps[0].To != now.UnixMilli() {
			t.Errorf("the gaps are %+v", event.Gaps)
		}
		break
	}

	has := func(points []grid.Point, text string) bool {
		return slices.ContainsFunc(points, func(p grid.Point) bool { return p.Text != nil && *p.Text == text })
	}
	for event, points := range r.trend("name=feed/on") {
		if event.State != "searching" && !has(points, "true") {
			t.Fatal("the one pulse is lost")
		}
		if has(points, "live") {
			break
		} else if event.State == "done" {
			r.emit(tag.Reading{Address: "on", Value: tag.String("live")})
		}
	}
	r.wantRefusal(r.Request("GET", "/streams/plnat/trend?name=a", nil), http.StatusNotFound, "plant")
	r.wantRefusal(r.Request("GET", "/streams/plant/trend?name=a&span_ms=-1", nil), http.StatusBadRequest, "span_ms")
}
