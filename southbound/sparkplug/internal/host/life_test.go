package host

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/southbound/sparkplug/internal/prototest"
)

const (
	death1      = `timestamp:5 metrics{name:"bdSeq" datatype:UInt64 long_value:1}`
	notProtobuf = "\x12\x05"
	unreadable  = "reject: field 2: unexpected EOF"
)

func TestNodeDeathMakesItAndItsDevicesStaleUntilTheNextBirth(t *testing.T) {
	r := bornRig(t, defaults())
	r.send("g/NBIRTH/n2", `metrics{name:"a" datatype:Int32 int_value:7}`)
	r.wait(time.Second)
	r.data(2)
	r.wait(9 * time.Second)
	r.send("g/NDEATH/n", death1)
	r.send("g/NDEATH/n", death1)
	r.expect("g/n2#a=7", "g/n#a=2", "stale g/n#a g/n/d#x")
	if !r.staleAt.Equal(r.now) {
		t.Errorf("Stale at %v, want the host's time", r.staleAt)
	}
	r.wait(50 * time.Second)
	r.expectWarnings("g/n")
	r.births(2)
	r.wait(time.Minute)
	r.expect("gap g/n 1s-1m0s: the edge node is offline", "g/n#a=0", "g/n/d#x=0")
	r.expectWarnings()
}

func TestDeathOfAnEarlierSessionIsIgnored(t *testing.T) {
	r := bornRig(t, defaults())
	r.wait(time.Second)
	r.births(2)
	r.send("g/NDEATH/n", death1)
	r.data(2)
	r.expect("gap g/n 0s-1s: the edge node reconnected", "g/n#a=0", "g/n/d#x=0", "g/n#a=2")
	r.expectCount("old_deaths", 1)
}

func TestDeathWithoutASessionNumberIsBelievedUntilDataDisprovesIt(t *testing.T) {
	r := bornRig(t, defaults())
	r.send("g/NDEATH/n", "")
	r.data(2)
	r.expect("stale g/n#a g/n/d#x", "ask g/NCMD/n at 0s")
}

func TestDeviceDeathLeavesTheRestAlive(t *testing.T) {
	r := bornRig(t, defaults())
	r.send("g/DBIRTH/n/d2", `seq:2 metrics{name:"x" datatype:Int32 int_value:7}`)
	r.wait(time.Second)
	r.send("g/DDEATH/n/d", "seq:3 timestamp:5000")
	r.data(4)
	r.expect("g/n/d2#x=7", "stale g/n/d#x", "g/n#a=4")
	if r.staleAt.UnixMilli() != 5000 {
		t.Errorf("Stale at %v, want the payload's time", r.staleAt)
	}
	r.expectWarnings("g/n/d")
	r.wait(time.Second)
	r.send("g/DBIRTH/n/d", `seq:5 metrics{name:"x" datatype:Int32 int_value:1}`)
	r.expect("gap g/n/d 1s-2s: the device is offline", "g/n/d#x=1")
	r.expectWarnings()
}

func TestRebirthOfAHealthyNodeIsNeitherStaleNorAGap(t *testing.T) {
	r := bornRig(t, defaults())
	r.wait(time.Minute)
	r.births(1)
	r.wait(time.Minute)
	r.expect("g/n#a=0", "g/n/d#x=0")
}

func TestDeviceThatMissesItsNodesRebirthGoesStale(t *testing.T) {
	r := bornRig(t, defaults())
	for range 2 { // Further births of the node do not put it off.
		r.nodeBirth(1)
		r.wait(3 * time.Second)
	}
	r.expect("g/n#a=0", "g/n#a=0", "stale g/n/d#x")
	r.expectWarnings("g/n/d")
	r.host.Disconnect(r.now)
	r.expect("gap g/n/d 0s-6s: no birth has come")
}

func TestDeviceAliasesDoNotOutliveTheNodesBirth(t *testing.T) {
	r := bornRig(t, defaults())
	r.nodeBirth(1)
	r.send("g/DDATA/n/d", "seq:1 metrics{alias:2 int_value:5}")
	r.expect("g/n#a=0", "stale g/n/d#x", "ask g/NCMD/n at 0s")
}

