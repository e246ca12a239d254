package definitions_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/payload"
	"github.com/taglift/taglift/web/internal/changes"
	"github.com/taglift/taglift/web/internal/definitions"
	"github.com/taglift/taglift/web/internal/webtest"
)

const (
	site = `sql:
  files: site.sql
  conf:
    mqtt:
      default: {url: BROKER}
      login: {url: BROKER, username: me, password: hush-hush}
      fixed: {url: BROKER, client_id: one}
      wrong: {url: BROKER, qos: 7}
`
	oven = "-- The oven; its old password: hush-old\nCREATE STREAM oven (temp float, lot string, pos array(struct(x float))) WITH (DATASOURCE=\"oven\");\n"
)

func TestMistakesAreRefusedAtTheirPlace(t *testing.T) {
	t.Parallel()
	r := start(t, nil, site, map[string]string{"site.sql": oven})
	r.Call("PUT", "/schemas/shop", object{"text": book}, nil)
	r.apply()
	const create = "SHOW STREAMS;\n  create stream a () WITH ("
	for statements, want := range map[string]string{
		"":                                    "there is no statement",
		"DROP STREAM ovn":                     `statement:1: column 13: no statement defines a stream "ovn"; did you mean "oven"?`,
		"DESCRIBE ovn":                        `statement:1: column 10: there is no stream "ovn"`,
		oven:                                  "statement:2: column 15: there is already a stream oven",
		create + `DATASOURCE="a/#/b")`:        "statement:2: column 39: DATASOURCE: ",
		create + "\nDATASOURCE=a, TYPE=mqt)":  `statement:3: column 20: TYPE: unknown type "mqt"; did you mean "mqtt"?`,
		create + "DATASOURCE=a, TYPE=modbus)": "carries no payloads",
		create + "DATASOURCE=a, FORMAT=jsn)":  `statement:2: column 49: FORMAT: "jsn" is not one of`,

		create + "DATASOURCE=a, CONF_KEY=logn)":                                                                    `no section sql.conf.mqtt.logn; did you mean "login"?`,
		create + "DATASOURCE=a, CONF_KEY=wrong)":                                                                   "gateway.yaml:11: sql.conf.mqtt.wrong.qos: must be 0 or 1",
		create + `DATASOURCE=a, EXTRA='{"qos":2}')`:                                                                "statement:2: column 48: EXTRA.qos: must be 0 or 1",
		create + `DATASOURCE=a, TEMP=true, EXTRA='{"qs":0}')`:                                                      `statement:2: column 59: EXTRA.qs: unknown key "qs"; did you mean "qos"?`,
		create + `DATASOURCE=a, EXTRA='{"url":null}')`:                                                             "is required",
		create + `DATASOURCE=a, FORMAT=delimited, DELIMITER=ab)`:                                                   "column 70: DELIMITER: must be one character",
		create + `DATASOURCE=a, FORMAT=protobuf, SCHEMAID="shop.Bok")`:                                             "column 68: SCHEMAID: must name one of the file's messages: Book",
		"CREATE STREAM a (x float,\n y float) WITH (DATASOURCE=a, FORMAT=binary)":                                  "one column of the type bytea",
		`CREATE STREAM a (price boolean) WITH (DATASOURCE=a, FORMAT=protobuf, SCHEMAID="shop.Book")`:               "column 18: price: the message's field price has the type bigint",
		"CREATE STREAM `dead-letters` WITH (DATASOURCE=a)":                                                         "already in use",
		"CREATE STREAM a WITH (DATASOURCE=a, CONF_KEY=fixed); CREATE STREAM b WITH (DATASOURCE=b, CONF_KEY=fixed)": "column 68: b: it would have the client_id of a",
	} {
		r.refusesSQL(statements, want)
	}
	var verdict definitions.Verdict
	r.Call("POST", "/sql/check", definitions.Script{Statements: "DROP STREAM oven; CREATE STREAM a WITH (DATASOURCE=a, TEMP=true)"}, &verdict)
	if verdict.Problems != nil || strings.Contains(r.text("/draft"), `"changed":true`) || len(r.Gateway.Status().Sources) != 1 {
		t.Errorf("a refusal or a check has changed something: %v, %s", verdict, r.text("/draft"))
	}
	if status, _ := r.Send(r.AsViewer(r.Request("POST", "/sql", definitions.Script{Statements: "DROP STREAM oven"}))); status != http.StatusForbidden {
		t.Errorf("a viewer gets %d", status)
	}
	for _, temp := range []string{"true ", "false"} {
		results := r.sql("DROP STREAM IF EXISTS a;\nCREATE STREAM a WITH (TEMP=" + temp + `, DATASOURCE=a, EXTRA='{"server":1}')`)
		equal(t, results[1].Warnings, "[statement:2: warning: column 55: EXTRA.server: the source has no such key, so it is ignored]")
	}
}

