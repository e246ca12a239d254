package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/mapping"
)

func (c *importCommand) printOffers(w io.Writer, offers []*mapping.Offer) {
	for _, o := range offers {
		names := o.Instances()
		fmt.Fprintf(w, "%d pieces of equipment (%s) share these %d signals: %s\n", len(names), firstOf(names, 3), len(o.Signals), firstOf(o.Signals, 20))
	}
	if len(offers) > 0 && c.Equipment == "" && c.Diff == "" {
		fmt.Fprintln(w, "--equipment FILE writes such signals once, as an equipment type.")
	}
}

func firstOf(names []string, n int) string {
	if len(names) > n {
		return plain(strings.Join(names[:n], ", ")) + ", …"
	}
	return plain(strings.Join(names, ", "))
}

// writeEquipment writes the offers' types, and turns their rows into instances.
func (c *importCommand) writeEquipment(e *env, table *mapping.Table, offers []*mapping.Offer) error {
	if len(offers) == 0 {
		fmt.Fprintf(e.stderr, "No equipment repeats, so %s is not written.\n", c.Equipment)
		return nil
	}
	types := map[string]mapping.Equipment{}
	for _, o := range offers {
		types[o.Name] = o.Type
	}
	text, err := config.Set("", types, "equipment")
	if err = errors.Join(err, table.Adopt(offers...)); err != nil {
		return err
	}
	file, err := os.OpenFile(c.Equipment, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err == nil {
		fmt.Fprintf(e.stderr, "Copy the %s in %s into the configuration.\n", count(len(types), "equipment type"), c.Equipment)
	}
	return err
}

// loadEquipment loads a table, given as text too, in place of the configuration's.
// It returns nil, and needs no configuration, if no row names any equipment.
func (c *importCommand) loadEquipment(table *mapping.Table, text string) (m *mapping.Mapping, err error) {
	at := slices.Index(table.Columns, "equipment")
	if at < 0 || !slices.ContainsFunc(table.Rows, func(row []string) bool { return row[at] != "" }) {
		return nil, nil
	}
	var report config.Report
	if loaded := config.Load(c.Config, &report); loaded != nil {
		var keys struct {
			Tags string          `yaml:"tags"`
			Rest *config.Section `yaml:",rest"`
		}
		if loaded.Rest.Decode(&keys); keys.Tags == "" {
			loaded.Rest.Errorf("tags", "is required")
		}
		m = mapping.Load(mapping.Setup{
			Site: loaded.Site.ID, Base: loaded.Site.Base, Sources: slices.Collect(maps.Keys(loaded.Sources)),
			Options: loaded.Rest, Report: &report, Read: config.Overlay{loaded.Rest.Path(keys.Tags): text}.Read,
		})
	}
	if err := report.Err(); err != nil {
		return nil, fmt.Errorf("%s has equipment, whose types are in the configuration: %w", c.Diff, err)
	}
	return m, nil
}