func TestAliasOnlyDataBeforeABirthAsksOnceAndInventsNoNames(t *testing.T) {
	r := newRig(t, defaults())
	for seq := range 20 {
		r.data(40 + seq)
		r.wait(100 * time.Millisecond)
	}
	r.expect("ask g/NCMD/n at 0s")
	r.expectCount("messages_before_birth", 20)
	r.expectWarnings("g/n")
	r.nodeBirth(1)
	r.data(1)
	r.wait(time.Hour)
	r.expect("gap g/n 0s-2s: data came before a birth", "g/n#a=0", "g/n#a=1")
	r.expectCount("rebirth_requests", 1)
}

func TestNodeThatNeverAnswersIsAskedLessAndLessOften(t *testing.T) {
	r := newRig(t, defaults())
	for range 1000 {
		r.data(7)
		r.wait(time.Second)
	}
	var want []string
	for _, at := range strings.Fields("0s 5s 15s 35s 1m15s 2m35s 5m15s 10m15s 15m15s") {
		want = append(want, "ask g/NCMD/n at "+at)
	}
	r.expect(want...)

	r.nodeBirth(1)
	r.wait(time.Hour - 1000*time.Second)
	r.log = nil
	for range 2 {
		r.send("g/DDATA/n/unborn", "")
	}
	r.wait(time.Minute)
	r.expect("ask g/NCMD/n at 1h0m0s", "ask g/NCMD/n at 1h0m5s")
}

func TestNothingIsAskedWithRebirthOff(t *testing.T) {
	r := newRig(t, Config{Addresses: []string{"g/n#a"}})
	r.data(1)
	r.wait(time.Minute)
	r.expect()
	if !strings.Contains(r.warnings["g/n"], "rebirth: false") {
		t.Errorf("the warnings are %q", r.warnings)
	}
}

func TestReconnectionForgetsAliasesAndAsksKnownNodes(t *testing.T) {
	r := bornRig(t, defaults())
	r.host.Disconnect(r.now)
	r.now = r.now.Add(time.Minute)
	r.host.Connect(r.now, r)
	r.expect("ask g/NCMD/n at 1m0s")
	r.data(2)
	r.expect()
}

func TestTagTableNamesWhatIsAskedForAndMissed(t *testing.T) {
	config := defaults()
	config.Addresses = []string{"g/n#a", "g/n#typo", "g/n/d#x", "g/n/absent#x"}
	r := newRig(t, config)
	r.wait(5 * time.Second)
	r.expect("ask g/NCMD/n at 0s")
	r.expectWarnings("g/n")
	r.births(1)
	r.wait(5 * time.Second)
	r.expect("gap g/n 0s-5s: no birth has come", "g/n#a=0", "g/n/d#x=0")
	r.expectWarnings("g/n#typo", "g/n/absent")
}

func TestRetainedMessagesAreNotBelieved(t *testing.T) {
	r := newRig(t, defaults())
	birth := prototest.Encode(`seq:0 metrics{name:"old" alias:1 datatype:Int32 int_value:1}`)
	r.host.Receive(r.now, Message{Topic: "spBv1.0/g/NBIRTH/n", Payload: birth, Retained: true})
	r.data(1)
	r.expect("ask g/NCMD/n at 0s")
	r.expectCount("retained_messages", 1)
}

func TestUnreadablePayloads(t *testing.T) {
	for topic, want := range map[string][]string{
		"g/DDATA/n/d":  {"gap g/n/d 0s-0s: data could not be read", "ask g/NCMD/n at 0s", "g/n#a=2"},
		"g/DBIRTH/n/d": {"stale g/n/d#x", "ask g/NCMD/n at 0s", "g/n#a=2"},
		"g/DDEATH/n/d": {"stale g/n/d#x", "ask g/NCMD/n at 0s", "g/n#a=2"},
		"g/NBIRTH/n":   {"stale g/n#a g/n/d#x", "ask g/NCMD/n at 0s"},
		"g/NDEATH/n":   {"stale g/n#a g/n/d#x", "ask g/NCMD/n at 0s"},
	} {
		t.Run(topic, func(t *testing.T) {
			r := bornRig(t, defaults())
			r.sendBytes(topic, []byte(notProtobuf))
			r.data(2)
			r.expect(append([]string{unreadable}, want...)...)
		})
	}
}

