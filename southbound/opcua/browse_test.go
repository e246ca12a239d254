package opcua_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/sourcetest"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/opcua"
	"github.com/taglift/taglift/tag"
)

// line is a folder with a loop, a variable that has two parents, and a structure
// whose fields are variables too.
const line = `const line = folder('Line'), oven = folder('Oven', line);
	const temp = add('Temp', 'Double', 181.5, {componentOf: oven, description: 'Air',
		engineeringUnits: ua.standardUnits.degree_celsius, engineeringUnitsRange: {low: 0, high: 300}});
	add('Speed', 'Int32', 3, {organizedBy: line, browseName: 'm/s'});
	const band = add('Band', 'Range', new ua.Range({low: 1, high: 2}), {componentOf: oven});
	add('Low', 'Double', 1, {componentOf: band});
	add('Zones', 'Int32', [8, 9], {componentOf: oven, valueRank: 1});
	oven.addReference({referenceType: 'Organizes', nodeId: line});
	folder('Spare', oven).addReference({referenceType: 'Organizes', nodeId: temp});`

func describe(r tag.Reading) string {
	_, identifier, _ := strings.Cut(r.Address, ";")
	return strings.Join(strings.Fields(fmt.Sprintln(identifier, summary([]tag.Reading{r}), r.Meta.Name, r.Meta.Asset, r.Meta.Label, r.Meta.Unit)), " ")
}

func TestBrowsedFolderFlowsOnceUnderTheTablesAddresses(t *testing.T) {
	t.Parallel()
	p := sharedPlant(t, line)
	c := p.config(fmt.Sprintf("security: none, every: 50ms, browse: ['%s', '%s']", p.address("Line"), p.address("Oven")))
	speed := "ns=" + p.do("return ns.index") + ";s=Speed"
	c.Tags = []southbound.Tag{{Address: speed}}
	run := p.start(c)
	run.WaitReadings("", 5)
	p.do("set('Temp', 182)")
	waitFor(t, run, p.address("Temp"), 0, has("182"))
	var got []string
	for _, r := range run.Readings("") {
		got = append(got, describe(r))
	}
	slices.Sort(got)
	equal(t, "readings", strings.Join(got, "\n"), `s=Low 1 Line/Oven/Band/Low Line/Oven/Band
s=Speed 3 Line/m_s Line
s=Temp 181.5 Line/Oven/Temp Line/Oven Air unece:CEL
s=Temp 182 Line/Oven/Temp Line/Oven Air unece:CEL
s=Zones 0=8 Line/Oven/Zones Line/Oven
s=Zones 1=9 Line/Oven/Zones Line/Oven`)
	equal(t, "readings under the table's address", len(run.Readings(speed)), 1)
}

func TestFoldersAreBrowsedAgain(t *testing.T) {
	t.Parallel()
	p := sharedPlant(t, "add('A', 'Int32', 1)")
	folder, b := p.address("Late"), p.address("B")
	run := p.read("browse_every: 1s, browse: '"+folder+"'", "A")
	waitWarning(t, run, "browse "+folder, "BadNodeIDUnknown")
	run.WaitReadings(p.address("A"), 1)

	p.do("add('B', 'Int32', 2, {componentOf: folder('Late')})")
	run.WaitReadings(b, 1)
	waitWarning(t, run, "browse "+folder, "")

	p.do("add('C', 'Int32', 3, {componentOf: node('Late')}); ns.deleteNode(node('B'))")
	run.WaitReadings(p.address("C"), 1)
	equal(t, "the deleted node", summary(run.WaitReadings(b, 2)), "2 Bad")
	waitWarning(t, run, b, "")
}

func TestBrowserListsLiveValues(t *testing.T) {
	t.Parallel()
	p := ownPlant(t, "{}", line)
	source, err := sourcetest.New(t, opcua.Connector(), p.config("security: none"))
	must(t, err)
	list := func(from string) (lines []string, err error) {
		err = source.(southbound.Browser).Browse(t.Context(), from, func(f southbound.Found) {
			lines = append(lines, describe(f.Reading)+" ("+f.Note+")")
		})
		return lines, err
	}
	all := []string{
		"s=Low 1 Line/Oven/Band/Low Line/Oven/Band (Double)",
		"s=Temp 181.5 Line/Oven/Temp Line/Oven Air unece:CEL (Double)",
		"s=Zones 0=8 Line/Oven/Zones Line/Oven (Int32[2])",
		"s=Zones 1=9 Line/Oven/Zones Line/Oven (Int32[2])",
		"s=Speed 3 Line/m_s Line (Int32)",
	}
	for from, want := range map[string][]string{
		"": all, "Objects/Line": all, "Line/Oven/Temp": all[1:2], p.address("Speed"): {"s=Speed 3 m_s (Int32)"},
	} {
		got, err := list(from)
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%q lists %q, %v; want %q", from, got, err, want)
		}
	}
	if _, err := list("Line/Ofen"); err == nil || !strings.Contains(err.Error(), `did you mean "Oven"`) {
		t.Errorf("a wrong path gave %v", err)
	}
	equal(t, "sessions left", p.do("return server.currentSessionCount"), "0")
}

func TestRequestsAreSplitToTheServersLimits(t *testing.T) {
	t.Parallel()
	// Each folder needs a continuation point, and the server has one.
	p := ownPlant(t, `{serverCapabilities: {maxBrowseContinuationPoints: 1, maxMonitoredItemsPerSubscription: 900,
		operationLimits: {maxNodesPerRead: 90, maxNodesPerBrowse: 70, maxMonitoredItemsPerCall: 110}}}`,
		`const top = folder('Top');
		for (const f of ['F', 'G']) {
			const parent = folder(f, top);
			for (let i = 0; i < 1010; i++) add(f + i, 'Int32', i, {componentOf: parent});
		}`)
	check := func(options string) {
		run := p.start(p.config("security: none, browse: Top, " + options))
		defer run.Stop()
		seen := map[string]bool{}
		for _, r := range run.WaitReadings("", 2020) {
			if seen[r.Address] = true; r.Quality != tag.Good {
				t.Fatalf("with %s: %+v", options, r)
			}
		}
		equal(t, "tags", len(seen), 2020)
		equal(t, "connections", run.Supervisor.Status().Counts["connections"], 1)
	}
	check("poll: false")
	// The server now enforces a limit that it does not state.
	p.do("space.findNode('i=11705').readValue = () => new ua.DataValue({value: {dataType: 'UInt32', value: 0}})")
	check("poll: true")
}

func TestNodesBeyondTheServersCapacityAreReported(t *testing.T) {
	t.Parallel()
	p := ownPlant(t, "{serverCapabilities: {maxMonitoredItems: 2}}", "for (const n of 'ABC') add(n, 'Int32', 1)")
	run := p.read("", "A", "B", "C")
	equal(t, "readings", summary(run.WaitReadings("", 3)), "Bad 1 1")
	waitWarning(t, run, p.address("C"), "poll: true")
}
