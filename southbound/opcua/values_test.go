package opcua_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

func TestEveryScalarType(t *testing.T) {
	t.Parallel()
	cases := map[string]struct {
		js   string
		want tag.Value
	}{
		"Boolean":        {"true", tag.Bool(true)},
		"SByte":          {"-128", tag.Int(-128)},
		"Byte":           {"255", tag.Int(255)},
		"Int16":          {"-32768", tag.Int(-32768)},
		"UInt16":         {"65535", tag.Int(65535)},
		"Int32":          {"-2147483648", tag.Int(-1 << 31)},
		"UInt32":         {"4294967295", tag.Int(1<<32 - 1)},
		"Int64":          {"[0x80000000, 1]", tag.Int(-1<<63 + 1)},
		"UInt64":         {"[0xffffffff, 0xffffffff]", tag.Uint(1<<64 - 1)},
		"Float":          {"0.1", tag.Float32(0.1)},
		"Double":         {"0.1", tag.Float64(0.1)},
		"Duration":       {"2.5", tag.Float64(2.5)},
		"String":         {"'Ofen ü'", tag.String("Ofen ü")},
		"DateTime":       {"new Date('2500-01-01T00:00:00.125Z')", tag.Time(time.Date(2500, 1, 1, 0, 0, 0, 125e6, time.UTC))},
		"Guid":           {"'02962B91-0A75-0AE6-0D28-0404DC7DAF63'", tag.String("02962B91-0A75-0AE6-0D28-0404DC7DAF63")},
		"ByteString":     {"Buffer.from([0, 255])", tag.Bytes([]byte{0, 255})},
		"XmlElement":     {"'<a/>'", tag.String("<a/>")},
		"NodeId":         {"ua.coerceNodeId('ns=1;s=x')", tag.String("ns=1;s=x")},
		"ExpandedNodeId": {"new ua.ExpandedNodeId(ua.NodeIdType.NUMERIC, 7, 0, 'urn:x', 2)", tag.String("svr=2;nsu=urn:x;i=7")},
		"StatusCode":     {"StatusCodes.BadTimeout", tag.Int(0x800A0000)},
		"QualifiedName":  {"new ua.QualifiedName({namespaceIndex: 1, name: 'q'})", tag.String("1:q")},
		"LocalizedText":  {"new ua.LocalizedText({locale: 'de', text: 'an'})", tag.String("an")},
	}
	p := sharedPlant(t, "")
	for name, c := range cases {
		p.do("add(%[1]q, %[1]q, %s)", name, c.js)
	}
	for _, options := range []string{"poll: false", "poll: true"} {
		run := p.read(options, slices.Collect(maps.Keys(cases))...)
		for name, c := range cases {
			got := run.WaitReadings(p.address(name), 1)[0]
			if got.Value != c.want || got.Quality != tag.Good || got.Member != "" {
				t.Errorf("%s with %s is %+v, want %v", name, options, got, c.want)
			}
		}
	}
}

func TestEveryFormOfAddress(t *testing.T) {
	t.Parallel()
	identifiers := []string{"i=70000", "s=a;b=#c", "g=02962b91-0a75-0ae6-0d28-0404dc7daf63", "b=AP8="}
	p := sharedPlant(t, "scope.ns = space.registerNamespace(uri + ';odd')")
	c := p.config("security: none, every: 50ms")
	for i, identifier := range identifiers {
		node := []string{"NUMERIC, 70000", "STRING, 'a;b=#c'", "GUID, '02962B91-0A75-0AE6-0D28-0404DC7DAF63'", "BYTESTRING, Buffer.from([0, 255])"}[i]
		index := p.do(`ns.addVariable({browseName: 'V%d', nodeId: new ua.NodeId(ua.NodeIdType.%s, ns.index), dataType: 'Int32'})
			.setValueFromSource({dataType: 'Int32', value: %[1]d}); return ns.index`, i, node)
		c.Tags = append(c.Tags, southbound.Tag{Address: "nsu=" + p.uri + "%3Bodd;" + identifier}, southbound.Tag{Address: "ns=" + index + ";" + identifier})
	}
	run := p.start(c)
	for i, row := range c.Tags {
		equal(t, row.Address, run.WaitReadings(row.Address, 1)[0].Value, tag.Int(int64(i/2)))
	}
}

func TestQualityIsJudgedByTheTopTwoBits(t *testing.T) {
	t.Parallel()
	p := sharedPlant(t, "add('A', 'Int32', 0)")
	run := p.read("", "A")
	run.WaitReadings("", 1)
	for i, c := range []struct {
		status uint32
		want   tag.Quality
	}{{0xC0, tag.Good}, {0x480, tag.Good}, {0x00960000, tag.Good}, {0x40930000, tag.Uncertain}} {
		p.do("set('A', %d, %d)", i+1, c.status)
		got := run.WaitReadings("", i+2)[i+1]
		if got.Quality != c.want || got.Status != c.status || got.Value != tag.Int(int64(i+1)) {
			t.Errorf("the status %#x gave %+v", c.status, got)
		}
	}
}

