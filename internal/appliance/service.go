package appliance

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/taglift/taglift/internal/box"
)

// maxSettings bounds the JSON of one set of settings.
const maxSettings = 64 << 10

// service is the root service. It trusts the gateway with the calls of
// box.Client and no more, and checks what they carry itself.
type service struct {
	*Machine
	network *network
	updater *updater
	// problems were met at the start.
	problems []string
}

// Serve sets the box up, calls ready, and answers box.Client until ctx ends.
// What goes wrong in setting up is shown as a problem, and stops nothing else.
func (m *Machine) Serve(ctx context.Context, ready func()) error {
	s := m.start(ctx)
	l, err := m.listen()
	if err != nil {
		return err
	}
	var trial sync.WaitGroup
	defer trial.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	trial.Go(func() { s.updater.watchTrial(ctx) })

	server := &http.Server{Handler: s.handler(ctx), ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { server.Close() })
	ready()
	if err := server.Serve(l); ctx.Err() == nil {
		return err
	}
	return nil
}

func (m *Machine) start(ctx context.Context) *service {
	s := &service{Machine: m}
	note := func(what string, err error) {
		if err != nil {
			m.Log.Error(what, "error", err)
			s.problems = append(s.problems, what+": "+err.Error())
		}
	}
	if m.has(volatileMark) {
		// The set-up file is left alone, as what it gives would be lost.
		note("The data partition cannot be mounted", errors.New("nothing is kept past a restart; copy the disk if its backlog matters, then erase the box from its console"))
	} else {
		note("Set-up from the FAT partition failed", m.provision(ctx))
	}
	note("No configuration could be made", m.ensureConfig(ctx, ""))
	s.network, s.updater = startNetwork(ctx, m), newUpdater(m)
	return s
}

func (m *Machine) listen() (net.Listener, error) {
	path := m.path(socketFile)
	_ = os.Remove(path) // If it stays, listening fails.
	l, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(os.Chown(path, -1, m.GatewayGID), os.Chmod(path, 0o660)); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

func (s *service) status() box.Status {
	status := box.Status{
		Version: s.osRelease("IMAGE_VERSION"), Update: s.updater.status(),
		Links: append([]box.Link{}, s.Links()...), Problems: append([]string{}, s.problems...),
	}
	status.Slot, _ = s.bootedSlot()
	s.network.describe(&status)
	return status
}

// handler carries calls out under ctx, and not under their requests' contexts:
// a change of address may well cut the caller off.
func (s *service) handler(ctx context.Context) http.Handler {
	calls := map[string]func(body io.Reader) error{
		"status":    func(io.Reader) error { return nil },
		"confirm":   func(io.Reader) error { return s.network.confirm(ctx) },
		"take-back": func(io.Reader) error { return s.network.takeBack(ctx) },
		"install":   func(bundle io.Reader) error { return s.updater.install(ctx, bundle) },
		"try": func(body io.Reader) error {
			var settings box.Settings
			if err := json.NewDecoder(io.LimitReader(body, maxSettings)).Decode(&settings); err != nil {
				return err
			}
			return s.network.try(ctx, settings)
		},
		"restart": func(io.Reader) error {
			if s.updater.status().State == box.Installing {
				return errors.New("an update is being installed")
			}
			return s.systemctl(ctx, "reboot")
		},
	}
	mux := http.NewServeMux()
	for name, call := range calls {
		mux.HandleFunc("POST /"+name, func(w http.ResponseWriter, r *http.Request) {
			var answer any
			if err := call(r.Body); err != nil {
				s.Log.Warn("refused", "call", name, "error", err)
				// A caller that is still sending would see a broken pipe instead of the reason.
				_, _ = io.CopyN(io.Discard, r.Body, box.MaxBundle)
				answer = box.Refusal{Text: err.Error()}
				w.WriteHeader(http.StatusUnprocessableEntity)
			} else {
				answer = s.status()
			}
			_ = json.NewEncoder(w).Encode(answer) // The caller has gone.
		})
	}
	return mux
}