func TestSchemasAreCheckedAgainstExpressions(t *testing.T) {
	t.Parallel()
	r := start(t, nil, site+`sources: {yaml: {type: mqtt, url: BROKER, topics: ["a/#"], schema: [flow float, "wave array(float)"]}}`+"\n", map[string]string{"site.sql": oven})
	for _, each := range []struct {
		stream object
		want   string
	}{
		{object{"from": "oven", "calculate": object{"f": "tmp * 2"}}, `streams.s.calculate.f: the schema of oven has no column for "tmp"; did you mean "temp"?`},
		{object{"from": "oven", "pattern": object{"type": "held", "when": "lot > 3", "for": "1s"}}, "streams.s.pattern.when: by the schema, column 5: invalid operation"},
		{object{"from": "oven", "select": object{"tags": "**/lot"}, "where": "value > 3"}, "streams.s.where: by the schema"},
		{object{"calculate": object{"f": "speed + 1"}}, `the schema of plant has no column for "speed"`},
		{object{"from": "oven", "where": "value > 3", "calculate": object{"f": `temp + tag("pos/2/x") + len(l)`}, "inputs": object{"l": "oven/lot"}}, ""},
		{object{"calculate": object{"f": `tag("a/pump/flow") * tag("wave/7")`}}, ""},
	} {
		if r.set("streams/s", each.stream); each.want != "" {
			r.refuses("POST", "/draft/apply", object{}, each.want)
		} else {
			r.apply()
		}
	}
	r.set("streams/s", object{"from": "oven", "calculate": object{"f": "temp * 2"}})
	r.refusesSQL(`REPLACE STREAM oven (temp string) WITH (DATASOURCE="oven")`, "by the schema")
	r.refusesSQL("DROP STREAM oven", `nothing writes a stream "oven"`)
	r.set("rules", []any{object{"match": "oven#/temp", "set": object{"name": "heat"}}})
	r.refuses("POST", "/draft/apply", object{}, `no column for "temp"`)
	r.set("streams/s/calculate/f", "heat * 2")
	r.apply()
}

func TestTheFilesAreInTheDraftTheHistoryAndBackups(t *testing.T) {
	t.Parallel()
	r := start(t, nil, site, map[string]string{"site.sql": oven})
	const books = `CREATE STREAM books () WITH (DATASOURCE="b", FORMAT="protobuf", SCHEMAID="shop.Book", CONF_KEY="login");`
	r.Call("PUT", "/schemas/base", object{"text": `syntax = "proto3"; message Id { int64 n = 1; }`}, nil)
	r.Call("PUT", "/schemas/shop", object{"text": book + `import "base.proto"; message Order { Id id = 1; }`}, nil)
	r.Call("DELETE", "/schemas/base", nil, nil)
	equal(t, r.sql(books + "SHOW SCHEMAS")[1].Schemas[0].Messages, "[Book Order]")
	r.refuses("DELETE", "/schemas/shop", nil, `there is no schema "shop"`)
	answers := r.text("/draft/review")
	if equal(t, r.File("site.sql"), oven); !strings.Contains(answers, "CREATE STREAM books") || !strings.Contains(answers, "message Book") || r.describe("books").Running {
		t.Errorf("the review lacks a file: %s", answers)
	}
	r.apply()
	equal(t, r.File("site.sql"), oven+"\n"+books+"\n")
	answers += r.text("/history/2") + r.text("/history/1") + r.text("/definitions") + r.text("/definitions/books")

	_, sealed := r.Send(r.Request("POST", "/backup", object{"passphrase": "twelve letters"}))
	archive, err := zip.NewReader(bytes.NewReader(sealed), int64(len(sealed)))
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range archive.File {
		content, _ := f.Open()
		data, _ := io.ReadAll(content)
		answers += string(data)
	}
	if strings.Contains(answers, "hush") {
		t.Errorf("a secret is shown: %s", answers)
	}
	other := start(t, nil, "sources: {}\n", nil)
	other.Call("POST", "/restore", changes.Restoration{Archive: sealed, Passphrase: "twelve letters"}, nil)
	other.apply()
	for _, name := range []string{"site.sql", "schemas/shop.proto", "schemas/base.proto"} {
		equal(t, other.File(name), r.File(name))
	}

	r.Call("POST", "/history/1/rollback", nil, nil)
	r.apply()
	equal(t, r.File("site.sql"), oven)
	equal(t, len(r.Gateway.Status().Sources), "1")
}

