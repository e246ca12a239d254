package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/web"
)

// typing runs a command with some standard input.
func (g *gateway) typing(input string, status int, args ...string) {
	g.t.Helper()
	if stdout, stderr, got := g.tryWith(input, args...); got != status {
		g.t.Fatalf("gateway %s: status %d, want %d\n%s%s", strings.Join(args, " "), got, status, stdout, stderr)
	}
}

func (g *gateway) logIn(name, password string) int {
	g.t.Helper()
	response, err := http.Post("http://"+g.web+"/api/v1/session", "application/json", strings.NewReader(fmt.Sprintf(`{"name": %q, "password": %q}`, name, password)))
	check(g.t, err)
	defer response.Body.Close()
	return response.StatusCode
}

func TestFromInitToALoginAndAForgottenPassword(t *testing.T) {
	t.Parallel()
	g := &gateway{t: t, dir: t.TempDir(), web: testenv.FreeAddr(t)}
	g.fails(2, "init", "--base", "plant.example")
	g.run("init", "--site", "010", "--listen", g.web)
	g.fails(1, "init", "--site", "other")
	var entrance web.Entrance
	check(t, json.Unmarshal([]byte(g.run("setup-link", "--json")), &entrance))

	g.launch()
	g.WaitFor("site=010")
	g.WaitFor("link=http://" + g.web + "/#/setup/" + entrance.Code + " ")
	g.typing("short\n", 1, "user", "add", "ann", "--role", "admin")
	g.typing("", 2, "user", "add", "ann", "--role", "admin")
	g.typing("\ufeff first password \r\n", 0, "user", "add", "ann", "--role", "admin")
	if status := g.logIn("ann", " first password "); status != http.StatusOK {
		t.Errorf("a user added beside the running gateway got %d", status)
	}
	g.stop()

	g.typing("second password", 1, "user", "password", "anne")
	g.typing("second password", 0, "user", "password", "ann")
	g.launch()
	if old, now := g.logIn("ann", " first password "), g.logIn("ann", "second password"); old != http.StatusUnauthorized || now != http.StatusOK {
		t.Errorf("the old password got %d, and the new one %d", old, now)
	}
	if said := g.Output() + g.run("setup-link"); strings.Contains(said, "#/setup") || g.run("user", "list") != "ann\tadmin\n" {
		t.Errorf("with an admin, it says %s", said)
	}
	g.stop()

	g.write("data/web/users.json", "{")
	g.launch()
	g.WaitFor("nobody can log in")
	if status := g.logIn("ann", "second password"); status != http.StatusServiceUnavailable {
		t.Errorf("with a damaged file, a login got %d", status)
	}
	g.stop()
}

func TestRootLeavesTheServiceItsFiles(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("this needs root")
	}
	const service = 65534
	g := &gateway{t: t, dir: t.TempDir()}
	check(t, os.Chmod(filepath.Dir(g.dir), 0o755))
	check(t, os.Chown(g.dir, service, service))
	g.run("init")
	g.edit("gateway.yaml", "web:\n", "web:\n  https: true\n")
	g.run("setup-link")
	g.typing("first password", 0, "user", "add", "ann", "--role", "admin")
	files := 0
	check(t, filepath.Walk(g.dir, func(path string, info fs.FileInfo, err error) error {
		if files++; err == nil && info.Sys().(*syscall.Stat_t).Uid != service {
			t.Errorf("%s is not the service's", path)
		}
		return err
	}))
	if files < 7 {
		t.Errorf("there are only %d files and folders", files)
	}
}
