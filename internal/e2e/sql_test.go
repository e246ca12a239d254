package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
)

func TestStatementsOnTheCommandLine(t *testing.T) {
	t.Parallel()
	m := startMosquitto(t)
	g := newGateway(t, "sources: {} # none yet\n")
	const oven = `CREATE STREAM oven (temp float) WITH (DATASOURCE="oven")`
	contains(t, g.fails(1, "sql", oven), "statement:1: column 15: oven: url: is required", "under sql.conf.mqtt.default")
	g.configure("sql: # statements\n  conf: {mqtt: {default: {url: \"" + m.URL() + "\"}}}\n")

	// While the gateway is stopped, only the files change.
	contains(t, g.run("sql", oven), "Created the stream oven in streams.sql.")
	const temporary = `CREATE STREAM look () WITH (DATASOURCE="oven", TEMP="true")`
	contains(t, g.fails(1, "sql", temporary), "none is running")
	g.write("streams.sql", "-- Backofen, 180 \xb0C\r\n"+oven+"; -- line 1\r\n") // As an old Notepad saves it.
	g.start()

	g.write("pump.proto", `syntax = "proto3"; message Pump { float speed = 1; }`)
	contains(t, g.run("schemas", "add", "pump.proto"), "pump  schemas/pump.proto  Pump")
	g.write("more.sql", temporary+";\n"+`CREATE STREAM pump () WITH (DATASOURCE="pump", FORMAT="protobuf", SCHEMAID="pump.Pomp")`)
	contains(t, g.fails(1, "sql", "--file", "more.sql"), "more.sql:2: column 76: SCHEMAID: must name one of the file's messages: Pump")
	g.edit("more.sql", "Pomp", "Pump")
	g.run("sql", "--file", "more.sql")
	contains(t, g.run("sql", "show", "streams"), "look  mqtt  oven        json      -        (temporary)", "pump  mqtt  pump        protobuf  -        streams.sql")
	testenv.Eventually(t, "the temporary stream", func() bool { return g.status().Sources["look"].Up })
	publish(t, m, "oven", []string{`{"temp":181,"door":true}`})
	testenv.Eventually(t, "an inferred schema", func() bool {
		return strings.Contains(g.run("sql", "DESCRIBE look"), "  temp  bigint\n  door  boolean\n")
	})
	contains(t, g.run("sql", "DESCRIBE STREAM pump"), "Columns:\n  speed  float\n")

	g.run("sql", "DROP STREAM pump; REPLACE STREAM oven (temp bigint) WITH (DATASOURCE='oven')")
	text, err := os.ReadFile(filepath.Join(g.dir, "streams.sql"))
	if want := "-- Backofen, 180 \xb0C\r\nCREATE STREAM oven (temp bigint) WITH (DATASOURCE='oven'); -- line 1\r\n"; string(text) != want {
		t.Errorf("the file is %q: %v", text, err)
	}
	g.stop()
	g.start()
	if sources := g.status().Sources; len(sources) != 1 || !sources["oven"].Up {
		t.Errorf("after a restart, the sources are %+v", sources)
	}

	g.edit("streams.sql", "bigint", "bigin")
	contains(t, g.fails(1, "check"), `streams.sql:2: column 26: unknown type "bigin"; did you mean "bigint"?`)
	g.edit("streams.sql", "bigin) WITH (", "bigint) WITH (TEMP=true, ")
	g.edit("gateway.yaml", "sql: # statements", "sinks: {out: {type: stdout, from: oven}}\nsql:")
	contains(t, g.fails(1, "reload"), "the stream oven is temporary")
}
