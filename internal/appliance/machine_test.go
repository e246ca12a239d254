package appliance

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/taglift/taglift/internal/box"
)

// fake is a machine in a folder, whose programs are stand-ins. `make test-image` has the real ones.
type fake struct {
	*Machine
	t *testing.T

	mu sync.Mutex
	// ran has each command, followed by its input.
	ran []string
	// programs answer the commands that contain their keys.
	programs map[string]func(args []string) (string, error)
	links    []box.Link
}

func newFake(t *testing.T) *fake {
	// A socket's path must be short.
	root, err := os.MkdirTemp("", "box")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(root)) })
	f := &fake{t: t, programs: map[string]func([]string) (string, error){}, links: []box.Link{
		{Name: "end0", MAC: "02:00:00:00:00:0a", Connected: true, Addresses: []string{"169.254.7.7/16", "fe80::1/64"}},
		{Name: "end1", MAC: "02:00:00:00:00:0b"},
	}}
	f.Machine = &Machine{
		Root: root, Run: f.run, Links: func() []box.Link { return f.links },
		GatewayUID: os.Getuid(), GatewayGID: os.Getgid(), Log: slog.New(slog.DiscardHandler),
	}
	for _, dir := range []string{setupDir, configDir, systemDir, filepath.Dir(socketFile), filepath.Dir(grubEnv), "/proc/sys/kernel"} {
		must(t, os.MkdirAll(f.path(dir), 0o755))
	}
	f.put("/usr/lib/os-release", "NAME=\"Debian GNU/Linux\"\nIMAGE_ID=taglift\nIMAGE_VERSION=1.0\n")
	f.put("/etc/machine-id", "0123456789abcdef0123456789abcdef\n")
	f.put("/proc/cmdline", "quiet rauc.slot=a\n")
	must(t, f.writeSlots(slots{good: "a"}))
	f.programs["gateway init"] = func([]string) (string, error) { return "", f.write(configFile, "first\n", 0o640) }
	f.programs["ssh-keygen -q"] = func(args []string) (string, error) {
		path := args[len(args)-1]
		return "", errors.Join(os.WriteFile(path, []byte("private"), 0o600), os.WriteFile(path+".pub", []byte("ssh-ed25519 HOST\n"), 0o600))
	}
	return f
}

func (f *fake) run(_ context.Context, input string, args ...string) (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	command := strings.Join(args, " ")
	f.ran = append(f.ran, command+" <"+input)
	for key, program := range f.programs {
		if strings.Contains(command, key) {
			return program(args)
		}
	}
	return "", nil
}

// answer has a command print a text, or fail with another.
func (f *fake) answer(command, output, failure string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.programs[command] = func([]string) (string, error) {
		if failure != "" {
			return "", errors.New(failure)
		}
		return output, nil
	}
}

// times returns how many commands had a text in them.
func (f *fake) times(text string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(f.ran), func(command string) bool { return !strings.Contains(command, text) }))
}

func (f *fake) put(path, text string) { must(f.t, f.write(path, text, 0o600)) }

// serve starts the root service, and returns a client of it.
func (f *fake) serve() box.Client {
	ready, done := make(chan struct{}), make(chan error, 1)
	go func() { done <- f.Serve(f.t.Context(), func() { close(ready) }) }()
	select {
	case <-ready:
	case err := <-done:
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() { must(f.t, <-done) })
	return box.Client{Socket: f.path(socketFile)}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}

func fails(t *testing.T, err error, wanted ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("want an error with %q", wanted)
	}
	contains(t, err.Error(), wanted...)
}
