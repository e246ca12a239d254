package cell

import (
	"math"
	"math/rand/v2"
	"time"
)

// The robot's aliases.
const (
	aliasSpeed = iota + 1
	aliasCycles
	aliasClosed
)

// robot picks and places a part every six steps.
type robot struct {
	steps  uint64
	speed  float32
	closed bool
	// When each metric last changed, by alias. A birth repeats these times.
	changed [aliasClosed + 1]time.Time
}

const stepsPerCycle = 6

// step moves on, and returns the metrics that changed.
func (r *robot) step(now time.Time) []message {
	r.steps++
	phase := r.steps % stepsPerCycle
	// It grips at phase 1, carries the part slowly, lets go at 4 and hurries back.
	target := [stepsPerCycle]float64{640, 35, 380, 420, 30, 910}[phase]
	r.speed = float32(math.Round(target*(0.97+0.06*rand.Float64())*10) / 10)
	aliases := []uint64{aliasSpeed}
	if closed := phase >= 1 && phase < 4; closed != r.closed {
		r.closed, aliases = closed, append(aliases, aliasClosed)
	}
	if phase == 0 {
		aliases = append(aliases, aliasCycles)
	}
	var metrics []message
	for _, alias := range aliases {
		r.changed[alias] = now
		metrics = append(metrics, r.value(nil, alias))
	}
	return metrics
}

// birth returns every metric in full.
func (r *robot) birth(now time.Time) []message {
	if r.changed[aliasSpeed].IsZero() {
		r.changed[aliasSpeed], r.changed[aliasCycles], r.changed[aliasClosed] = now, now, now
	}
	return []message{
		r.value(declare("Speed", typeFloat).describe("Tool speed").unit("mm/s"), aliasSpeed),
		r.value(declare("Cycles", typeInt64).describe("Parts placed"), aliasCycles),
		r.value(declare("Gripper/Closed", typeBoolean).describe("Gripper closed"), aliasClosed),
	}
}

// value adds an alias, and its time and value, to a metric.
func (r *robot) value(m message, alias uint64) message {
	m = m.varint(metricAlias, alias).time(metricTime, r.changed[alias])
	switch alias {
	case aliasSpeed:
		return m.float(r.speed)
	case aliasCycles:
		return m.varint(longValue, r.steps/stepsPerCycle)
	}
	return m.boolean(r.closed)
}
