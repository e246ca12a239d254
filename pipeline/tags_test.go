package pipeline

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

func TestTagsAreThoseHeardAndThoseListed(t *testing.T) {
	const rule = "tags: tags.csv\nrules: [{match: \"t{n}\", set: {asset: \"line1/m{n}\", unit: bar}}]\n"
	p := newPlant(t, rule)
	table := "source,address,name,property,scale,deadband\nfeed,t1,pump,pressure,0.5,10\nfeed,t999,quiet,,,\n"
	check(t, os.WriteFile(filepath.Join(filepath.Dir(p.loader.Path), "tags.csv"), []byte(table), 0o600))
	g := p.start()
	emit(t, g, eventOf(2*tagsPerLock, tag.Int(3)))

	tags := slices.Collect(g.Tags())
	if len(tags) != 2*tagsPerLock+1 {
		t.Fatalf("there are %d tags", len(tags))
	}
	pump, quiet := tags[1], tags[len(tags)-1]
	if got := [...]string{pump.Name, pump.Asset, pump.Property, pump.Unit, pump.Value.String()}; got != [...]string{"pump", "line1/m1", "pressure", "bar", "1.5"} || pump.Time != 1e9 {
		t.Errorf("the heard tag is %+v", pump)
	}
	if quiet.Name != "quiet" || quiet.Asset != "line1/m999" || quiet.Heard {
		t.Errorf("the listed tag is %+v", quiet)
	}

	in := g.now.Load().sources["feed"]
	later := time.Now().Add(time.Hour)
	check(t, in.emit(t.Context(), southbound.Event{Readings: []tag.Reading{{Address: "t1", Value: tag.Int(4)}}}, later))
	if held := g.Tag("feed", "t1", ""); held.Value != pump.Value || held.Received != receiptTime(later) {
		t.Errorf("after a reading within its deadband, the tag is %+v", held)
	}
	check(t, in.Stale(t.Context(), later, func(string) bool { return true }))
	p.configure("rules: [{match: \"t{n}\", set: {asset: \"line2/m{n}\"}}]\n")
	check(t, g.Reload(p.loader))
	if stale := g.Tag("feed", "t1", ""); stale.Quality != tag.Stale || stale.Value != pump.Value || stale.Asset != "line2/m1" {
		t.Errorf("after a loss and a reload, the tag is %+v", stale)
	}
}

func TestTagShowsARetainedCopyAfterARestart(t *testing.T) {
	p := newPlant(t, "")
	g, e := p.launch(), eventOf(1, tag.Int(7))
	emit(t, g, e)
	check(t, g.Close())
	g, e.Retained = p.start(), true
	if sizes, got := emit(t, g, e), g.Tag("feed", "t0", ""); len(readings(t, g, "plant")) != 1 || !got.Heard || got.Value != tag.Int(7) {
		t.Errorf("stored %v, and the tag is %+v", sizes, got)
	}
}
