// Package testenv finds the programs and data that tests need, and runs
// servers for them on loopback.
//
// Where something is missing the test is skipped with the reason, or fails if
// CI is "true". `make test` installs everything.
package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// Patience bounds every wait for a condition. It is generous, as it only
// matters when a test is about to fail.
const Patience = 90 * time.Second

// Missing ends a test that cannot run for want of something.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	reason := fmt.Sprintf(format, args...)
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// startDir is the package's folder, even once a test has left it.
var startDir, _ = os.Getwd()

// Root returns the folder that holds go.mod.
func Root() string {
	dir := startDir
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// Shared returns the path of a file under ../shared/data.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(), "..", "shared", "data", name)
	if _, err := os.Stat(path); err != nil {
		Missing(t, "needs ../shared/data/%s beside the checkout", name)
	}
	return path
}

// Program returns the path of a program on PATH or in /usr/sbin.
func Program(t testing.TB, name string) string {
	t.Helper()
	for _, candidate := range []string{name, filepath.Join("/usr/sbin", name)} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	Missing(t, "needs %s; `make test` installs it", name)
	return ""
}

// Tool returns the path of a file under .tools, and whether it is there.
func Tool(name string) (string, bool) {
	path := filepath.Join(Root(), ".tools", name)
	_, err := os.Stat(path)
	return path, err == nil
}

// Node returns a command that runs a CommonJS script with the packages of
// npm/package.json in reach.
func Node(t testing.TB, script string, args ...string) *exec.Cmd {
	t.Helper()
	modules, ok := Tool("node/node_modules")
	if !ok {
		Missing(t, "needs the npm test peers; `make test` installs them")
	}
	cmd := exec.Command(Program(t, "node"), append([]string{script}, args...)...)
	cmd.Env = append(os.Environ(), "NODE_PATH="+modules)
	return cmd
}

// Eventually waits until ok reports true.
func Eventually(t testing.TB, what string, ok func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for !ok() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// Must ends the test if a step of its setting up has failed.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
