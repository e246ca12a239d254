package ddl

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

const with = ` WITH (DATASOURCE="t")`

func mistakes() map[string]string {
	return map[string]string{
		"CRATE STREAM a":                                     `line 1, column 1: a statement cannot start with "CRATE"; did you mean "CREATE"?`,
		"CREATE TABLE a":                                     `line 1, column 8: expected STREAM, but found "TABLE"`,
		"CREATE STREAM my-stream ()" + with:                  "line 1, column 15: put a name that holds \"-\" in backticks, as in `my-stream`",
		"CREATE STREAM a (\n  größe flaot\n)" + with:         `line 2, column 9: unknown type "flaot"; did you mean "float"?`,
		"CREATE STREAM a (x float y float)":                  `line 1, column 26: expected a comma or ), but found "y"`,
		"CREATE STREAM a (x float, x string)" + with:         "column 27: the column x is given twice",
		`CREATE STREAM a ("x" float)`:                        "column 18: expected a column's name, but found text in quotes; put an odd name in backticks",
		"CREATE STREAM a (x array)":                          "column 25: expected (",
		"CREATE STREAM a (x struct())":                       "column 20: a struct needs a field",
		"CREATE STREAM a (x bigint DEFAULT 1.5)":             "column 35: the default of x must be a bigint",
		"CREATE STREAM a (x string DEFAULT 1)":               "column 35: the default of x must be a string",
		"CREATE STREAM a (x float DEFAULT NaN)":              "must be a float",
		"CREATE STREAM a (x datetime DEFAULT 1)":             "only a string, a boolean, a float or a bigint",
		"CREATE STREAM a ()":                                 "column 19: expected WITH, but found the end",
		"CREATE STREAM a () WITH (KEY='k')":                  "column 20: DATASOURCE is required",
		"CREATE STREAM a () WITH (DATASORCE='k')":            `column 26: unknown property "DATASORCE"; did you mean "DATASOURCE"?`,
		"CREATE STREAM a () WITH (DATASOURCE=“t”)":           "column 37: “ is a typographic quote",
		"CREATE STREAM a () WITH (DATASOURCE=\"t)":           "column 37: this quote is never closed",
		`CREATE STREAM a () WITH (DATASOURCE="c:\d")`:        "column 40: this backslash starts no escape",
		"/* a\nSHOW STREAMS":                                 "line 1, column 1: this comment is never closed",
		"SHOW STREAMS\nSHOW STREAMS":                         "line 2, column 1: expected a semicolon",
		"CREATE STREAM a (x " + strings.Repeat("array(", 17): "nested more than 16 deep",
		strings.Repeat("SHOW STREAMS;", maxStatements+1):     "more than 1000 statements",

		`CREATE STREAM a WITH (StrictValidation=true, STRICT_VALIDATION=true)`: "column 46: STRICT_VALIDATION is given twice",
		`CREATE STREAM a WITH (TEMP="yes")`:                                    `column 28: TEMP must be "true" or "false"`,
		`CREATE STREAM a WITH (BUFFER_FULL_POLICY="dropNewest")`:               `column 42: BUFFER_FULL_POLICY must be "block" or "dropOldest"`,
		`CREATE STREAM a WITH (DATASOURCE="t", FORMAT="protobuf")`:             "column 46: FORMAT=\"protobuf\" needs a SCHEMAID",
		`CREATE STREAM a WITH (SCHEMAID="Book")`:                               "a schema and a message",
		`CREATE STREAM a WITH (DELIMITER=";")`:                                 `DELIMITER needs FORMAT="delimited"`,
		`CREATE STREAM a (time bigint) WITH (TIMESTAMP="tme")`:                 `there is no column "tme"; did you mean "time"?`,
		`CREATE STREAM a WITH (TIMESTAMP_FORMAT="yyyy-ww")`:                    `"ww" is no part of a format`,
		`CREATE STREAM a WITH (EXTRA="{qos: 0}")`:                              "column 29: EXTRA: must be one JSON object",
	}
}

func TestMistakesHaveTheirPlace(t *testing.T) {
	all := mistakes()
	all[strings.Repeat(" ", MaxSize+1)] = "longer than the limit of 1 MiB"
	var wide strings.Builder
	for i := range maxColumns + 1 {
		fmt.Fprintf(&wide, "c%d float,", i)
	}
	all["CREATE STREAM a ("+wide.String()] = "more than 10000 columns"
	for text, want := range all {
		if _, err := Parse(text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.100s\n got %v\nwant %s", text, err, want)
		}
	}
	if _, err := ParseFile("\nDROP STREAM a"); !strings.Contains(fmt.Sprint(err), "line 2, column 1: a file holds only CREATE STREAM") {
		t.Error(err)
	}
}

