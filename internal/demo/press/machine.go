package press

import (
	"math"
	"math/rand/v2"
	"sync"
	"time"
)

// The values of Press.State.
const (
	idle int32 = iota
	running
	fault
)

// The press repeats a programme of two minutes: it runs, trips, and waits.
const (
	tripAt    = 100
	resetAt   = 108
	programme = 120
)

// sample is a variable's value, and when it took it.
type sample struct {
	value any
	at    time.Time
}

// machine is the simulated press.
type machine struct {
	mu      sync.Mutex
	second  int
	oil     float64
	strokes uint32
	samples map[string]sample
}

func newMachine() *machine {
	m := &machine{oil: 41, samples: map[string]sample{}}
	m.step(time.Now())
	return m
}

// step advances the press by a second, and names the variables that changed.
func (m *machine) step(now time.Time) (changed []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	stroke := [...]float64{35, 620, 1180, 240} // kN while closing, forming, holding and opening
	state, force, oilTarget := idle, 0.0, 30.0
	switch at := m.second % programme; {
	case at < tripAt:
		phase := at % len(stroke)
		state, force, oilTarget = running, stroke[phase]*(1+rand.NormFloat64()/100), 56
		if phase == len(stroke)-1 {
			m.strokes++
		}
	case at < resetAt:
		state = fault
	}
	m.second++
	m.oil += (oilTarget-m.oil)/150 + rand.NormFloat64()/50

	for name, value := range map[string]any{
		"Force":   float32(math.Round(force*10) / 10),
		"OilTemp": math.Round(m.oil*100) / 100,
		"Strokes": m.strokes,
		"State":   state,
	} {
		if m.samples[name].value != value {
			m.samples[name] = sample{value, now}
			changed = append(changed, name)
		}
	}
	return changed
}

func (m *machine) read(name string) sample {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.samples[name]
}
