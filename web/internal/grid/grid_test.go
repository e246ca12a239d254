package grid_test

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/mapping/importer"
	"github.com/taglift/taglift/tag"
	"github.com/taglift/taglift/web/internal/grid"
)

const (
	config = `rules:
  - {match: "pump{n}", set: {asset: "hall/pump{n}", property: speed}}
equipment:
  meter:
    signals:
      u: {address: "{address}/u", unit: "V?", property: voltage}
      i: {address: "{address}/i", unit: A}
`
	table = `Line 1
Source;Address;Name;Asset;Property;Scale;Equipment
feed;oven;oven/temp;line1/oven;temperature;0,5;
# Two meters were planned.
feed;m1;m1;hall/m1;;;meter
feed;axis;robot/axis;line1/robot;angle;2;
`
)

func startPlant(t *testing.T) *rig {
	r := start(t, config, table)
	r.emit(
		tag.Reading{Address: "oven", Value: tag.Int(363)},
		tag.Reading{Address: "pump10", Value: tag.Int(7), Quality: tag.Bad},
		tag.Reading{Address: "pump2", Value: tag.Uint(1<<64 - 1), Quality: tag.Stale},
		tag.Reading{Address: "i=5", Value: tag.String("<b>"), Meta: &tag.Meta{Name: "Press/Force", Unit: "kN"}},
		tag.Reading{Address: "axis", Member: "0", Value: tag.Int(45)},
	)
	return r
}

func TestListSearchesFiltersAndSorts(t *testing.T) {
	r := startPlant(t)
	r.wantList("", "oven", "m1||1", "m1/i", "m1/u", "axis", "pump10", "pump2", "i=5", "axis|0")
	r.wantList("filter=unmapped", "m1/i", "i=5")
	r.wantList("filter=bad", "pump10")
	r.wantList("filter=stale", "pump2")
	r.wantList("filter=suggested", "m1/u")
	r.wantList("source=other")
	r.wantList("q=HALL+speed&sort=name", "pump2", "pump10")
	r.wantList("q=force", "i=5")
	r.wantList("q=line1&sort=value&descending=true", "oven", "axis|0", "axis")
	if got := r.counts("q=hall&filter=bad"); got.Total != 9 || got.Sources["feed"] != 1 ||
		!maps.Equal(got.Filters, map[string]int{"all": 5, "unmapped": 1, "bad": 1, "stale": 1, "silent": 2, "suggested": 1, "errors": 0}) {
		t.Errorf("the counts are %+v", got)
	}
	r.wantRefusal(r.Request("GET", "/tags?filter=stail", nil), http.StatusBadRequest, "stale")
}

func TestRowsSayWhereCellsComeFrom(t *testing.T) {
	r := startPlant(t)
	if got := r.row("oven"); got.Line != 3 || got.Cells["scale"] != "0.5" || *got.Live.Value != "181.5" || got.Live.Quality != "Good" || got.Live.Stream != "plant" {
		t.Errorf("the oven is %+v, %+v", got, got.Live)
	}
	if got := *r.row("pump2").Live.Value; got != "18446744073709551615" {
		t.Errorf("a large value is %s", got)
	}
	for address, want := range map[string][3]string{
		"pump2":  {"asset", "hall/pump2", "rule 1"},
		"i=5":    {"unit", "kN", "the device"},
		"m1/u":   {"unit", "V?", "the signal u of the equipment type meter"},
		"axis|0": {"scale", "2", "the row of the whole value"},
	} {
		if got := r.row(address).Inherited[want[0]]; got != (grid.Inherited{Text: want[1], From: want[2]}) {
			t.Errorf("%s inherits %+v", address, got)
		}
	}
}

func TestEditsKeepTheFileAndEachTagsName(t *testing.T) {
	r := startPlant(t)
	r.edit(set(grid.Cells{"label": ""}, "pump2"))
	r.edit(set(grid.Cells{"scale": "0.25"}, "oven"))
	r.edit(set(grid.Cells{"property": "force\n"}, "i=5", "axis|0"))
	r.edit(grid.Edits{Edits: []grid.Edit{{IDs: []string{"feed|m1/u", "feed|m1/i"}, Confirm: true}}})
	want := strings.NewReplacer("0,5", "0,25", "Equipment", "Equipment;member;unit").Replace(table) +
		"feed;i=5;feed/Press/Force;;force;;;\nfeed;axis;robot/axis/0;line1/robot;force;2;;0\nfeed;m1/u;;;;;;;V\n"
	if got := r.applied(); got != want {
		t.Errorf("the table is\n%s\nand not\n%s", got, want)
	}
	if got := r.row("i=5").Live.Name; got != "feed/Press/Force" {
		t.Errorf("the name has become %s", got)
	}
}

