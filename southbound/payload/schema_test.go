package payload

import (
	"fmt"
	"strings"
	"testing"
)

func schemaExamples() []example {
	const (
		at       = "@2026-01-01T00:00:00Z"
		all      = `schema: [i bigint, f float, s string, d datetime, b boolean, y bytea, "a array(array(bigint))", "o struct(x float, z string default 'none')"]`
		strict   = "strict: true\n"
		defaults = `schema: [t float default 12.0, {name: s, type: string, default: unknown}, on boolean default false, n bigint default -2]`
	)
	examples := []example{
		{strict + all, `{"o":{"q":[1,{}],"x":1},"i":7.0,"f":2,"s":"é","d":"1965-03-01T00:00:00Z","b":true,"y":"AAE=","a":[[1],[2,3]],"more":{"i":1}}`,
			`#/i=7 #/f=f:2 #/s=s:é #/d=t:1965-03-01T00:00:00Z #/b=true #/y=b:AAE= #/a/0/0=1 #/a/1/0=2 #/a/1/1=3 #/o/x=f:1 #/o/z=s:none!Uncertain`, ""},
		{all, `{"i":"seven","f":2,"d":1767225600000,"other":1}`, `#/i=s:seven #/f=f:2 #/d=t:2026-01-01T00:00:00Z`, ""},
		{all, `{"i":1,"other":[1,}`, ``, "column 19: expected a value"},
		{all, `21.5`, ``, "neither an object nor an array"},
		{strict + defaults, `{}`, `#/t=f:12!Uncertain #/s=s:unknown!Uncertain #/on=false!Uncertain #/n=-2!Uncertain`, ""},
		{strict + defaults, `{"t":null,"s":"","on":true,"n":0}`, `#/t=none!Bad #/s=s: #/on=true #/n=0`, ""},
		{defaults, `{"n":1}`, `#/n=1`, ""},
		{strict + "schema: [a bigint, b bigint]", `[{"a":1,"b":2},{"a":3},{"a":5,"b":6},7]`, `#/a=1 #/b=2 #/a=5 #/b=6`, "record /1: /b is missing (and 1 more)"},
		{"schema: [a bigint]\ntime: /h/ts", `[{"a":1,"h":{"ts":1767225600}}]`, `#/a=1` + at, ""},
		{strict + "schema: [a bigint, ts datetime]\ntime: /ts", `{"a":1,"ts":1767225600}`, `#/a=1` + at, ""},
		{strict + "schema: [a bigint, ts datetime]\ntime: /ts", `{"a":1}`, ``, "/ts is missing"},
		{strict + "schema: [a bigint]\ntime: /ts", `{"a":1,"ts":"noon"}`, ``, "the time at /ts"},
		{"schema: [v float]\ntime: /ts\nrecords: {path: /r, name: /id, quality: /q}", `{"ts":1767225600,"x":1,"r":[{"id":"p","v":1,"w":2,"q":false}]}`, `#/p/v=f:1` + at + "!Bad", ""},
		{"schema: [a datetime, b datetime]\ndatetime: {layout: 02.01.2006, zone: '+01:00'}", `{"a":"02.01.2026","b":1767225600000}`,
			`#/a=t:2026-01-01T23:00:00Z #/b=t:2026-01-01T00:00:00Z`, ""},
		{strict + "format: delimited\nschema: [id string, f float, on boolean]", "007,1,1\n8,x,true\n9,,FALSE", `#/id=s:007 #/f=f:1 #/on=true #/id=s:9 #/f=none!Bad #/on=false`, `line 2: /f must be a float, but is "x"`},
		{"delimited: {header: true}\nschema: [b float]", "a,b\n1,2", `#/b=f:2`, ""},
		{"format: binary\nschema: [image bytea]", "\x00\xff", `#/image=b:AP8=`, ""},
		{frame + "\nschema: [a float]", "\x00\x02abc", `#/a=f:2`, ""},
	}
	for _, wrong := range [][3]string{
		{"bigint", `1.5`, "/v must be a bigint, but is 1.5"}, {"bigint", `"1"`, `must be a bigint, but is "1"`}, {"float", `true`, "must be a float"},
		{"float", `1e999`, "must be a float"}, {"string", `1`, "must be a string"}, {"boolean", `1`, "must be a boolean"}, {"bytea", `"!"`, "in base64"},
		{"datetime", `"noon"`, "RFC 3339"}, {"datetime", `{}`, "but is an object"}, {"array(float)", `1`, "must be an array"},
		{"array(float)", `[1,"x"]`, "/v/1 must be a float"}, {"struct(x float)", `[]`, "must be a struct, but is an array"}, {"struct(x float)", `{}`, "/v/x is missing"},
	} {
		examples = append(examples, example{strict + "schema: [ok bigint, v " + wrong[0] + "]", `{"ok":1,"v":` + wrong[1] + `}`, "", wrong[2]})
	}
	return examples
}

func TestSchemas(t *testing.T) {
	for _, e := range schemaExamples() {
		e.run(t)
	}
}

func TestWhatASchemaLeavesOutIsNotParsed(t *testing.T) {
	payload := `{"wave":[` + strings.Repeat("1,", maxNodes) + `1],"a":1}`
	example{"", payload, "", "more than 500000 values"}.run(t)
	example{"schema: [a bigint]", payload, "#/a=1", ""}.run(t)
}

func TestWrongSchemas(t *testing.T) {
	for options, want := range map[string]string{
		"schema: [a flaot]":                               `schema.0: unknown type "flaot"; did you mean "float"?`,
		"schema: [{name: a}]":                             "needs a name and a type",
		"schema: [a float, a string]":                     `"a" is given twice`,
		"schema: [{name: a, type: bigint, default: 1.5}]": "must be a bigint",
		"schema: [a bytea default 'x']":                   "only a string, a boolean",
		"strict: true":                                    "strict: has no effect without schema",
		"format: text\nschema: [a float]":                 "no effect with format text",
		"format: binary\nschema: [a float]":               "one column of the type bytea",
		"format: delimited\nschema: [a array(float)]":     "cannot have the type array",
		"delimited: {columns: [b]}\nschema: [a float]":    `there is no column "a"`,
		kepware + "\nschema: [v float]":                   "cannot go with records.value",
		pump + "\nschema: [nothing float]":                `has no field "nothing"`,
		pump + "\nschema: [at boolean]":                   "the message's field at has the type datetime",
	} {
		if _, err := build(options); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s\n got %v\nwant %s", options, err, want)
		}
	}
	d := decoder(t, `schema: [speed float, "pos array(struct(x float))"]`)
	if err := d.Check("/sped"); !strings.Contains(fmt.Sprint(err), `did you mean "speed"`) || d.Check("/pos/3/x") != nil {
		t.Errorf("got %v, and %v", err, d.Check("/pos/3/x"))
	}
}

func BenchmarkSchema(b *testing.B) {
	var fields []string
	for i := range 100 {
		fields = append(fields, fmt.Sprintf(`"f%d":%d.25`, i, i))
	}
	payload := []byte("{" + strings.Join(fields, ",") + "}")
	for name, options := range map[string]string{"none": "", "3of100": "strict: true\nschema: [f1 float, f50 float, f99 float]"} {
		b.Run(name, func(b *testing.B) {
			d := decoder(b, options)
			for b.Loop() {
				if _, err := d.Decode("t", payload); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