func TestBadSampleCarriesNoValue(t *testing.T) {
	t.Parallel()
	p := sharedPlant(t, "add('A', 'Double', 21.5)")
	run := p.read("", "A")
	run.WaitReadings("", 1)
	p.do("set('A', null, StatusCodes.BadSensorFailure)")
	equal(t, "status", run.WaitReadings("", 2)[1].Status, 0x808C0000)
	p.do("set('A', 21.5, StatusCodes.BadNoCommunication)") // as a server does that keeps the last value
	equal(t, "readings", summary(run.WaitReadings("", 3)), "21.5 Bad Bad")
}

func TestSourceTimeIsKeptAndTheClockMeasured(t *testing.T) {
	t.Parallel()
	at := time.Now().Add(-time.Hour).Truncate(time.Millisecond)
	p := ownPlant(t, "{}", fmt.Sprintf(`add('A', 'Int32', 0); set('A', 1, 0, new Date(%d));
		space.findNode('i=2258').readValue = () => new ua.DataValue({value: {dataType: 'DateTime', value: new Date(Date.now() + 7200e3)}})`, at.UnixMilli()))
	run := p.read("", "A")
	if got := run.WaitReadings("", 1)[0].Time; !got.Equal(at) {
		t.Errorf("the time is %v, want %v", got, at)
	}
	equal(t, "clock offset", run.Supervisor.Status().ClockOffsets[""].Round(time.Minute), 2*time.Hour)
}

func TestArraysAreFlattened(t *testing.T) {
	t.Parallel()
	p := sharedPlant(t, `add('A', 'Int16', [1, 2, 3], {valueRank: 1});
		add('M', 'Byte', new ua.Variant({dataType: 'Byte', arrayType: 'Matrix', dimensions: [2, 3], value: [1, 2, 3, 4, 5, 6]}), {valueRank: 2});
		add('Long', 'Int32', Int32Array.from({length: 70000}, (_, i) => i), {valueRank: 1})`)
	a, long := p.address("A"), p.address("Long")
	c := p.config("security: none, every: 50ms", "M")
	c.Tags = append(c.Tags, southbound.Tag{Address: a, Member: "0"}, southbound.Tag{Address: a, Member: "2"}, southbound.Tag{Address: long, Member: "69999"})
	run := p.start(c)
	equal(t, "matrix", summary(run.WaitReadings(p.address("M"), 6)), "0.0=1 0.1=2 0.2=3 1.0=4 1.1=5 1.2=6")
	equal(t, "beyond the cap", summary(run.WaitReadings(long, 4097)[4095:]), "4095=4095 69999=69999")
	waitWarning(t, run, long, "more than 4096 members")

	equal(t, "array", summary(run.WaitReadings(a, 3)), "0=1 1=2 2=3")
	p.do("set('A', null, StatusCodes.BadSensorFailure)")
	equal(t, "gone Bad", summary(run.WaitReadings(a, 6)[3:]), "0=Bad 1=Bad 2=Bad")
	p.do("set('A', [7, 8])")
	equal(t, "shrunk", summary(run.WaitReadings(a, 9)[6:]), "0=7 1=8 2=Bad")
	waitWarning(t, run, a, `no member "2"`)
	p.do("set('A', [7, 8, 9])")
	equal(t, "grown", summary(run.WaitReadings(a, 12)[9:]), "0=7 1=8 2=9")
	waitWarning(t, run, a, "")
}

const structures = `const {type, make, hide, publishDictionary} = await types();
	add('Drive', type('Drive'), make('Drive', {name: 'd', mode: 5, at: {x: 1.5, y: 2}, path: [{x: 3, y: 4}], note: 'n'}));
	add('Points', type('Point'), [make('Point', {x: 1, y: 2}), make('Point3', {x: 3, y: 4, z: -5})], {valueRank: 1});
	add('Choice', type('Choice'), make('Choice', {text: 't'}));
	add('Mode', type('Mode'), 5);`

func TestStructuresAndEnumerations(t *testing.T) {
	t.Parallel()
	for name, code := range map[string]string{"by definition": "", "by dictionary": "publishDictionary(); hide()"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := ownPlant(t, "{}", structures+code)
			run := p.read("", "Drive", "Points", "Choice", "Mode")
			for name, want := range map[string]string{
				"Drive":  "Name=d Mode=5 At.X=1.5 At.Y=2 Path.0.X=3 Path.0.Y=4 Note=n",
				"Points": "0.X=1 0.Y=2 1.X=3 1.Y=4 1.Z=-5",
				"Choice": "Text=t",
				"Mode":   "5",
			} {
				equal(t, name, summary(run.WaitReadings(p.address(name), 1)), want)
			}
			drive := run.WaitReadings(p.address("Drive"), 2)
			for _, r := range []tag.Reading{drive[1], run.Readings(p.address("Mode"))[0]} {
				if !maps.Equal(r.Meta.States, map[int64]string{0: "Off", 5: "Auto"}) {
					t.Errorf("%s %s has the states %v", r.Address, r.Member, r.Meta.States)
				}
			}
			equal(t, "states of another member", len(drive[0].Meta.States), 0)
		})
	}
}

