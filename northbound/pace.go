package northbound

import "time"

const (
	firstWindow = 16 << 10
	// quick is how much longer than a round trip a window should take, so that
	// no lane waits long for its turn and a stop is prompt.
	quick = time.Second
	// The time that a window is given before the link counts as dead. It grows
	// each time that it runs out, so a large record passes the slowest link.
	leastPatience = 10 * time.Second
	mostPatience  = 10 * time.Minute
)

// pace fits the size and timing of windows to the link and to the rate cap.
type pace struct {
	window   int // in bytes; one record is sent even if it is larger
	most     int
	patience time.Duration
	trip     time.Duration // the least that a window has taken on this connection
	rate     int
	due      time.Time // when all that was sent has been paid for
}

func newPace(s Settings) pace {
	most := s.MaxInFlightSize
	if s.MaxRate > 0 {
		most = min(most, s.MaxRate/2)
	}
	return pace{window: min(firstWindow, most), most: most, patience: leastPatience, rate: s.MaxRate}
}

// spend counts bytes against the cap, which puts off the next window.
func (p *pace) spend(bytes int) {
	if p.rate > 0 {
		p.due = time.Now().Add(time.Duration(bytes) * time.Second / time.Duration(p.rate))
	}
}

// answered adapts to a window of sent bytes, of which the broker dealt with some.
func (p *pace) answered(sent, dealtWith int, took time.Duration) {
	if p.trip == 0 || took < p.trip {
		p.trip = took
	}
	switch {
	case dealtWith < sent:
		p.window = dealtWith
	case took > p.trip+quick:
		p.window = sent / 2
	case took < p.trip+quick/2:
		p.window = min(max(p.window, 2*min(sent, p.most)), p.most)
	}
	p.patience = min(max(4*took, p.patience/8*7, leastPatience), mostPatience)
}

// failed adapts to a window that ended the connection.
func (p *pace) failed(took time.Duration) {
	if p.window, p.trip = 0, 0; took >= p.patience {
		p.patience = min(2*p.patience, mostPatience)
	}
}
