package health

import (
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/tag"
)

// The units, by QUDT's names.
const (
	bytes   = "unit:BYTE"
	seconds = "unit:SEC"
	celsius = "unit:DEG_C"
)

// report is one round of readings.
type report struct {
	asset    string
	readings []tag.Reading
}

func (r *report) add(address string, value tag.Value, unit string) {
	r.readings = append(r.readings, tag.Reading{Address: address, Value: value, Meta: &tag.Meta{Name: address, Asset: r.asset, Unit: unit}})
}

func (r *report) count(address string, n uint64) { r.add(address, tag.Uint(n), "") }
func (r *report) flag(address string, b bool)    { r.add(address, tag.Bool(b), "") }

func (r *report) age(address string, since time.Time) {
	var age time.Duration
	if !since.IsZero() {
		age = max(time.Since(since), 0)
	}
	r.add(address, tag.Int(int64(age/time.Second)), seconds)
}

func (r *report) gateway(s pipeline.Status) {
	r.age("uptime", s.Started)
	r.count("problems", uint64(len(s.Problems())))
	r.flag("clock/synchronised", s.Clock.Synchronised)
	r.add("store/size", tag.Int(s.Store.Size), bytes)
	r.add("store/room", tag.Int(s.Store.Room), bytes)
	r.count("store/dead_letters", s.Store.DeadLetters)
	for _, name := range slices.Sorted(maps.Keys(s.Sources)) {
		source, at := s.Sources[name], "source/"+name
		r.flag(at+"/up", source.Up)
		r.count(at+"/readings", source.Lifted.Readings)
		r.count(at+"/gaps", source.Gaps)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Sinks)) {
		sink, at := s.Sinks[name], "sink/"+name
		var waiting, lost uint64
		for _, books := range sink.Streams {
			waiting, lost = waiting+books.Waiting, lost+books.Dropped+books.Damaged
		}
		r.flag(at+"/up", sink.Up)
		r.count(at+"/waiting", waiting)
		r.count(at+"/lost", lost)
		r.age(at+"/backlog_age", sink.Oldest)
	}
}

// machine adds what Linux tells. A machine without a sensor has no temperature.
func (r *report) machine() {
	if load, ok := numberAfter("/proc/loadavg", ""); ok {
		r.add("machine/load", tag.Float64(load), "")
	}
	if kib, ok := numberAfter("/proc/meminfo", "MemAvailable:"); ok {
		r.add("machine/memory_available", tag.Int(int64(kib)<<10), bytes)
	}
	if milli, ok := numberAfter("/sys/class/thermal/thermal_zone0/temp", ""); ok {
		r.add("machine/temperature", tag.Float64(math.Round(milli/100)/10), celsius)
	}
}

// numberAfter returns the number that follows a label in a file.
func numberAfter(path, label string) (float64, bool) {
	text, _ := os.ReadFile(path)
	_, rest, _ := strings.Cut(string(text), label)
	for word := range strings.FieldsSeq(rest) {
		n, err := strconv.ParseFloat(word, 64)
		return n, err == nil
	}
	return 0, false
}
