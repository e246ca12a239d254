package central

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	brokernats "github.com/taglift/taglift/broker/nats"
	"github.com/taglift/taglift/internal/backoff"
)

// handOverTime is how long a worker that stops has to save its checkpoints.
const handOverTime = 10 * time.Second

// session is a worker for the length of one connection.
type session struct {
	*Worker
	*hub
	alive   atomic.Pointer[[]string] // the workers that held a lease, lately
	running sync.WaitGroup
}

// pace is how often a worker renews its lease, and looks at who shares what.
func (s *session) pace() time.Duration { return min(s.lease/5, 3*time.Second) }

func (s *session) isAlive(worker string) bool { return slices.Contains(*s.alive.Load(), worker) }

// run returns when ctx has ended and all is handed back, or with why the link failed.
func (s *session) run(ctx context.Context) error {
	work, fail := context.WithCancelCause(context.WithoutCancel(ctx))
	defer s.running.Wait()
	defer fail(nil)
	defer s.joined.Store(false)
	defer context.AfterFunc(ctx, func() { time.AfterFunc(handOverTime, func() { fail(nil) }) })()
	defer s.link.Guard(work)()
	s.running.Go(func() { fail(s.link.Watch(work)) })

	leased, leave := context.WithCancel(work)
	defer leave()
	var renewing sync.WaitGroup
	renewing.Go(func() { s.keepLease(leased) })
	defer renewing.Wait()

	shares := map[partitionID]*share{}
	for ctx.Err() == nil && work.Err() == nil {
		err := s.rebalance(work, shares)
		if errors.Is(err, errReplaced) {
			fail(err)
		} else if work.Err() == nil {
			s.setProblem("sharing the partitions", err)
		}
		select {
		case denial := <-s.link.Denied():
			fail(brokernats.Explain(denial))
		case <-time.After(s.pace()):
		case <-ctx.Done():
		case <-work.Done():
		}
	}
	for _, share := range shares {
		share.stop()
	}
	for _, share := range shares {
		<-share.done
	}
	leave()
	renewing.Wait()
	_ = s.workers.Delete(work, s.name) // Otherwise it expires.
	return context.Cause(work)
}

// keepLease may fail for as long as it likes: losing the lease only has others take over.
func (s *session) keepLease(ctx context.Context) {
	defer s.setProblem("its lease", nil)
	for ctx.Err() == nil {
		status := s.Status()
		status.Joined = true
		value, _ := json.Marshal(status)
		attempt, cancel := context.WithTimeout(ctx, s.lease/3)
		_, err := s.workers.Put(attempt, s.name, value)
		if cancel(); ctx.Err() == nil {
			s.joined.Store(err == nil)
			s.setProblem("its lease", err)
		}
		_ = backoff.Sleep(ctx, s.pace())
	}
}

// listWorkers returns those that hold a lease, by name.
func (h *hub) listWorkers(ctx context.Context) (all []WorkerStatus, err error) {
	bucket := h.workers.Bucket()
	names, _, err := h.subjectsOf(ctx, "KV_"+bucket, "$KV."+bucket+".")
	for _, name := range names {
		lease, err := h.workers.Get(ctx, name)
		if errors.Is(err, jetstream.ErrKeyNotFound) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("bucket %s: %w", bucket, err)
		}
		var status WorkerStatus
		_ = json.Unmarshal(lease.Value(), &status) // It is alive, whatever it says.
		status.Name = name
		all = append(all, status)
	}
	return all, err
}

// share is a partition that the worker has, or is getting.
type share struct {
	stop context.CancelFunc
	done chan struct{}
}

// rebalance starts the partitions that fall to this worker, and stops the others.
func (s *session) rebalance(work context.Context, shares map[partitionID]*share) error {
	partitions, err := s.listPartitions(work)
	if err != nil {
		return err
	}
	workers, err := s.listWorkers(work)
	var alive []string
	for _, w := range workers {
		alive = append(alive, w.Name)
	}
	if err != nil || !slices.Contains(alive, s.name) { // Its lease is about to be renewed.
		return err
	}
	s.alive.Store(&alive)
	owners := assign(partitions, alive)
	for id, share := range shares {
		select {
		case <-share.done:
			delete(shares, id)
		default:
			if owners[id] != s.name {
				share.stop()
			}
		}
	}
	for id, owner := range owners {
		if owner == s.name && shares[id] == nil {
			stop, cancel := context.WithCancel(work)
			started := &share{stop: cancel, done: make(chan struct{})}
			shares[id] = started
			go func() {
				defer close(started.done)
				s.own(stop, work, id)
			}()
		}
	}
	return nil
}

// own keeps a partition going until stop ends.
func (s *session) own(stop, work context.Context, id partitionID) {
	about := "partition " + id.String()
	defer s.setProblem(about, nil)
	for pause := new(backoff.Backoff); stop.Err() == nil; _ = pause.Wait(stop) {
		began := time.Now()
		if err := s.spell(stop, work, id, about); errors.Is(err, errTaken) {
			s.log.Info(errTaken.Error(), "partition", id.String())
		} else if stop.Err() == nil {
			s.setProblem(about, err)
		}
		if time.Since(began) > time.Minute {
			pause.Reset()
		}
	}
}

// spell takes a panic for a failure of that partition alone.
func (s *session) spell(stop, work context.Context, id partitionID, about string) (err error) {
	defer func() {
		if p := recover(); p != nil {
			s.log.Error("a partition panicked", "partition", id.String(), "panic", p, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v", p)
		}
	}()
	p, err := s.takeOver(stop, work, id)
	if err != nil {
		return err
	}
	s.setProblem(about, nil)
	s.owned.Add(1)
	defer s.owned.Add(-1)
	return p.follow(stop, work)
}