const varied = "\uFEFF-- one; two\ncreate or replace stream `a-1` ( /* ) */ `flow ``rate```  Float default -1e3, stream ARRAY(STRUCT(default string default 'it''s \\u00e9',)), )\n" +
	`with (datasource = 'a/#', strictvalidation = TRUE, Version = 010, EXTRA = "{\"qos\":0}",);; desc a; DROP STREAM IF EXISTS b`

func TestParse(t *testing.T) {
	all, err := Parse(varied)
	if err != nil || len(all) != 3 {
		t.Fatal(all, err)
	}
	s := all[0]
	extra, _ := s.Extra()
	got := fmt.Sprintln(s.Verb == CreateOrReplace, s.Name, s.Columns, s.Get("DATASOURCE"), s.Is("STRICT_VALIDATION", "true"), s.Get("VERSION"), extra, all[1].Verb == Describe, all[2].Lenient)
	if want := "true a-1 [`flow ``rate``` float default -1000 stream array(struct(default string default \"it's é\"))] a/# true 010 map[qos:0] true true\n"; got != want {
		t.Errorf(" got %swant %s", got, want)
	}
}

func TestLayouts(t *testing.T) {
	for format, text := range map[string]string{
		"yyyy-MM-dd HH:mm:ss.SSS": "2026-03-04 15:06:07.000", "yyyy-MM-dd'T'HH:mm:ssXXX": "2026-03-04T16:06:07+01:00", "YYYY-MM-ddTHH:mm:ssZ": "2026-03-04T15:06:07Z",
		"d MMM yy, h:mm:ss a": "4 Mar 26, 3:06:07 PM", "yyyyMMddHHmmss": "20260304150607", "yyyy年M月d日 HH:mm:ss": "2026年3月4日 15:06:07", "02.01.2006 15:04:05": "04.03.2026 15:06:07",
	} {
		layout, err := Layout(format)
		got, parseErr := time.Parse(layout, text)
		if err != nil || !got.Equal(time.Date(2026, 3, 4, 15, 6, 7, 0, time.UTC)) {
			t.Errorf("%s is %s, and gives %v: %v, %v", format, layout, got, err, parseErr)
		}
	}
}

func TestEditsKeepComments(t *testing.T) {
	const a, b, c = "CREATE STREAM a" + with, "CREATE STREAM b" + with, "CREATE STREAM c" + with
	text := "-- Site 1\n" + a + "; -- oven\n\n/* spare */\n" + b + " -- no semicolon"
	held, _ := ParseFile(text)
	given, _ := Parse("replace stream c" + with + " -- not kept")
	for _, each := range [][2]string{
		{Append(text, held, given[0]), "-- Site 1\n" + a + "; -- oven\n\n/* spare */\n" + b + "; -- no semicolon\n\n" + c + ";\n"},
		{Substitute(text, held[0], given[0]), "-- Site 1\n" + c + "; -- oven\n\n/* spare */\n" + b + " -- no semicolon"},
		{Remove(text, held[0]), "-- Site 1\n-- oven\n\n/* spare */\n" + b + " -- no semicolon"},
	} {
		if each[0] != each[1] {
			t.Errorf(" got %q\nwant %q", each[0], each[1])
		}
	}
	longer := Append(a+";\n", nil, given[0])
	if held, _ = ParseFile(longer); Remove(longer, held[1]) != a+";\n" || Remove(longer, held[0]) != c+";\n" {
		t.Errorf("dropping leaves %q and %q", Remove(longer, held[1]), Remove(longer, held[0]))
	}
}

// FuzzParse holds that an error is within the text, that what is printed reads back
// the same, and that an edit changes only its own statement.
func FuzzParse(f *testing.F) {
	f.Add(varied)
	f.Add("CREATE STREAM a (t datetime) WITH (DATASOURCE='t', TIMESTAMP='t', TIMESTAMP_FORMAT=\"yyyy'x'MM ss.SS\"); CREATE STREAM b" + with)
	for text := range mistakes() {
		f.Add(text[:min(len(text), 200)])
	}
	f.Fuzz(func(t *testing.T, text string) {
		held, err := ParseFile(text)
		if placed, ok := errors.AsType[*Error](err); err != nil && (!ok || placed.Column < 1 || placed.Line < 1 || placed.Line > strings.Count(text, "\n")+1) {
			t.Fatalf("%v has no place in the text", err)
		}
		for _, s := range held {
			for _, c := range s.Columns {
				if again, err := ParseColumn(c.String()); err != nil || again.String() != c.String() {
					t.Fatalf("%s reads back as %s: %v", c, again, err)
				}
			}
			for change, edited := range map[int]string{1: Append(text, held, s), 0: Substitute(text, held[0], s), -1: Remove(text, s)} {
				if after, err := ParseFile(edited); len(after) != len(held)+change && len(held) < maxStatements && len(edited) <= MaxSize {
					t.Fatalf("%q has %d statements: %v", edited, len(after), err)
				}
			}
		}
	})
}