func TestErrorsAreAtTheirCells(t *testing.T) {
	r := startPlant(t)
	r.edit(set(grid.Cells{"unit": "degreez", "scale": "1,2,3"}, "oven"))
	out := r.edit(set(grid.Cells{"address": "oven"}, "axis"))
	r.edit(grid.Edits{Put: []grid.Cells{{"source": "feed", "address": "m2", "name": "m2", "equipment": "meter"}, {"source": "feed", "address": "x", "name": "m1/u"}}})
	if out.Renamed["feed|axis"] != "feed|oven||1" {
		t.Errorf("renamed %v", out.Renamed)
	}
	r.wantList("filter=errors", "oven", "oven||1", "x")
	r.wantList("q=m2", "m2||1", "m2/i", "m2/u")
	if got := r.row("oven").Errors; !strings.Contains(got["unit"], "degreez") || !strings.Contains(got["scale"], "1,2,3") {
		t.Errorf("the oven's errors are %q", got)
	}
	if repeat, name := r.row("oven||1").Errors, r.row("x").Errors; !strings.Contains(repeat["address"], "already on line 3") || name["name"] == "" {
		t.Errorf("the errors are %q and %q", repeat, name)
	}
}

func TestRefusedEditChangesNothing(t *testing.T) {
	r := startPlant(t)
	for text, edits := range map[string]grid.Edits{
		"there is no tag":    set(grid.Cells{"unit": "V"}, "oven", "nothing"),
		"there is no column": set(grid.Cells{"colour": "red"}, "oven"),
		"did you mean":       set(grid.Cells{"source": "#feed"}, "oven"),
		"needs its source":   set(grid.Cells{"source": ""}, "oven"),
		"at most 16 KiB":     set(grid.Cells{"label": strings.Repeat("x", 1<<15)}, "oven"),
		"new row 2":          {Put: []grid.Cells{{"source": "feed", "address": "a"}, {"source": "feed"}}},
	} {
		r.wantRefusal(r.Request("POST", "/tags/edits", edits), http.StatusUnprocessableEntity, text)
	}
	late := r.Request("POST", "/tags/edits", set(grid.Cells{"unit": "V"}, "oven"))
	late.Header.Set("If-Match", "earlier")
	r.wantRefusal(late, http.StatusPreconditionFailed, "")
	var draft struct{ Changed bool }
	if r.Call("GET", "/draft", nil, &draft); draft.Changed {
		t.Error("the draft has changed")
	}
}

func TestUndoRestoresTheFileEvenOnceApplied(t *testing.T) {
	r := startPlant(t)
	first := r.edit(set(grid.Cells{"x_cabinet": "Ä"}, "axis", "pump2"))
	second := r.edit(grid.Edits{Edits: []grid.Edit{{IDs: []string{"feed|oven", "feed|axis"}, Remove: true}}})
	if !reflect.DeepEqual(second.Gone, []string{"feed|axis"}) {
		t.Errorf("gone are %q", second.Gone)
	}
	edited := r.applied()
	r.wantRefusal(r.Request("POST", "/tags/undo", first.Undo), http.StatusConflict, "changed elsewhere")
	var redoFirst, redoSecond grid.Edited
	r.Call("POST", "/tags/undo", second.Undo, &redoSecond)
	r.Call("POST", "/tags/undo", first.Undo, &redoFirst)
	if got := r.applied(); got != table {
		t.Errorf("undone, the table is\n%s", got)
	}
	r.Call("POST", "/tags/undo", redoFirst.Undo, nil)
	r.Call("POST", "/tags/undo", redoSecond.Undo, nil)
	if got := r.applied(); got != edited {
		t.Errorf("redone, the table is\n%s", got)
	}
}

func TestExportKeepsNamesAsTextAndImportsBack(t *testing.T) {
	text := "source;address;name;asset;property;unit;scale;offset;x_note\n"
	for i, name := range []string{"=1+1", "+A1", "-B2", "@C3", "007", "1/2", "'quoted", "Öl/温度"} {
		text += fmt.Sprintf("feed;plant/t%d#/v;%s;hall;level;m;1,125;-0,5;=D4\n", i, name)
	}
	r := start(t, "", text)
	want, _ := mapping.ParseTable(text)
	for _, format := range []string{"csv", "xlsx"} {
		_, file := r.Send(r.Request("GET", "/tags/export?format="+format, nil))
		if format == "csv" && (!bytes.Contains(file, []byte(";'=1+1;")) || bytes.Contains(file, []byte(";="))) {
			t.Errorf("a formula is not guarded in\n%s", file)
		}
		if book, err := excelize.OpenReader(bytes.NewReader(file)); format == "xlsx" {
			if err != nil {
				t.Fatal(err)
			}
			formula, _ := book.GetCellFormula("Tags", "C2")
			if kind, _ := book.GetCellType("Tags", "C2"); kind != excelize.CellTypeInlineString || formula != "" {
				t.Errorf("a name has the type %v and the formula %q", kind, formula)
			}
		}
		result, err := importer.Import(bytes.NewReader(file), importer.Options{Source: "feed"})
		if err != nil {
			t.Fatal(err)
		}
		got, _ := mapping.ParseTable(text)
		if changes := result.Merge(got, importer.Merging{Remove: true}); len(changes) > 0 || !reflect.DeepEqual(got.Rows, want.Rows) {
			t.Errorf("%s comes back with the changes %+v", format, changes)
		}
	}
}

func TestExportHasARowForWhatMatches(t *testing.T) {
	r := startPlant(t)
	_, got := r.Send(r.Request("GET", "/tags/export?filter=unmapped", nil))
	if want := "\uFEFFSource;Address;Name;Asset;Property;Scale;Equipment;unit\nfeed;m1;m1;hall/m1;;;meter;\nfeed;i=5;feed/Press/Force;;;;;\n"; string(got) != want {
		t.Errorf("got\n%s", got)
	}
}
