package central

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// Status is how a whole tier is doing.
type Status struct {
	Workers    []WorkerStatus    `json:"workers"`
	Partitions []PartitionStatus `json:"partitions"`
}

// PartitionStatus is a partition as of its last checkpoint.
type PartitionStatus struct {
	Site   string `json:"site"`
	Number int    `json:"number"`
	// Owner is empty unless a living worker has it.
	Owner string `json:"owner,omitempty"`
	// Behind is how long after the checkpoint's input the latest arrived.
	Behind time.Duration `json:"behind_ns"`
	Progress
}

// faultsMatterFor is how long a fault is listed as a problem.
const faultsMatterFor = 24 * time.Hour

// Status asks JetStream, and so works from any machine that has the file.
func (t *Tier) Status(ctx context.Context) (s Status, err error) {
	h, err := t.connect(ctx, false)
	if err != nil {
		return s, explained(err)
	}
	defer h.link.Close()
	if s.Workers, err = h.listWorkers(ctx); err != nil {
		return s, err
	}
	partitions, err := h.listPartitions(ctx)
	for _, id := range partitions {
		c, err := h.readClaim(ctx, id)
		if err != nil {
			return s, fmt.Errorf("partition %s: %w", id, err)
		}
		if !slices.ContainsFunc(s.Workers, func(w WorkerStatus) bool { return w.Name == c.Owner }) {
			c.Owner = ""
		}
		p := PartitionStatus{Site: id.site, Number: id.number, Owner: c.Owner, Progress: c.Progress}
		if latest, err := h.in.GetLastMsgForSubject(ctx, h.subject("in", id.String())); err == nil && !c.Arrived.IsZero() {
			p.Behind = max(latest.Time.Sub(c.Arrived), 0)
		}
		s.Partitions = append(s.Partitions, p)
	}
	return s, err
}

// Problems returns all that needs attention.
func (s *Status) Problems() (problems []string) {
	if len(s.Workers) == 0 {
		problems = append(problems, "no worker is running; what the sites send waits in JetStream")
	}
	for _, w := range s.Workers {
		if first := s.Workers[0]; w.Streams != first.Streams {
			problems = append(problems, fmt.Sprintf("the workers %s and %s run different streams; give all the same files, and reload", first.Name, w.Name))
		}
		for _, problem := range w.Problems {
			problems = append(problems, "worker "+w.Name+": "+problem)
		}
	}
	for _, p := range s.Partitions {
		if ago := time.Since(p.FaultedAt); ago < faultsMatterFor {
			problems = append(problems, fmt.Sprintf("partition %s, %v ago: %s", partitionID{p.Site, p.Number}, ago.Round(time.Second), p.LastFault))
		}
	}
	return problems
}