func TestTopics(t *testing.T) {
	r := newRig(t, defaults())
	for _, topic := range []string{"STATE/scada", "g/NCMD/n", "g/DCMD/n/d"} {
		r.sendBytes(topic, []byte(notProtobuf))
	}
	r.expect()
	for topic, want := range map[string]string{
		"g/NDATA":       "the topic is not spBv1.0/group/type/node or spBv1.0/group/type/node/device",
		"g/DDATA/n/d/e": "the topic is not spBv1.0/group/type/node or spBv1.0/group/type/node/device",
		"g/NDATA/":      "topic: an ID cannot be empty",
		"g/NDATA/n/d":   "topic: NDATA does not go with 5 levels",
		"g/DDATA/n":     "topic: DDATA does not go with 4 levels",
		"g/NEWS/n":      "topic: NEWS is not a Sparkplug message type",
	} {
		r.send(topic, "")
		r.expect("reject: " + want)
	}
}

func TestNodesBeyondTheLimitAreRejectedAndTheRestFlow(t *testing.T) {
	config := defaults()
	config.MaxUnits = 2
	r := bornRig(t, config)
	const reject = "reject: there are more than 2 nodes and devices; use `groups` to divide them between sources"
	r.send("g/NBIRTH/n2", "seq:0")
	r.data(2)
	r.send("g/DBIRTH/n/d2", "seq:3")
	r.data(4)
	r.expect(reject, "g/n#a=2", reject, "g/n#a=4")
	r.expectWarnings("limit")
}

func TestClockIsMeasuredPerNodeButNotFromAWill(t *testing.T) {
	r := bornRig(t, defaults())
	r.send("g/DDATA/n/d", "seq:2 timestamp:9000 metrics{alias:2 timestamp:1 int_value:1}")
	r.send("g/NDEATH/n", death1)
	if len(r.clocks) != 1 || r.clocks["g/n"].UnixMilli() != 9000 {
		t.Errorf("the clocks are %v", r.clocks)
	}
}

func TestSequenceWraps(t *testing.T) {
	r := bornRig(t, defaults())
	for i := 2; i < 600; i++ {
		r.data(i % 256)
		r.expect(fmt.Sprint("g/n#a=", i%256))
	}
}

func TestLateMessagesArePutInOrderAndCopiesDropped(t *testing.T) {
	r := bornRig(t, defaults())
	r.data(4, 3, 4)
	r.wait(1900 * time.Millisecond)
	r.expect()
	r.data(2, 2, 5)
	r.wait(time.Minute)
	r.expect("g/n#a=2", "g/n#a=3", "g/n#a=4", "g/n#a=5")
	r.expectCount("duplicate_messages", 2)
}

func TestLostMessageIsAGapAndPutsAliasesInDoubt(t *testing.T) {
	r := bornRig(t, defaults())
	r.wait(time.Second)
	r.data(3)
	r.send("g/DDATA/n/d", `seq:4 metrics{alias:2 int_value:1} metrics{name:"x" int_value:2}`)
	r.wait(2 * time.Second)
	r.expect("gap g/n 0s-3s: messages were lost: number 3 came instead of 2",
		"g/n#a=3 Uncertain", "g/n/d#x=1 Uncertain, g/n/d#x=2", "ask g/NCMD/n at 3s")
	r.expectWarnings("g/n")
	r.births(1)
	r.data(2)
	r.expect("g/n#a=0", "g/n/d#x=0", "g/n#a=2")
	r.expectWarnings()
}

func TestBreakIsDeclaredAtOnceWhereWaitingCannotHelp(t *testing.T) {
	impatient := defaults()
	impatient.ReorderTimeout = 0
	for seq, config := range map[int]Config{3: impatient, 200: defaults(), 1: defaults()} {
		r := bornRig(t, config)
		r.data(seq)
		r.expect(fmt.Sprintf("gap g/n 0s-0s: messages were lost: number %d came instead of 2", seq),
			fmt.Sprintf("g/n#a=%d Uncertain", seq), "ask g/NCMD/n at 0s")
	}
}

func TestHeldMessagesAreNotLostToADeathOrADisconnection(t *testing.T) {
	const gap = "gap g/n 0s-0s: messages were lost: number 3 came instead of 2"
	r := bornRig(t, defaults())
	r.data(3)
	r.send("g/NDEATH/n", death1)
	r.expect(gap, "g/n#a=3 Uncertain", "stale g/n#a g/n/d#x")

	r = bornRig(t, defaults())
	r.data(3)
	r.host.Disconnect(r.now)
	r.expect(gap, "g/n#a=3 Uncertain")
}
