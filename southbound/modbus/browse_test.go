package modbus

import (
	"slices"
	"strings"
	"testing"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/modbus/internal/wire"
)

func TestBrowse(t *testing.T) {
	for name, c := range map[string]struct {
		from string
		tags []southbound.Tag
		want []string // the start of each line
	}{
		"a register": {from: "7/ir:100", want: []string{"7/ir:100 7100 raw 1BBC 1BBD 1BBE 1BBF; uint16 ABCD=7100 BADC=48155; int16 ABCD=7100 BADC=-17381; float32"}},
		"the last":   {from: "hr:65535", want: []string{"hr:65535 999 raw 03E7; uint16"}},
		"a bit":      {from: "hr:0.3", want: []string{"hr:0.3 true raw 03E8;"}},
		"coils":      {from: "co:4-6", want: []string{"co:4 false", "co:5 true", "co:6 false"}},
		"a hole": {from: "hr:48-51", want: []string{
			"hr:48 1048 raw 0418 0419;", "hr:49 1049 raw 0419;", "hr:50 Bad:2 exception 2", "hr:51 1051 raw 041B 041C 041D 041E;",
		}},
		"the table": {
			tags: append(rows("2/hr:0", "2/hr:1", "2/hr:2", "hr:50", "di:1"), southbound.Tag{Address: "hr:0", Datatype: "uint32"}),
			want: []string{
				"2/hr:0 Bad:0 no answer", "2/hr:1 Bad:0 no answer", "2/hr:2 Bad:0 not asked",
				"hr:50 Bad:2", "di:1 true", "hr:0 65537001 raw 03E8 03E9;",
			},
		},
		"no table":     {want: slices.Concat(slices.Repeat([]string{"hr:"}, 10), slices.Repeat([]string{"ir:"}, 10))},
		"a long range": {from: "hr:100-399", want: append(slices.Repeat([]string{"hr:"}, 299), "hr:399 1399 raw")},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, bus *standIn) {
				bus.set(func(r wire.Request) response {
					if covers(50)(r) {
						return response{exception: wire.IllegalAddress}
					}
					return response{ignore: r.Unit == 2}
				})
				found, err := browse(t, bus.connector(), bus.config("", c.tags...), c.from)
				if err != nil || !slices.EqualFunc(found, c.want, strings.HasPrefix) {
					t.Errorf("got %q, %v; want %q", found, err, c.want)
				}
			})
		})
	}
}

func TestBrowseErrors(t *testing.T) {
	simulate(t, func(t *testing.T, bus *standIn) {
		bus.when(always, response{ignore: true})
		for from, want := range map[string]string{
			"40001": "usually means hr:0", "hr:9-3": "ends before", "hr:0-2000": "at most 2000", "": "first value: unit 1: no answer",
		} {
			found, err := browse(t, bus.connector(), bus.config(""), from)
			if wantError(t, err, want); len(found) > 0 {
				t.Errorf("%q: found %v", from, found)
			}
		}
	})
}
