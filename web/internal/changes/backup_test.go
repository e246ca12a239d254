package changes_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/taglift/taglift/web/internal/backup"
	"github.com/taglift/taglift/web/internal/changes"
	"github.com/taglift/taglift/web/internal/webtest"
)

func emptyGateway(t *testing.T) *webtest.Rig {
	return webtest.Start(t, map[string]string{"gateway.yaml": webtest.Head + "sources: {}\n"})
}

func TestABackupSetsUpAnotherGateway(t *testing.T) {
	const key, trusted, passphrase = "data/sources/opcua/own/key.pem", "data/sources/opcua/servers/press/trusted/a.der", "zwölf Zeichen"
	files := map[string]string{
		"gateway.yaml": plant + `  b: {type: nats, subject: s, url: "nats://127.0.0.1:1", token: hush} # own
  c: {type: nats, subject: s, url: "nats://127.0.0.1:1", token: "${file:token.txt}"}
`,
		"tags.csv":  "source,address,template\na,hr:0,own.rq\n",
		"own.rq":    "CONSTRUCT { ?observation sosa:hasSimpleResult ?value }\n",
		"token.txt": "hush-file",
	}
	old := webtest.Start(t, files)
	files[key], files[trusted] = "hush-key", "\x30\x00\r\n"
	write(t, filepath.Join(old.Dir, key), files[key])
	write(t, filepath.Join(old.Dir, trusted), files[trusted])
	refused(t, old, "POST", "/backup", object{"passphrase": "short"}, "at least 12")
	sealed, open := fetch(t, old, "POST", "/backup", object{"passphrase": passphrase}), fetch(t, old, "POST", "/backup", nil)

	r := emptyGateway(t)
	refused(t, r, "POST", "/restore", changes.Restoration{Archive: sealed, Passphrase: "wrong"}, "passphrase is wrong")
	var restored changes.Restored
	r.Call("POST", "/restore", changes.Restoration{Archive: open}, &restored)
	if notes := fmt.Sprint(restored.Notes); !strings.Contains(notes, "sinks.b.token") || !strings.Contains(notes, "own/key.pem") {
		t.Errorf("the notes do not say what is missing: %s", notes)
	}
	r.Call("POST", "/restore", changes.Restoration{Archive: sealed, Passphrase: passphrase}, nil)
	if _, err := os.Stat(filepath.Join(r.Dir, key)); err == nil || bytes.Contains(fetch(t, r, "GET", "/draft/review", nil), []byte("hush")) {
		t.Error("the key is in place before the draft is applied, or the review shows it")
	}
	apply(r)
	for name, want := range files {
		equal(t, r.File(name), want)
	}

	// On its own gateway, a backup without secrets finds them there.
	set(old, "sources/b", nil)
	old.Call("POST", "/restore", changes.Restoration{Archive: open}, nil)
	equal(t, get[changes.State](old, "/draft").Changed, false)
}

func TestABadArchiveChangesNothing(t *testing.T) {
	r := emptyGateway(t)
	pack := func(a backup.Archive) []byte {
		data, err := a.Pack()
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	with := func(config, kind, name string) []byte {
		manifest := fmt.Sprintf(`{"version":1,"files":[{"kind":"configuration","in":"c"},{"kind":%q,"name":%q,"in":"x"}]}`, kind, name)
		return pack(backup.Archive{"backup.json": []byte(manifest), "c": []byte(webtest.Head + config), "x": []byte("x")})
	}
	many := backup.Archive{}
	for i := range 2001 {
		many[fmt.Sprint(i)] = nil
	}
	var huge bytes.Buffer
	w := zip.NewWriter(&huge)
	if _, err := w.CreateRaw(&zip.FileHeader{Name: "x", Method: zip.Deflate, UncompressedSize64: 1 << 40}); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		archive []byte
		want    string
	}{
		{[]byte("text"), "not a backup"},
		{pack(backup.Archive{"a": nil}), "no readable backup.json"},
		{pack(backup.Archive{"backup.json": []byte(`{"version":2}`)}), "version 2"},
		{pack(backup.Archive{"../a": nil}), "leads out"},
		{pack(many), "limit of 2000 files"},
		{huge.Bytes(), "limit of 160 MiB"},
		{with("tags: ../t.csv\n", "text", "t.csv"), "outside"},
		{with("", "text", "../t.csv"), "outside"},
		{with("", "attachment", "data/web/users.json"), "own files"},
		{with("", "attachment", "run.sh"), "not a certificate"},
		{with("", "opcua", "../../web/users.json"), "no such file"},
	} {
		refused(t, r, "POST", "/restore", changes.Restoration{Archive: c.archive}, c.want)
	}
	equal(t, get[changes.State](r, "/draft").Changed, false)
}

func TestAMembershipIsBackedUpAndNeverWrittenThroughTheAPI(t *testing.T) {
	const passphrase, membership = "zwölf Zeichen", "version: 1\nurl: nats://127.0.0.1:1\ntoken: hush\npassword: ${file:fleet.txt}\n"
	old := webtest.Start(t, map[string]string{"gateway.yaml": webtest.Head + "sources: {}\n", "membership.yaml": membership, "fleet.txt": "hush-file"})
	open := unzip(t, fetch(t, old, "POST", "/backup", nil))
	if !strings.Contains(open["config/membership.yaml"], "token: ") || strings.Contains(fmt.Sprint(open), "hush") {
		t.Errorf("a backup without a passphrase holds %q", open)
	}
	for want, keys := range map[string]object{
		"is in use for password":         {"token": "${file:fleet.txt}"},
		"one of the gateway's own files": {"credentials": "membership.yaml"},
	} {
		keys["type"], keys["url"], keys["subject"] = "nats", "nats://127.0.0.1:1", "s"
		refused(t, old, "PUT", "/draft/config/sinks/a", object{"value": keys}, want)
	}

	r := emptyGateway(t)
	r.Call("POST", "/restore", changes.Restoration{Archive: fetch(t, old, "POST", "/backup", object{"passphrase": passphrase}), Passphrase: passphrase}, nil)
	if bytes.Contains(fetch(t, r, "GET", "/draft/review", nil), []byte("hush")) {
		t.Error("the review shows a secret")
	}
	apply(r)
	equal(t, r.File("membership.yaml.restored")+r.File("fleet.txt"), membership+"hush-file")
	if _, err := os.Stat(filepath.Join(r.Dir, "membership.yaml")); err == nil {
		t.Error("a restore has put a membership in force")
	}
}
