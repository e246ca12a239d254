package fleet_test

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/fleet"
	"github.com/taglift/taglift/internal/testenv"
)

const site1 = "site:\n  base: \"https://plant.example/1/\"\n"

func TestASiteIsMergedOverTheSharedFiles(t *testing.T) {
	t.Parallel()
	o := newFolder(t, "nats://127.0.0.1:1")
	o.write("shared/gateway.yaml", `version: 1 # kept
tags: tags.csv
sources:
  plc: {type: mqtt, url: "mqtt://127.0.0.1:1", topics: [a, b]}
  health: {type: health}
sinks:
  out: {type: file, path: out.trig}
`)
	o.write("shared/tags.csv", "source,address\n")
	o.write("shared/.DS_Store", "")
	o.write("sites/010.yml", "\ufeffsite: {base: \"https://plant.example/010/\"}\r\nsources:\r\n  plc: {topics: [c]}\r\nsinks:\r\nremove: sources.health\r\n")
	o.write("sites/010/tags.csv", "source,address,unit\r\nplc,c,\xb0C\r\n")
	files, err := o.open().Show("010")
	testenv.Must(t, err)
	got, _ := config.Get(string(files["gateway.yaml"]))
	want, _ := config.Get(`{version: 1, tags: tags.csv, site: {id: 010, base: "https://plant.example/010/"},
  sources: {plc: {type: mqtt, url: "mqtt://127.0.0.1:1", topics: [c]}}, sinks: {out: {type: file, path: out.trig}}}`)
	if !reflect.DeepEqual(got, want) || len(files) != 2 || string(files["tags.csv"]) != "source,address,unit\nplc,c,°C\n" {
		t.Errorf("the site gets %q", files)
	}
	contains(t, string(files["gateway.yaml"]), "# kept")
	_, err = o.check()
	testenv.Must(t, err)
}

func TestWhatOnlyTheBoxHasDoesNotFailTheCheck(t *testing.T) {
	t.Parallel()
	o := newFolder(t, "${FLEET_URL_THAT_IS_NOT_SET}")
	o.write("shared/gateway.yaml", `version: 1
store: {max_size: "${SIZE}"}
sources:
  a: {type: mqtt, url: "mqtts://${HOST}:${PORT}", topics: "#", username: u, password: "${file:/nowhere/p}", tls: {ca: ca.pem, cert: c.pem, key: /nowhere/k.pem}}
  b: {type: opcua, url: "${PLC}", browse: [Objects], cert: own.der, key: own.key, username: u, password: "${credential:plc}"}
sinks:
  c: {type: nats, url: ["${URL}"], subject: s, nkey: "${file:seed.nk}"}
  d: {type: nats, url: "nats://u:${P}@127.0.0.1:1", subject: s}
  e: {type: nats, url: "nats://127.0.0.1:1", subject: s, credentials: site.creds}
`)
	_, err := o.check()
	testenv.Must(t, err)
}