func TestUndescribedStructureIsBadAndTheRestFlow(t *testing.T) {
	t.Parallel()
	p := ownPlant(t, "{}", structures+"hide()")
	run := p.read("", "Drive", "Mode")
	equal(t, "structure", summary(run.WaitReadings(p.address("Drive"), 1)), "Bad")
	equal(t, "enumeration", summary(run.WaitReadings(p.address("Mode"), 1)), "5")
	waitWarning(t, run, p.address("Drive"), "does not describe")
}

func TestTableRowsGetTheServersDescriptions(t *testing.T) {
	t.Parallel()
	p := sharedPlant(t, `const range = {low: 0, high: 100};
		add('Temp', 'Double', 1, {description: 'Oven air', engineeringUnits: ua.standardUnits.degree_celsius, engineeringUnitsRange: range});
		add('Rate', 'Double', 1, {engineeringUnits: Object.assign(ua.makeEUInformation('X', 'bottles/h', ''), {unitId: -1}), engineeringUnitsRange: range});
		ns.addMultiStateDiscrete({browseName: 'Step', nodeId: 's=Step', enumStrings: ['fill', 'heat'], value: 1});
		ns.addTwoStateDiscrete({browseName: 'Valve', nodeId: 's=Valve', trueState: 'open', falseState: 'shut', value: true})`)
	run := p.read("", "Temp", "Rate", "Step", "Valve")
	for name, want := range map[string]tag.Meta{
		"Temp":  {Label: "Oven air", Unit: "unece:CEL"},
		"Rate":  {Unit: "bottles/h"},
		"Step":  {States: map[int64]string{0: "fill", 1: "heat"}},
		"Valve": {States: map[int64]string{0: "shut", 1: "open"}},
	} {
		if got := *run.WaitReadings(p.address(name), 1)[0].Meta; !reflect.DeepEqual(got, want) {
			t.Errorf("%s has %+v, want %+v", name, got, want)
		}
	}
}

func TestSamplingAndQueueSizeAreAskedFor(t *testing.T) {
	t.Parallel()
	p := sharedPlant(t, "add('A', 'Int32', 0); add('B', 'Int32', 0)")
	c := p.config("security: none, every: 2s", "A", "B")
	c.Tags[1].Every = 250 * time.Millisecond
	p.start(c).WaitReadings("", 2)
	equal(t, "intervals and queues", p.do(`const s = subscriptions()[0];
		return [s.publishingInterval, ...Object.values(s.monitoredItems).map(i => [i.node.askedInterval, i.queueSize])]`), "[250,[2000,30],[250,240]]")
}

func TestDeadband(t *testing.T) {
	t.Parallel()
	for deadband, wantPlain := range map[string]string{"2": "0 3 9", "1%": "0 1 3 4 9"} {
		p := sharedPlant(t, `add('Ranged', 'Double', 0, {engineeringUnits: ua.standardUnits.bar, engineeringUnitsRange: {low: 0, high: 200}});
			add('Plain', 'Double', 0); add('Text', 'String', '0')`)
		run := p.read("deadband: "+deadband, "Ranged", "Plain", "Text")
		run.WaitReadings("", 3)
		p.do("for (const v of [1, 3, 4, 9]) { set('Ranged', v); set('Plain', v); set('Text', String(v)); await new Promise(setImmediate) }")
		for name, want := range map[string]string{"Ranged": "0 3 9", "Plain": wantPlain, "Text": "0 1 3 4 9"} {
			waitFor(t, run, p.address(name), 0, has("9"))
			equal(t, name+" with "+deadband, summary(run.Readings(p.address(name))), want)
		}
		equal(t, "a warning", run.Supervisor.Status().Warnings["deadband"] != "", deadband == "1%")
	}
}

func TestPollingKeepsEachRateAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	p := sharedPlant(t, "count('Fast', 50); count('Slow', 50); add('Still', 'Int32', 7)")
	c := p.config("security: none, poll: true, every: 50ms", "Fast", "Slow", "Still")
	c.Tags[1].Every = time.Hour
	run := p.start(c)
	run.WaitReadings(p.address("Fast"), 10)
	equal(t, "polls of the slow tag", len(run.Readings(p.address("Slow"))), 1)
	equal(t, "the still tag", summary(run.Readings(p.address("Still"))), "7")
	equal(t, "subscriptions", p.do("return subscriptions().length"), "0")
}
