package changes_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/secret"
	"github.com/taglift/taglift/web/internal/changes"
	"github.com/taglift/taglift/web/internal/webtest"
)

// Every secret in it starts with "hush".
const withSecrets = webtest.Head + `sources:
  sensors:
    type: mqtt
    url: mqtt://127.0.0.1:1
    topics: [t]
    username: u
    password: &pw hush-1   # was hush-1 all along
    # password: hush-old
    # url: mqtt://u:hush-older@127.0.0.1:1
  cell: {type: sparkplug, url: "mqtt://127.0.0.1:1", username: v, password: *pw}
  press:
    type: opcua
    url: opc.tcp://127.0.0.1:1
    username: u
    password: |-
      hush-2
      hush-3
sinks:
  a: {type: nats, subject: s, url: ["nats://u:hush-4@127.0.0.1:1", "nats://u:hush%2F5@127.0.0.1:1,nats://hush-6@127.0.0.1:1"]}
  b: {type: nats, subject: s, url: "nats://127.0.0.1:1", token: "${CHANGES_TEST_TOKEN}"}
  c: {type: nats, subject: s, url: "nats://127.0.0.1:1", token: "${file:token.txt}"}
`

func startWithSecrets(t *testing.T) *webtest.Rig {
	t.Setenv("CHANGES_TEST_TOKEN", "hush-env")
	return webtest.Start(t, map[string]string{"gateway.yaml": withSecrets, "token.txt": "hush-file\n"})
}

func fetch(t *testing.T, r *webtest.Rig, method, path string, body any) []byte {
	t.Helper()
	status, answer := r.Send(r.Request(method, path, body))
	if status != http.StatusOK {
		t.Fatalf("%s %s: %d %s", method, path, status, answer)
	}
	return answer
}

func unzip(t *testing.T, data []byte) map[string]string {
	t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, f := range archive.File {
		member, err := f.Open()
		if err != nil {
			t.Fatal(err)
		}
		text, _ := io.ReadAll(member)
		files[f.Name] = string(text)
	}
	return files
}

func TestNoAnswerHoldsASecret(t *testing.T) {
	r := startWithSecrets(t)
	set(r, "sources/press/password", "hush-7")
	r.Call("POST", "/draft/apply", object{"note": "now hush-7"}, nil)
	set(r, "sources/press/password", "hush-8")
	set(r, "sinks/d", object{"type": "nats", "subject": "s", "url": "nats://u:hush 9/@127.0.0.1:1", "nkey": "hush-10"})
	set(r, "sinks/e", object{"type": "http", "url": "http://127.0.0.1:1", "headers": object{"X-Plant": "hush-13"}})
	set(r, "sources/bad", object{"type": "modbus", "url": "tcp://u:hush-11@127.0.0.1:1", "secret_access_key": []string{"hush-12"}})
	answers := map[string]string{}
	for _, path := range []string{
		"/draft", "/draft/config/", "/draft/config/sources/cell/password", "/draft/config/sinks/a/url/1", "/draft/text", "/draft/review",
		"/history", "/history/1", "/history/2", "/history/1?from=2", "/status", "/logs",
	} {
		answers[path] = string(fetch(t, r, "GET", path, nil))
	}
	_, refusal := r.Send(r.Request("POST", "/draft/apply", nil))
	answers["apply"] = string(refusal)
	bundle := unzip(t, fetch(t, r, "GET", "/support", nil))
	answers["support"] = fmt.Sprint(bundle)
	answers["backup"] = fmt.Sprint(unzip(t, fetch(t, r, "POST", "/backup", nil)))
	answers["sealed"] = fmt.Sprint(unzip(t, fetch(t, r, "POST", "/backup", object{"passphrase": "twelve letters"})))
	for name, answer := range answers {
		if at := strings.Index(answer, "hush"); at >= 0 {
			t.Errorf("%s: %s", name, answer[max(at-80, 0):min(at+20, len(answer))])
		}
	}
	for file, want := range map[string]string{
		"config/gateway.yaml": "${CHANGES_TEST_TOKEN}", "draft/gateway.yaml": "nkey", "status.json": "sensors", "logs.json": "reloaded",
		"goroutines.txt": "pipeline", "version.txt": "go1.",
	} {
		if !strings.Contains(bundle[file], want) {
			t.Errorf("%s lacks %q", file, want)
		}
	}
	if !strings.Contains(answers["/history/2"], "(changed)") {
		t.Errorf("a changed password does not show: %s", answers["/history/2"])
	}
}