func TestMistakesAreNamedInTheUsersOwnFiles(t *testing.T) {
	t.Parallel()
	key, err := os.ReadFile(testenv.MakeCerts(t).Key)
	testenv.Must(t, err)
	const plc = "sources:\n  plc:\n    type: mqtt\n    url: mqtt://127.0.0.1:1\n    topics: a\n"
	type files map[string]string
	for want, change := range map[string]files{
		`sites/site1.yaml:4: sources.health.every: must be at least 1s`: {"sites/site1.yaml": site1 + "sources:\n  health: {every: 1ms}\n"},
		`shared/gateway.yaml:4: sources.b: unknown key "evry"`:          {"shared/gateway.yaml": shared + "  b: {type: health, evry: 1s}\n"},
		`sites/site1.yaml:3: unknown key "sink"`:                        {"sites/site1.yaml": site1 + "sink: {a: b}\n"},
		`sites/site1.yaml:8: sources.plc: unknown key "usrname"`:        {"sites/site1.yaml": site1 + plc + "    usrname: \"${NAME}\"\n"},
		`sites/site1.yaml:1: site.base: is required`:                    {"sites/site1.yaml": "# Nothing yet.\n"},
		`sites/site1.yaml:3: this is not valid YAML`:                    {"sites/site1.yaml": site1 + "sinks: {a\n"},
		`sites/site1.yaml:3: site.id: a site's ID is the name`:          {"sites/site1.yaml": site1 + "  id: other\n"},
		`sites/site1.yaml:1: site.base: must be written out`:            {"sites/site1.yaml": `site: {base: "${BASE}"}`},
		`sites/site1.yaml:3: remove.0: `:                                {"sites/site1.yaml": site1 + "remove: [sinks.cloud]\n"},
		`sites/site1.yaml:3: web: each box keeps its own`:               {"sites/site1.yaml": site1 + "web: {listen: \"off\"}\n"},
		`shared/gateway.yaml:4: store.dir: each box keeps its own`:      {"shared/gateway.yaml": shared + "store: {dir: d}\n"},
		`sites/site1/tags.csv:2: `:                                      {"sites/site1.yaml": site1 + "tags: tags.csv\n", "sites/site1/tags.csv": "source,address\nnone,a\n"},
		`holds no certificate`:                                          {"sites/site1.yaml": site1 + strings.Replace(plc, "mqtt:/", "mqtts:/", 1) + "    tls: {ca: ca.pem}\n", "shared/ca.pem": "text"},
		`(for b)`:                                                       {"sites/b.yaml": "site: {base: \"https://b.example/\"}\nclock: never\n"},

		`sites/site1.yaml:8: sources.plc.password: this is a secret`: {"sites/site1.yaml": site1 + plc + "    password: hunter2\n"},
		`sites/site1.yaml:6: sources.plc.url: this is a secret`:      {"sites/site1.yaml": site1 + strings.Replace(plc, "//", "//u:hunter2@", 1)},
		`fleet.yaml:3: token: this is a secret`:                      {"fleet.yaml": "version: 1\nurl: nats://127.0.0.1:1\ntoken: hunter2\n"},
		`shared/own.pem: this file holds a private key`:              {"shared/own.pem": string(key)},
		`shared/p.txt: sources.plc.password takes a secret`:          {"sites/site1.yaml": site1 + plc + "    password: ${file:./p.txt}\n", "shared/p.txt": "hunter2"},

		`sites/site1.yaml:2: site.base: site1 (https://plant.example/1/) and b (https://plant.example/1/) would`: {"sites/b.yaml": site1},
		`and b (https://PLANT.example/1/) would`:        {"sites/b.yaml": strings.Replace(site1, "plant", "PLANT", 1)},
		`and b (https://plant.example/1/sensor/) would`: {"sites/b.yaml": strings.Replace(site1, "1/", "1/sensor/", 1)},

		`shared/membership.yaml: "membership.yaml" belongs to the box`: {"shared/membership.yaml": ""},
		`shared/gateway.yaml.old: no gateway would read this file`:     {"shared/gateway.yaml.old": "password: hunter2"},
		`shared/data/a.csv: data is where a box keeps its store`:       {"shared/data/a.csv": ""},
		`sites/site1/gateway.yaml: a site's own settings go in`:        {"sites/site1/gateway.yaml": ""},
		`sites/site11: these files belong to no site`:                  {"sites/site11/tags.csv": ""},
		`sites/a b.yaml: the file's name is the site's ID`:             {"sites/a b.yaml": ""},
		`fleet.yaml:2: first.0: there is no site "site2"`:              {"fleet.yaml": "version: 1\nfirst: [site2]\n"},
		`fleet.yaml:2: unknown key "frist"`:                            {"fleet.yaml": "version: 1\nfrist: [site1]\n"},
	} {
		o := newFolder(t, "nats://127.0.0.1:1")
		o.write("sites/site1.yaml", site1)
		for name, text := range change {
			o.write(name, text)
		}
		_, err := o.check()
		if contains(t, err, want); strings.Contains(fmt.Sprint(err), "hunter2") || strings.Contains(fmt.Sprint(err), "taglift-site-") {
			t.Errorf("a secret or the scratch folder is in: %v", err)
		}
	}
}

func TestABaseIsCheckedAgainstThePublishedSites(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	o.write("sites/site1.yaml", site1)
	o.write("sites/nested.yaml", strings.Replace(site1, "1/", "1/line2/", 1))
	contains(t, o.push(fleet.PushOptions{}), "site1: never heard; it will catch up", "error: <nil>")

	testenv.Must(t, os.Rename(o.at("sites/site1.yaml"), o.at("sites/new.yaml")))
	contains(t, o.push(fleet.PushOptions{}), "new.yaml:2: site.base: new (https://plant.example/1/) and the published site site1")
	if s := o.await("nested", "to be listed", func(s fleet.Site) bool { return s.ID != "" }); s.Wanted != 1 || s.Health != "never heard" {
		t.Errorf("after a push that was refused, a site is %+v", s)
	}
	contains(t, o.open().Retire(t.Context(), "site2"), `no site "site2"`)
	testenv.Must(t, o.open().Retire(t.Context(), "site1"))
	contains(t, o.push(fleet.PushOptions{MinVersion: 7}), "Published version 7 for nested, new.")
	contains(t, o.push(fleet.PushOptions{First: []string{"new"}, Wait: 1}), "version 8 has not passed at new", "the rollout stops")
	testenv.Must(t, os.Remove(o.at("sites/nested.yaml")))
	contains(t, o.push(fleet.PushOptions{}), "nested: it has no file any more")
}

func TestAPushOutlastsALostServer(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	link := testenv.StartProxy(t, o.server.Addr().String())
	o.write("fleet.yaml", strings.Replace(o.read("fleet.yaml"), o.server.ClientURL(), "nats://"+link.Addr, 1))
	o.write("sites/site1.yaml", site1)
	checked, err := o.check()
	testenv.Must(t, err)
	var said testenv.Buffer
	pushed := make(chan error, 1)
	go func() {
		pushed <- checked.Push(t.Context(), fleet.PushOptions{Key: o.at(fleet.KeyFile), First: []string{"site1"}, Wait: testenv.Patience, Progress: &said})
	}()
	testenv.Eventually(t, "the push to wait", func() bool { return strings.Contains(said.String(), "waiting for it") })
	link.Cut()
	o.newBox("site1", "").start()
	testenv.Must(t, <-pushed)
	contains(t, said.String(), "Trying again", "site1: running version 1")
}
