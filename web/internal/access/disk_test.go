package access

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/taglift/taglift/web/internal/api"
)

func TestADamagedUsersFileLetsNobodyIn(t *testing.T) {
	d, ann := withAdmin(t)
	good, path := d.file(usersFile), filepath.Join(d.dir, usersFile)
	for _, damaged := range []string{
		"", "{}", "null", good[:len(good)/2], strings.Repeat("\x00", len(good)+1),
		strings.Replace(good, `"version": 1`, `"version": 20`, 1), strings.Replace(good, `"admin"`, `"root"`, 1),
	} {
		must(t, os.WriteFile(path, []byte(damaged), 0o600))
		if code, err := d.Accounts.SetupCode(); code != "" || err == nil {
			t.Errorf("%q yields the code %q", damaged, code)
		}
		ann.want(503, "POST /setup", Login{"eve", password, ""})
		if said := ann.want(503, "GET /thing", nil).Body.String(); !strings.Contains(said, "restore it") || strings.Contains(said, d.dir) {
			t.Errorf("it says %s", said)
		}
		if d.file(usersFile) != damaged {
			t.Error("the file was overwritten")
		}
	}
	must(t, os.WriteFile(path, []byte(good), 0o600))
	ann.want(200, "GET /thing", nil)
	must(t, os.Remove(path))
	ann.want(401, "GET /thing", nil)
	ann.want(403, "POST /setup", Login{"eve", password, ""})
}

func TestSetupWaitsForADiskThatCannotBeWritten(t *testing.T) {
	t.Parallel()
	// A link to nowhere stands in for such a disk: it bars root too.
	dir := filepath.Join(t.TempDir(), "web")
	must(t, os.Symlink("nowhere", dir))
	d := newDoor(t, dir)
	code, err := d.Accounts.SetupCode()
	if code == "" || err == nil {
		t.Fatalf("got %q, %v", code, err)
	}
	c := d.client("10.0.0.1")
	c.want(507, "POST /setup", Login{"ann", password, code})
	c.want(401, "GET /thing", nil)
	if !strings.Contains(d.log.String(), "cannot write the audit log") {
		t.Errorf("the log is %s", d.log.String())
	}
	must(t, os.Remove(dir))
	c.want(200, "POST /setup", Login{"ann", password, code})
}

func TestWritersDoNotOverwriteEachOther(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var writers sync.WaitGroup
	for i := range 10 {
		writers.Go(func() { _, _ = OpenAccounts(dir).addToken(fmt.Sprint("t", i), api.Viewer, "") })
	}
	writers.Wait()
	if b, err := OpenAccounts(dir).file.read(); err != nil || len(b.Tokens) != 10 {
		t.Errorf("got %+v, %v", b, err)
	}
}

func TestHashes(t *testing.T) {
	t.Parallel()
	for hash, want := range map[string]bool{
		// A vector of Argon2's reference implementation.
		"$argon2id$v=19$m=256,t=2,p=1$c29tZXNhbHQ$nf65EOgLrQMR/uIPnA4rEsF5h7TKyQwu9U1bMCHGi/4":        true,
		"$argon2id$v=19$m=4000000000,t=2,p=1$c29tZXNhbHQ$nf65EOgLrQMR/uIPnA4rEsF5h7TKyQwu9U1bMCHGi/4": false,
		"$argon2id$v=19$m=256,t=0,p=1$c29tZXNhbHQ$x":                                                  false,
		"$argon2id$v=19$m=256,t=2,p=1$c29tZXNhbHQ$":                                                   false,
		"": false,
	} {
		if got, err := newHasher().matches(t.Context(), "password", hash); got != want || err != nil {
			t.Errorf("%q: %v, %v", hash, got, err)
		}
	}
}

func (c *client) entries(query string) (lines []string) {
	var entries []Entry
	must(c.d.t, json.Unmarshal(c.want(200, "GET /audit"+query, nil).Body.Bytes(), &entries))
	for _, e := range entries {
		lines = append(lines, fmt.Sprintf("%s|%s|%s|%s|%d|%v", e.User, e.Address, e.Request, e.Detail, e.Status, e.Refused))
	}
	return lines
}

func TestTheAuditLog(t *testing.T) {
	d, ann := withAdmin(t)
	stranger := d.client("10.0.0.66")
	stranger.want(401, "POST /session", Login{Name: "my password, in the wrong field"})
	stranger.want(401, "POST /session", Login{Name: "ann"})
	stranger.want(401, "GET /thing", nil)
	must(t, os.WriteFile(filepath.Join(d.dir, doneFile), []byte(d.file(doneFile)+`{"time":"20`), 0o600)) // A power cut.
	program, _ := ann.newToken("grafana", api.Viewer)
	program.want(200, "GET /thing", nil)
	program.want(403, "DELETE /users/ann", nil)
	want := []string{
		"token:grafana|10.0.0.3|DELETE /users/ann||403|true",
		"ann|10.0.0.1|POST /tokens|grafana, as viewer|200|false",
		"ann|10.0.0.66|POST /session||401|true",
		"|10.0.0.66|POST /session||401|true",
		"ann|10.0.0.1|POST /setup||200|false",
	}
	for query, want := range map[string][]string{"": want, "?limit=2": want[:2], "?q=GRAFANA&refused=true": want[:1]} {
		if got := ann.entries(query); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", query, got, want)
		}
	}

	// Full files of refusals give way to each other, and not to the rest.
	path := filepath.Join(d.dir, refusedFile)
	for range 3 {
		must(t, os.Truncate(path, maxAuditSize))
		program.want(403, "DELETE /users/"+strings.Repeat("x", 5000), nil)
	}
	files, _ := filepath.Glob(path + "*")
	if got := ann.entries("?q=tokens"); len(files) != 2 || len(d.file(refusedFile)) > 1000 || !slices.Equal(got, want[1:2]) {
		t.Errorf("there are %v, and the entries %q", files, got)
	}
}