func TestStatementsReachNoOtherFileAndNoSecret(t *testing.T) {
	t.Parallel()
	r := start(t, nil, site, map[string]string{"site.sql": oven})
	outside := filepath.Join(t.TempDir(), "other")
	for _, temp := range []string{"true", "false"} {
		for properties, want := range map[string]string{
			`EXTRA='{"protobuf": {"file": "` + outside + `.proto"}}'`: "outside the gateway's folders",
			`EXTRA='{"tls": {"key": "../k.pem"}}'`:                    "outside the gateway's folders",
			`EXTRA='{"password": "new"}'`:                             "EXTRA cannot hold a secret",
			`CONF_KEY=login, EXTRA='{"url": "mqtt://127.0.0.1:1"}'`:   "cannot change the address of a section that has a login",
			`EXTRA='{"keep_alive": "${file:` + outside + `.txt}"}'`:   "is not a duration",
		} {
			r.refusesSQL("CREATE STREAM a WITH (DATASOURCE=a, TEMP="+temp+", "+properties+")", want)
		}
	}
	r.refuses("PUT", "/draft/config/sql/files", object{"value": []any{outside + ".sql"}}, "outside the gateway's folders")
	r.refuses("PUT", "/draft/config/sql/schemas", object{"value": []any{outside + ".proto"}}, "outside the gateway's folders")
	r.refuses("PUT", "/draft/config/sql/conf/mqtt/default/tls", object{"value": object{"ca": outside}}, "outside the gateway's folders")
	r.refuses("PUT", "/draft/config/sql/conf/mqtt/login/url", object{"value": "mqtt://127.0.0.1:1"}, "type the secret again")
	r.refuses("PUT", "/schemas/a", object{"text": `import "../../a.proto";`}, "not a .proto file at or below its own folder")
	r.refuses("PUT", "/schemas/a.b", object{"text": book}, "must be 1 to 64 ASCII letters")
	r.set("sql/conf/mqtt/default/url", "mqtt://127.0.0.1:1") // Another section's password stays.

	refused := `CREATE STREAM a WITH (DATASOURCE=a, EXTRA="{\"password\": \"hush\"}");`
	if err := os.WriteFile(filepath.Join(r.Dir, "site.sql"), []byte(refused), 0o600); err != nil {
		t.Fatal(err)
	}
	if answers := r.text("/draft/review") + r.text("/definitions") + r.text("/definitions/a"); strings.Contains(answers, "hush") || !strings.Contains(answers, "site.sql") {
		t.Errorf("got %s", answers)
	}
}

func TestOtherPagesKnowADefinedSource(t *testing.T) {
	t.Parallel()
	r := start(t, nil, site, map[string]string{"site.sql": oven})
	if tags, connections := r.text("/tags"), r.text("/connections"); !strings.Contains(tags, `"sources":["oven"]`) || !strings.Contains(connections, `"sources":[]`) {
		t.Errorf("got %s and %s", tags, connections)
	}
}

// standIn is a source that yields one payload, from the subject that it is given.
type standIn struct {
	payload.Options
	Subject string `yaml:"subject"`
	Payload string `yaml:"payload"`
	decoder *payload.Decoder
}

func (s *standIn) Run(ctx context.Context, out *southbound.Output) error {
	readings, err := s.decoder.Decode(s.Subject, []byte(s.Payload))
	err = errors.Join(err, out.Up(ctx, true), out.Emit(ctx, southbound.Event{Readings: readings}))
	<-ctx.Done()
	return err
}

func TestTypeReachesAnyConnectorThatNamesItsDatasource(t *testing.T) {
	t.Parallel()
	connector := southbound.Connector{Type: "bus", Datasource: "subject", Listens: true, New: func(setup southbound.Setup) southbound.Source {
		s := new(standIn)
		setup.Options.Decode(s)
		s.decoder = s.Decoder(setup)
		return s
	}}
	files := map[string]string{"gateway.yaml": webtest.Head + "sources: {}\n"}
	r := rig{Rig: webtest.Start(t, files, pipeline.Connectors{Sources: []southbound.Connector{connector}}), t: t}
	r.run(`CREATE STREAM a (x float, y string) WITH (TYPE="bus", DATASOURCE="plant.oven", FORMAT="delimited", EXTRA='{"payload": "1,2"}')`)
	r.holds("a", "x=float:1", "y=string:2")
	equal(t, r.Gateway.Context()[0].Address[:11], "plant.oven#")
}
