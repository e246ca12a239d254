package host

import (
	"os"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/southbound/sparkplug/internal/prototest"
	"github.com/taglift/taglift/tag"
)

const nbirth, ndata = "g/NBIRTH/n", "g/NDATA/n"

func TestDataWithNameAndAliasTakesItsTypeFromTheBirth(t *testing.T) {
	r := bornRig(t, defaults())
	r.send(ndata, `seq:2 metrics{name:"a" alias:1 int_value:4294967284}`)
	r.expect("g/n#a=-12")
}

func TestPayloadsFromAnotherProject(t *testing.T) {
	r := newRig(t, defaults())
	for _, verb := range []string{"NBIRTH", "NDATA"} {
		b, err := os.ReadFile(testenv.Shared(t, "plant/sparkplug_"+strings.ToLower(verb)+".bin"))
		if err != nil {
			t.Fatal(err)
		}
		r.sendBytes("g/"+verb+"/n", b)
	}
	r.expect("g/n#Temperature=21.5", "g/n#Temperature=22.5")
}

func TestHousekeepingIsNotPlantData(t *testing.T) {
	r := newRig(t, defaults())
	r.send(nbirth, `metrics{name:"bdSeq" datatype:Int64 long_value:1} metrics{name:"Node Control/Rebirth" alias:1 boolean_value:false}`)
	r.send("g/DBIRTH/n/d", `metrics{name:"Device Control/Rebirth" boolean_value:false} metrics{name:"Properties/Make" string_value:"A"}`)
	r.send(ndata, "metrics{alias:1 boolean_value:true}")
	r.expect("g/n/d#Properties/Make=A")
}

func TestUndeclaredOrAmbiguousMetricsAreNeverGuessed(t *testing.T) {
	r := newRig(t, defaults())
	r.send(nbirth, `metrics{name:"a" alias:0 double_value:0} metrics{name:"b" alias:1 double_value:0} metrics{name:"c" alias:1 double_value:0}`)
	r.send("g/DBIRTH/n/d", `metrics{name:"x" alias:2 double_value:0}`)
	r.log = nil
	r.send(ndata, `metrics{alias:1 double_value:1} metrics{alias:2 double_value:2} metrics{double_value:3}
		metrics{name:"b" alias:0 double_value:4} metrics{name:"new" double_value:5}
		metrics{alias:0 double_value:6} metrics{name:"c" alias:1 double_value:7}`)
	r.expect("g/n#a=6, g/n#c=7", "ask g/NCMD/n at 0s")
	r.expectCount("unresolved_metrics", 5)
	r.expectWarnings("g/n")
	r.host.Disconnect(r.now)
	r.expect("gap g/n 0s-0s: data has metrics that the birth does not declare")
}

func TestAliasWithAnotherTypeThanItsBirthsIsUncertain(t *testing.T) {
	r := bornRig(t, defaults())
	r.send(ndata, `metrics{alias:1 datatype:Float float_value:1.5} metrics{name:"a" datatype:Float float_value:2.5}`)
	r.expect("g/n#a=1.5 Uncertain, g/n#a=2.5")
}

func TestNewBirthReplacesAliasesAndRetiresWhatItLacks(t *testing.T) {
	r := bornRig(t, defaults())
	r.send("g/DBIRTH/n/d", `seq:2 metrics{name:"y" alias:2 datatype:Int32 int_value:1}`)
	r.send("g/DDATA/n/d", "seq:3 metrics{alias:2 int_value:2}")
	r.expect("g/n/d#y=1, g/n/d#x Stale", "g/n/d#y=2")
}

func TestBirthIsCurrentAndHasDeviceTimes(t *testing.T) {
	const a, b = `metrics{name:"a" timestamp:1000 double_value:1}`, `metrics{name:"b" double_value:1}`
	for _, c := range []struct{ topic, payload string }{
		{nbirth, a}, {nbirth, a + b}, {nbirth, a + b + "timestamp:2000"}, {ndata, a + b + "timestamp:2000"},
	} {
		r := newRig(t, defaults())
		r.send(nbirth, a+b)
		r.send(c.topic, c.payload)
		e := r.last()
		if e.Redelivered || e.Current != (c.topic == nbirth) || e.Readings[0].Time.UnixMilli() != 1000 {
			t.Errorf("%s %s gives %+v", c.topic, c.payload, e)
		}
		if strings.Contains(c.payload, "2000") && e.Readings[1].Time.UnixMilli() != 2000 {
			t.Errorf("a metric without a time has %v, want its payload's", e.Readings[1].Time)
		}
	}
}