func TestAMaskKeepsItsSecretAndCannotFetchIt(t *testing.T) {
	r := startWithSecrets(t)
	set(r, "", get[changes.Setting](r, "/draft/config/").Value)
	text := get[changes.Text](r, "/draft/text").Text
	r.Call("PUT", "/draft/text", changes.Text{Text: text}, nil)
	equal(t, get[changes.State](r, "/draft").Changed, false)

	refused(t, r, "PUT", "/draft/config/sources/sensors/url", object{"value": "mqtt://127.0.0.1:2"}, "type the secret again")
	refused(t, r, "PUT", "/draft/config/sinks/a/url/0", object{"value": "nats://u:" + secret.Mask + "@127.0.0.1:2"}, "type the secret again")
	refused(t, r, "PUT", "/draft/config/sinks/b/url", object{"value": "nats://127.0.0.1:2"}, "not meant for")
	refused(t, r, "PUT", "/draft/config/sinks/c/url", object{"value": "nats://127.0.0.1:2"}, "in use for")

	// An alias of a mask, and a masked comment within text, stay masks.
	r.Call("PUT", "/draft/text", changes.Text{Text: strings.Replace(text, "username: v", "username: *pw", 1) + "x: |\n  a # password: " + secret.Mask + "\n"}, nil)
	if answer := fetch(t, r, "GET", "/draft/config/", nil); bytes.Contains(answer, []byte("hush")) {
		t.Errorf("read back: %s", answer)
	}
	r.Call("DELETE", "/draft", nil, nil)

	r.Call("PUT", "/draft/text", changes.Text{Text: strings.Replace(text, "topics: [t]", "topics: [x]", 1)}, nil)
	set(r, "sinks/renamed", get[changes.Setting](r, "/draft/config/sinks/a").Value)
	apply(r)
	for want, times := range map[string]int{"&pw hush-1   # was hush-1": 1, "# password: hush-old\n": 1, "topics: [x]": 1, "hush-3": 1, "hush-4": 2, secret.Mask: 0} {
		if saved := r.File("gateway.yaml"); strings.Count(saved, want) != times {
			t.Errorf("want %q %d times in\n%s", want, times, saved)
		}
	}
}

func TestPathsAndReferencesStayInTheGatewaysFolders(t *testing.T) {
	r, elsewhere := startWithSecrets(t), t.TempDir()
	write(t, filepath.Join(elsewhere, "t.csv"), table)
	for link, target := range map[string]string{"out": elsewhere, "nowhere.trig": elsewhere + "/new.trig", "own.csv": "gateway.yaml", "in": "data/web"} {
		if err := os.Symlink(target, filepath.Join(r.Dir, link)); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct{ path, value, want string }{
		{"tags", elsewhere + "/t.csv", "outside"},
		{"tags", "../t.csv", "outside"},
		{"tags", "out/t.csv", "outside"},
		{"tags", "gateway.yaml", "own files"},
		{"tags", "own.csv", "own files"},
		{"template", "token.txt", "in use for"},
		{"template", "client.key", "must end in"},
		{"rules/set/template", "out/t.rq", "outside"},
		{"sinks/b/tls/ca", r.Dir + "/out/../ca.pem", "outside"},
		{"sinks/b/tls/key", "data/web/key.pem", "own files"},
		{"sinks/b/credentials", "in/users.json", "own files"},
		{"sources/press/user_key", "data/sources/opcua/own/key.pem", "own files"},
		{"sources/sensors/protobuf/imports", "..", "outside"},
		{"sinks/k/registry/schema_file", "token.txt", "must end in"},
		{"sinks/k/registry/schema_file", "plant.schema.json", ""},
		{"sinks/k/properties/user/key", "../not a path", ""},
		{"sinks/f/path", "nowhere.trig", "outside"},
		{"sinks/f/path", "data/log/plant/x.trig", "own files"},
		{"sinks/f/path", "tags.csv", "must end in"},
		{"sources/m/url", "rtu://" + elsewhere + "/t.csv", "serial port"},
		{"store/dir", "other", "by hand"},
		{"site/base", "https://x/${CHANGES_TEST_TOKEN}/", "only for a password"},
		{"sources/press/username", "${file:token.txt}", "only for a password"},
		{"sources/press/password", "${CHANGES_TEST_TOKEN}", "not meant for"},
		{"sources/press/password", "${file:out/t.csv}", "outside"},
		{"sources/press/password", "${file:.env}", "hidden"},
		{"sources/press/password", "${file:gateway.yaml}", "own files"},
		{"sources/press/password", "${file:new.txt}", ""},
		{"sources/press/password", "${TAGLIFT_SECRET_PRESS}", ""},
		{"sources/m/url", "rtu:///dev/ttyUSB0", ""},
		{"sinks/f/path", "data/out/plant.trig", ""},
	} {
		if c.want == "" {
			set(r, c.path, c.value)
		} else {
			refused(t, r, "PUT", "/draft/config/"+c.path, object{"value": c.value}, c.want)
		}
	}
	refused(t, r, "PUT", "/draft/text", changes.Text{Text: webtest.Head + "tags: ../t.csv\n"}, "outside")
}

func TestUploads(t *testing.T) {
	r := start(t)
	for _, c := range [][3]string{{"ca.pem", "one", "files/ca.pem"}, {"ca.pem", "one", "files/ca.pem"}, {"..%2F..%2Fca.pem", "two", "files/ca-2.pem"}} {
		var out changes.Uploaded
		if err := json.Unmarshal(fetch(t, r, "POST", "/files?name="+c[0], []byte(c[1])), &out); err != nil {
			t.Fatal(err)
		}
		equal(t, []string{out.Path, r.File(c[2])}, []string{c[2], c[1]})
	}
	refused(t, r, "POST", "/files?name=gateway.yaml", []byte("x"), "end in one of")
	refused(t, r, "POST", "/files?name=big.pem", make([]byte, 1<<20+1), "limit of 1 MiB")
	refused(t, r, "POST", "/files?name=a.proto", []byte(`syntax = "proto3"; import "\x2e./b.proto";`), "at or below")
}
