package definitions_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/pipeline"
)

// behaviours has, for each example of the language's description, some text that
// tells it from the others, and a test of what the description says of it.
func behaviours() map[string]func(r rig, statement string) {
	return map[string]func(rig, string){
		"my_stream": func(r rig, statement string) {
			r.run(statement)
			r.publish("topic/temperature", `{"id":1,"name":"a","score":7,"other":1}`, `{"id":"unchecked"}`)
			r.holds("my_stream", "id=1", "name=string:a", "score=float:7", "id=string:unchecked")
		},
		"NICKNAMES": func(r rig, statement string) {
			r.run(statement)
			r.publish("test/", `{"USERID":4,"FIRST_NAME":"A","LAST_NAME":"B","NICKNAMES":["x","y"],"Gender":true,"ADDRESS":{"STREET_NAME":"C","NUMBER":5,"ZIP":1}}`)
			r.holds("demo", "USERID=4", "FIRST_NAME=string:A", "LAST_NAME=string:B", "NICKNAMES/0=string:x", "NICKNAMES/1=string:y", "Gender=true",
				"ADDRESS/STREET_NAME=string:C", "ADDRESS/NUMBER=5")
			if s := r.describe("demo"); !strings.Contains(r.broker.Log(), " as of-demo ") {
				r.t.Errorf("the section demo is not used: %v", s.Settings)
			} else {
				equal(r.t, s.Inferred, "[{USERID bigint } {FIRST_NAME string } {LAST_NAME string } {NICKNAMES array(string) } {Gender boolean } {ADDRESS struct(STREET_NAME string, NUMBER bigint) }]")
			}
		},
		"proto1.Book": func(r rig, statement string) {
			r.refusesSQL(statement, `statement:1: column 77: SCHEMAID: there is no schema "proto1"`)
			r.Call("PUT", "/schemas/proto1", object{"text": book}, nil)
			r.run(statement)
			r.publish("test/", "\x0a\x09Moby", "\x0a\x04Moby\x10\x0c")
			r.holds("demo", "title=string:Moby", "price=12")
			r.deadLetters("")
			equal(r.t, r.describe("demo").Columns, "[{title string } {price bigint } {ratings array(float) }]")
		},
		`"myconf");`: func(r rig, statement string) {
			r.run(statement)
			r.publish("topic", `{"a":1}`)
			r.holds("demo", "a=1")
			settings := r.describe("demo").Settings
			equal(r.t, settings["conf1"]+" "+settings["conf2"], "value2 3")
		},
		"EXTRA=": func(r rig, statement string) {
			r.run(statement)
			r.publish("topic", `{"a":1}`)
			r.holds("demo", "a=1")
			settings := r.describe("demo").Settings
			equal(r.t, settings["conf1"]+" "+settings["conf2"], "value2 1")
		},
		"SHARED=": func(r rig, statement string) {
			r.set("streams", object{"one": object{"from": "demo", "where": "good"}, "two": object{"from": "demo", "where": "value > 0"}})
			r.run(statement)
			equal(r.t, strings.Count(r.broker.Log(), " as taglift"), "1")
			r.publish("test", `{"n":1}`, `{"n":2}`, `{"n":3}`)
			r.holds("one", "n=1", "n=2", "n=3")
			r.holds("two", "n=1", "n=2", "n=3")
		},
		"schemaless_stream": func(r rig, statement string) {
			r.set("streams/hot", object{"from": "schemaless_stream", "calculate": object{"hot": "temperature > 30"}, "time": "processing"})
			r.run(statement)
			r.publish("topic/temperature", `{"temperature":31,"n":1}`, `[{"n":1.5},{"x":{"y":null}}]`, `{"temperature":"warm"}`)
			r.holds("schemaless_stream", "temperature=31", "n=1", "n=float:1.5", "x/y=!Bad", "temperature=string:warm")
			r.holds("hot", "hot/schemaless_stream/topic/temperature/hot=true", "hot/schemaless_stream/topic/temperature/hot=!Bad")
			equal(r.t, r.describe("schemaless_stream").Inferred, "[{temperature any } {n float } {x struct(y any) }]")
		},
		"demoBin": func(r rig, statement string) {
			r.run(statement + `CREATE STREAM bare () WITH (DATASOURCE="test/", FORMAT="BINARY")`)
			r.publish("test/", "\x89PNG\x00")
			r.holds("demoBin", "image=bytes:iVBORwA=")
			r.holds("bare", "self=bytes:iVBORwA=")
		},
		"temp_sensor": testTemporary,
		"version_stream": func(r rig, statement string) {
			r.run(statement)
			replace := strings.Replace(statement, "CREATE", "REPLACE", 1)
			r.refusesSQL(replace, `statement:2: column 56: VERSION must be greater than the present "1756436910"`)
			r.refusesSQL(strings.Replace(replace, "1756436910", "10000000000", 1), "VERSION must be greater")
			r.refusesSQL(`REPLACE STREAM version_stream () WITH (DATASOURCE="topic")`, "needs a greater one")
			r.run(strings.NewReplacer("1756436910", "2", `"topic"`, `"other"`).Replace(replace))
			r.publish("other", `{"a":1}`)
			r.holds("version_stream", "a=1")
		},
		"DEFAULT 12.0": func(r rig, statement string) {
			r.run(statement)
			r.publish("sensor/data", `{"temperature":"hot"}`, `{"status":"on"}`)
			r.holds("demo", "temperature=float:12!Uncertain", "status=string:on", "active=false!Uncertain", "user_id=2!Uncertain")
			r.deadLetters(`/temperature must be a float, but is "hot"`)
		},
	}
}

