package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/taglift/taglift"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/internal/testenv/natscluster"
	"github.com/taglift/taglift/pipeline"
)

var binary = flag.String("gateway", "", "the gateway to test, instead of one built into the test, as an absolute path")

// TestMain lets the test binary stand in for cmd/gateway, so that the race
// detector watches the gateway too.
func TestMain(m *testing.M) {
	natscluster.ServeIfAsked()
	if os.Getenv("TAGLIFT_TEST_AS_GATEWAY") != "" {
		os.Exit(taglift.Main())
	}
	// These tests mostly wait, so more of them than there are cores can run.
	_ = flag.Set("test.parallel", "4")
	os.Exit(m.Run())
}

func gatewayCommand(dir string, args ...string) *exec.Cmd {
	self, _ := os.Executable()
	cmd := exec.Command(cmp.Or(*binary, self), args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "TAGLIFT_TEST_AS_GATEWAY=1", "GORACE=halt_on_error=1 atexit_sleep_ms=0", "STATE_DIRECTORY=", "TAGLIFT_CONFIG=")
	return cmd
}

// gateway is a folder with a configuration, and the process that runs on it.
type gateway struct {
	t   *testing.T
	dir string
	web string
	*testenv.Process
}

func newGateway(t *testing.T, config string) *gateway {
	g := &gateway{t: t, dir: t.TempDir(), web: testenv.FreeAddr(t)}
	g.configure(config)
	return g
}

// configure writes gateway.yaml: a site and an address, and then the given text.
func (g *gateway) configure(config string) {
	g.write("gateway.yaml", "version: 1\nsite: {id: line1, base: \"https://plant.example/\"}\nweb: {listen: \""+g.web+"\"}\n"+config)
}

func (g *gateway) write(name, content string) {
	g.t.Helper()
	check(g.t, os.WriteFile(filepath.Join(g.dir, name), []byte(content), 0o600))
}

// edit replaces some text in a file.
func (g *gateway) edit(name, old, replacement string) {
	g.t.Helper()
	content, err := os.ReadFile(filepath.Join(g.dir, name))
	if err != nil || !bytes.Contains(content, []byte(old)) {
		g.t.Fatalf("%s lacks %q: %v", name, old, err)
	}
	g.write(name, strings.ReplaceAll(string(content), old, replacement))
}

// launch returns once the gateway takes commands.
func (g *gateway) launch() {
	g.t.Helper()
	g.Process = testenv.Start(g.t, gatewayCommand(g.dir, "run", "--config", "gateway.yaml"))
	g.WaitFor("msg=listening for=commands")
	g.WaitFor("msg=listening for=web")
}

// start returns once every source is up.
func (g *gateway) start() {
	g.t.Helper()
	g.launch()
	testenv.Eventually(g.t, "/readyz", func() bool { code, _ := g.get("/readyz"); return code == http.StatusOK })
}

func (g *gateway) stop() {
	g.t.Helper()
	if status := g.Stop(syscall.SIGTERM); status != 0 {
		g.t.Fatalf("the gateway ended with status %d", status)
	}
}

func (g *gateway) get(path string) (int, string) {
	g.t.Helper()
	response, err := http.Get("http://" + g.web + path)
	check(g.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	check(g.t, err)
	return response.StatusCode, string(body)
}

// try runs a command in the gateway's folder.
func (g *gateway) try(args ...string) (stdout, stderr string, status int) {
	g.t.Helper()
	return g.tryWith("", args...)
}

// tryWith also gives the command its standard input. One that does not end
// fails the test with the stacks of its goroutines.
func (g *gateway) tryWith(stdin string, args ...string) (stdout, stderr string, status int) {
	g.t.Helper()
	var out, errs strings.Builder
	cmd := gatewayCommand(g.dir, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &errs
	check(g.t, cmd.Start())
	overdue := time.AfterFunc(testenv.Patience, func() { _ = cmd.Process.Signal(syscall.SIGQUIT) })
	_ = cmd.Wait() // The status tells.
	if !overdue.Stop() {
		g.t.Fatalf("gateway %s did not end\n%s%s", strings.Join(args, " "), &out, &errs)
	}
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

// run runs a command that must succeed, and returns its output.
func (g *gateway) run(args ...string) string {
	g.t.Helper()
	stdout, stderr, status := g.try(args...)
	if status != 0 {
		g.t.Fatalf("gateway %s: status %d\n%s%s", strings.Join(args, " "), status, stdout, stderr)
	}
	return stdout
}

// fails runs a command that must end with a status, and returns all its output.
func (g *gateway) fails(want int, args ...string) string {
	g.t.Helper()
	stdout, stderr, status := g.try(args...)
	if status != want {
		g.t.Fatalf("gateway %s: status %d, want %d\n%s%s", strings.Join(args, " "), status, want, stdout, stderr)
	}
	return stdout + stderr
}

// status also checks that every sink's books balance.
func (g *gateway) status() (s pipeline.Status) {
	g.t.Helper()
	check(g.t, json.Unmarshal([]byte(g.run("status", "--json")), &s))
	for name, sink := range s.Sinks {
		for stream, b := range sink.Streams {
			if b.Delivered+b.Waiting+b.DeadLettered+b.Dropped+b.Skipped+b.Damaged != b.Stored {
				g.t.Fatalf("the books of %s for %s do not balance: %+v", name, stream, b)
			}
		}
	}
	return s
}

// waitMetric waits until /metrics has a line.
func (g *gateway) waitMetric(line string) {
	g.t.Helper()
	var metrics string
	defer func() {
		if g.t.Failed() {
			g.t.Log(metrics[max(strings.Index(metrics, "# HELP taglift"), 0):])
		}
	}()
	testenv.Eventually(g.t, line, func() bool {
		_, metrics = g.get("/metrics")
		return strings.Contains(metrics, "\n"+line+"\n")
	})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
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
