package press

import (
	"net"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/taglift/taglift/internal/testenv"
)

func TestProgrammeIsPlausible(t *testing.T) {
	m := newMachine()
	states := map[any]bool{}
	for range 10 * programme {
		m.step(time.Now())
		force, oil, state := m.read("Force").value.(float32), m.read("OilTemp").value.(float64), m.read("State").value
		if states[state] = true; force < 0 || force > 1400 || (force > 0) != (state == running) || oil < 30 || oil > 60 {
			t.Fatalf("in state %v the force is %v and the oil at %v", state, force, oil)
		}
	}
	if strokes := m.read("Strokes").value; len(states) != 3 || strokes != uint32(250) {
		t.Errorf("the press had the states %v, and made %v strokes", states, strokes)
	}
}

func TestStopFreesThePort(t *testing.T) {
	defer goleak.VerifyNone(t)
	addr := testenv.FreeAddr(t)
	stop, err := Start(addr)
	if err != nil {
		t.Fatal(err)
	}
	stop()
	l, err := net.Listen("tcp", addr)
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	if _, err := Start(addr); err == nil {
		t.Error("a port that is in use gave no error")
	}
}