func TestUnitAndDescription(t *testing.T) {
	r := newRig(t, defaults())
	r.send(nbirth, `metrics{name:"a" double_value:1 metadata{description:"Oven"} properties{keys:["engHigh","engUnit","x"]
			values{double_value:9} values{type:String string_value:" °C"} values{propertyset_value{keys:"engUnit" values{string_value:"K"}}}}}
		metrics{name:"b" double_value:1 properties{keys:"Documentation" values{string_value:"Fan"}}} metrics{name:"c" double_value:1}`)
	born := r.last().Readings
	r.send(ndata, `metrics{name:"a" double_value:2} metrics{name:"a" properties{keys:"engUnit" values{string_value:"°F"}}} metrics{name:"a" double_value:3}`)
	r.expect("g/n#a=1, g/n#b=1, g/n#c=1", "g/n#a=2, g/n#a=3")
	later := r.last().Readings
	if a := born[0].Meta; a.Unit != "°C" || a.Label != "Oven" || later[0].Meta != a || born[1].Meta.Label != "Fan" || born[2].Meta != nil {
		t.Errorf("the birth gives %+v, %+v and %+v", a, born[1].Meta, born[2].Meta)
	}
	if a := later[1].Meta; a.Unit != "°F" || a.Label != "Oven" {
		t.Errorf("after a change of unit: %+v", a)
	}
}

func TestQuality(t *testing.T) {
	r := bornRig(t, defaults())
	for code, want := range map[string]string{"192": "", "216": "", "64": " Uncertain", "0": " Bad", "24": " Bad", "500": " Stale", "2147484160": " Bad"} {
		property := `properties{keys:"Quality" values{type:Int32 int_value:` + code + `}}`
		r.send(ndata, "metrics{alias:1 int_value:1 "+property+"} metrics{alias:1 "+property+"} metrics{alias:1 int_value:2}")
		r.expect("g/n#a=1" + want + ", g/n#a" + want + ", g/n#a=2")
		if status := tag.Uint(uint64(r.last().Readings[0].Status)); status.String() != code {
			t.Errorf("the status is %v, want %s", status, code)
		}
	}
}

func TestNullAndHistoricalMetrics(t *testing.T) {
	r := bornRig(t, defaults())
	r.send(ndata, `metrics{alias:1 is_null:true int_value:9} metrics{alias:1}
		metrics{alias:1 is_historical:true timestamp:1 int_value:1} metrics{alias:1 is_historical:true timestamp:2 int_value:2}`)
	r.expect("g/n#a, g/n#a Bad, g/n#a=1 historical, g/n#a=2 historical")
}

func TestTransientMetricsAreKeptOnlyOnRequest(t *testing.T) {
	for want, config := range map[string]Config{
		"g/n#c=3":                   {},
		"g/n#b=2, g/n#c=3":          {Addresses: []string{"g/n#b"}},
		"g/n#a=1, g/n#b=2, g/n#c=3": {KeepTransient: true},
	} {
		r := newRig(t, config)
		r.send(nbirth, `metrics{name:"a" is_transient:true double_value:1} metrics{name:"b" is_transient:true double_value:2} metrics{name:"c" double_value:3}`)
		r.expect(want)
		r.expectCount("transient_metrics", 3-len(r.last().Readings))
	}
}

func TestOneBadMetricDoesNotStopTheOthers(t *testing.T) {
	r := newRig(t, defaults())
	r.send(nbirth, `metrics{alias:9 double_value:1} metrics{name:"a" datatype:Int8 int_value:1} metrics{name:"b" double_value:1}`)
	r.expect("g/n#a=1, g/n#b=1", `reject: metric "": the name is missing`)
	r.send(ndata, `metrics{name:"a" string_value:"x"} metrics{name:"b" double_value:2}`)
	r.expect("g/n#a Bad, g/n#b=2", "reject: g/n#a: Int8 cannot be sent as string_value")
}

func TestArrayElementsAreMembersThatComeAndGo(t *testing.T) {
	r := newRig(t, defaults())
	r.send(nbirth, `metrics{name:"a" alias:1 datatype:Int16Array bytes_value:"\xD0\x8A\x30\x75"} metrics{name:"b" datatype:Int8Array is_null:true}`)
	r.send(ndata, `metrics{alias:1 is_historical:true bytes_value:"\x07\x00"}`)
	r.send(ndata, `metrics{alias:1 is_null:true}`)
	r.send(ndata, `metrics{alias:1 bytes_value:"\x01\x00"}`)
	r.send(ndata, `metrics{alias:1 bytes_value:"\x01"}`)
	r.send(nbirth, `metrics{name:"a" double_value:1}`)
	r.expect("g/n#a[0]=-30000, g/n#a[1]=30000", "g/n#a[0]=7 historical", "g/n#a[0], g/n#a[1]", "g/n#a[1] Stale, g/n#a[0]=1",
		"g/n#a[0] Bad", "reject: g/n#a: the Int16Array has 1 bytes, which is no multiple of 2", "g/n#a=1, g/n#a[0] Stale")
}