func (r rig) deadLetters(reason string) {
	r.t.Helper()
	var letters []pipeline.Letter
	testenv.Eventually(r.t, "a dead letter", func() bool { letters, _ = r.Gateway.Letters(pipeline.Selection{}); return letters != nil })
	if len(letters) != 1 || !strings.Contains(letters[0].Reason, reason) {
		r.t.Errorf("got the dead letters %+v, and want %s", letters, reason)
	}
}

func testTemporary(r rig, statement string) {
	before := r.File("gateway.yaml")
	r.run(statement) // The reload leaves it running.
	r.publish("sensor/data", `{"temperature":20,"humidity":50}`)
	r.holds("temp_sensor", "temperature=float:20", "humidity=float:50")
	tried, err := r.Gateway.TryStream(r.t.Context(), pipeline.Trial{Definition: "{from: temp_sensor, where: value > 30}"})
	if err != nil || len(tried.Messages["trial"]) != 1 {
		r.t.Errorf("a trial gives %+v, %v", tried, err)
	}
	r.refusesSQL(strings.Replace(statement, "CREATE", "REPLACE", 1), "a temporary stream can neither be replaced")
	if files, _ := filepath.Glob(r.Dir + "/*/*/*temp_sensor*"); files != nil || r.File("gateway.yaml") != before {
		r.t.Errorf("it is on disk: %v\n%s", files, r.File("gateway.yaml"))
	}
	r.set("streams/hot", object{"from": "temp_sensor", "where": "value > 30"})
	r.refuses("POST", "/draft/apply", object{}, `nothing writes a stream "temp_sensor"`)
	r.Call("DELETE", "/draft", nil, nil)
	r.sql("DROP STREAM temp_sensor")
	equal(r.t, len(r.Gateway.Status().Sources), "0")
	r.run(statement)
	r.holds("temp_sensor")
}

func TestEveryExampleOfTheLanguage(t *testing.T) {
	description, err := os.ReadFile(testenv.Shared(t, "../background/001_f63bdb5e83ba2c44.txt"))
	if err != nil {
		t.Fatal(err)
	}
	// Its sections for CONF_KEY are taken as they stand, and given a broker.
	sections := regexp.MustCompile(`(?s)\ndefault:.*?\n\n`).FindString(string(description))
	sections = strings.ReplaceAll(strings.ReplaceAll(sections, ":\n", ":\n  url: BROKER\n"), "\n", "\n      ")
	config := "sql:\n  conf:\n    mqtt:" + sections + "demo: {url: BROKER, client_id: of-demo}\n"
	left := behaviours()
	for _, statement := range regexp.MustCompile(`(?s)CREATE STREAM \w.*?\);`).FindAllString(string(description), -1) {
		tests := 0
		for mark, test := range left {
			if strings.Contains(statement, mark) {
				tests++
				delete(left, mark)
				t.Run(strings.Trim(mark, `");=`), func(t *testing.T) {
					t.Parallel()
					test(start(t, testenv.StartMosquitto(t, ""), config, nil), statement)
				})
			}
		}
		if tests != 1 {
			t.Errorf("%d tests for %s", tests, statement)
		}
	}
	equal(t, len(left), "0")
}

func TestDelimitedTextAndTimes(t *testing.T) {
	t.Parallel()
	r := start(t, testenv.StartMosquitto(t, ""), plain, nil)
	r.run(`CREATE STREAM lines (at datetime, lot string, due datetime, raw bytea) WITH (DATASOURCE="lines", FORMAT="delimited", DELIMITER="\t",
		TIMESTAMP="at", TIMESTAMP_FORMAT="dd.MM.yyyy HH:mm", StrictValidation=true, BUFFER_FULL_POLICY="dropOldest");
		CREATE STREAM batch () WITH (DATASOURCE="batch/+", TIMESTAMP="ts", EXTRA='{"records": {"name": "/id"}}')`)
	r.publish("lines", "02.01.2020 03:04\t007\t05.01.2020 00:00\tAAE=")
	r.holds("lines", "lot=string:007@2020-01-02T03:04:00Z", "due=time:2020-01-05T00:00:00Z@2020-01-02T03:04:00Z", "raw=bytes:AAE=@2020-01-02T03:04:00Z")
	equal(t, r.Gateway.Plan().Config.Sources["lines"].WhenFull, "drop_oldest")
	r.publish("batch/1", `[{"id":"a","ts":1577836800000,"v":1},{"id":"b","ts":1577836801000,"v":2}]`)
	r.holds("batch", "a/v=1@2020-01-01T00:00:00Z", "b/v=2@2020-01-01T00:00:01Z")

	// An edit of a schema alone restarts the source that uses it.
	r.Call("PUT", "/schemas/shop", object{"text": book}, nil)
	r.run(`CREATE STREAM books () WITH (DATASOURCE="books", FORMAT="protobuf", SCHEMAID="shop.shop.Book")`)
	r.Call("PUT", "/schemas/shop", object{"text": strings.Replace(book, "price", "cents", 1)}, nil)
	r.run("SHOW SCHEMAS")
	r.publish("books", "\x10\x0c")
	r.holds("books", "title=string:", "cents=12")
}