func TestDataSetCellsAreMembers(t *testing.T) {
	r := newRig(t, defaults())
	const set = `metrics{name:"s" datatype:DataSetType dataset_value{columns:"c" types:Int8 rows{elements{int_value:1}} `
	r.send(nbirth, set+"rows{elements{int_value:2}}}}")
	r.send(ndata, set+"}}")
	r.expect("g/n#s[0.c]=1, g/n#s[1.c]=2", "g/n#s[1.c] Stale, g/n#s[0.c]=1")
}

const definitions = `
	metrics{name:"Motor" datatype:TemplateType template_value{is_definition:true
		parameters{name:"Poles" type:Int8 int_value:4} parameters{name:"Make" type:String string_value:"?"} parameters{name:"Unset" type:Int8}
		metrics{name:"rpm" datatype:Int16 properties{keys:"engUnit" values{string_value:"rpm"}}}
		metrics{name:"Fan" datatype:TemplateType template_value{template_ref:"Fan"}}}}
	metrics{name:"Fan" datatype:TemplateType template_value{is_definition:true metrics{name:"on.off" datatype:Int8}}}`

const motor = `metrics{name:"M1" alias:5 datatype:TemplateType template_value{template_ref:"Motor" parameters{name:"Make" string_value:"A"}
	metrics{name:"rpm" int_value:65535} metrics{name:"Fan" template_value{metrics{name:"on.off" int_value:1}}}}}`

func TestTemplateInstancesAreFlattenedAndDefinitionsAreNotData(t *testing.T) {
	r := newRig(t, defaults())
	r.send(nbirth, definitions)
	r.send("g/DBIRTH/n/d", motor)
	r.expect(`g/n/d#M1[rpm]=-1, g/n/d#M1[Fan.on\.off]=1, g/n/d#M1[param:Make]=A, g/n/d#M1[param:Poles]=4`)

	r.send("g/DDATA/n/d", `metrics{alias:5 timestamp:7 properties{keys:"Quality" values{int_value:0}} template_value{metrics{name:"rpm" int_value:9}}}`)
	r.expect("g/n/d#M1[rpm]=9 Bad")
	if rpm := r.last().Readings[0]; rpm.Meta.Unit != "rpm" || rpm.Time.UnixMilli() != 7 {
		t.Errorf("rpm is %+v, with %+v", rpm, rpm.Meta)
	}
	r.send("g/DDATA/n/d", `metrics{alias:5 template_value{metrics{name:"Fan" is_null:true} metrics{name:"new" double_value:1}}}`)
	r.expect(`g/n/d#M1[Fan.on\.off]`, "ask g/NCMD/n at 0s")
}

func TestMetricsBeyondTheLimitAreRejectedUntilADeathMakesRoom(t *testing.T) {
	config := defaults()
	config.MaxMetrics = 4
	r := bornRig(t, config)
	const two = `metrics{name:"p" double_value:1} metrics{name:"q" double_value:2}`
	r.send("g/NBIRTH/n2", two)
	r.expect("g/n2#p=1", `reject: metric "q": the source has more than 4 metrics`)
	r.send("g/NDEATH/n", "")
	r.send("g/NBIRTH/n2", two)
	r.expect("stale g/n#a g/n/d#x", "g/n2#p=1, g/n2#q=2")
	r.send("g/NDATA/n2", `metrics{name:"p" datatype:Int8Array bytes_value:"abc"}`)
	r.expect("g/n2#p Bad", "reject: g/n2#p: the source has more than 4 metrics")
}

func TestSmallPayloadCannotExpandWithoutBound(t *testing.T) {
	r := newRig(t, defaults())
	r.send(nbirth, `metrics{name:"a" alias:1 datatype:BooleanArray bytes_value:`+prototest.Quote(append([]byte{0, 0, 1, 0}, make([]byte, 8192)...))+"}")
	r.send(ndata, strings.Repeat("metrics{alias:1 is_null:true}", 1000))
	if n := len(r.last().Readings); n > maxReadings || r.log[2] != "reject: the payload has more than 500000 values" {
		t.Errorf("got %d readings, and %.100s", n, r.log[2])
	}
}
