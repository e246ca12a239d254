package sparkplug_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/sourcetest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/sparkplug"
	"github.com/taglift/taglift/tag"
)

// startNode starts testdata/node.js, and returns a way to give it commands.
func startNode(t *testing.T, args ...string) (p *testenv.Process, command func(string)) {
	t.Helper()
	cmd := testenv.Node(t, "testdata/node.js", args...)
	stdin, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	p = testenv.Start(t, cmd)
	p.WaitFor("born")
	return p, func(line string) {
		if _, err := fmt.Fprintln(stdin, line); err != nil {
			t.Fatal(err)
		}
	}
}

// follow returns a function that waits for a run's next readings, and checks
// them in any order. Each is written as metric[member]=value quality.
func follow(t *testing.T, run *sourcetest.Run) func(want ...string) {
	seen := 0
	return func(want ...string) {
		t.Helper()
		var got []string
		for _, r := range run.WaitReadings("", seen+len(want))[seen:][:len(want)] {
			_, text, _ := strings.Cut(r.Address, "#")
			if r.Member != "" {
				text += "[" + r.Member + "]"
			}
			if r.Value.Kind() != tag.KindNone {
				text += "=" + r.Value.String()
			}
			if r.Quality != tag.Good {
				text += " " + r.Quality.String()
			}
			if r.Historical {
				text += " historical"
			}
			got = append(got, text)
		}
		seen += len(want)
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Fatalf("got %q\nwant %q", got, want)
		}
	}
}

func TestTahuNodeThroughMosquitto(t *testing.T) {
	t.Parallel()
	ofNode := strings.Fields(`Int8=-1 Int16=-87 Int32=-12 Int64=-5000000000 UInt8=255 UInt16=65535 UInt32=4000000000
		UInt64=9007199254740992 Float=0.1 Double=0.001 Boolean=true String=Größe Text=text UUID=0-1
		DateTime=2026-01-01T00:00:00.12Z Bytes=YWJj File=YWJj Null Table[0.id]=a Table[0.t]=-1 Table[1.id]=b Table[1.t]=2`)
	ofDevice := strings.Fields("Count=0 Temp=181.5 M1[rpm]=-1450 M1[on]=true M1[param:Poles]=4")
	stale := func(readings []string) (marks []string) {
		for _, r := range readings {
			name, _, _ := strings.Cut(r, "=")
			marks = append(marks, name+" Stale")
		}
		return marks
	}
	testenv.EachMosquitto(t, func(t *testing.T, program string) {
		for _, protocol := range []string{"5", "3.1.1"} {
			t.Run(protocol, func(t *testing.T) {
				t.Parallel()
				mosquitto := testenv.StartMosquitto(t, program)
				node, command := startNode(t, mosquitto.URL())
				run := read(t, mosquitto.Addr, sourcetest.Config{
					Options: "protocol: " + protocol + "\nreorder_timeout: 100ms\nrebirth_every: 1s\nhost_id: gateway",
					Tags:    []southbound.Tag{{Address: "plant/js/oven#Temp"}},
				})
				expect := follow(t, run)

				expect(slices.Concat(ofNode, ofDevice)...)
				if meta := run.Readings("plant/js/oven#Temp")[0].Meta; meta.Unit != "°C" || meta.Label != "Oven temperature" {
					t.Errorf("Temp has %+v", meta)
				}
				command("data")
				expect("Temp=1", "Temp=2", "Temp=3", "Temp=4 Bad", "Temp=5 historical", "M1[rpm]=7")
				command("skip")
				expect("Temp=8 Uncertain")
				expect(slices.Concat(ofNode, ofDevice)...)
				command("ddeath")
				expect(stale(ofDevice)...)
				node.Kill()
				expect(stale(ofNode)...)
				startNode(t, mosquitto.URL())
				expect(slices.Concat(ofNode, ofDevice)...)

				var gaps []string
				for _, g := range run.Gaps() {
					if g.Reason != "no birth has come" { // That is a matter of the machine's load.
						gaps = append(gaps, g.Scope+": "+g.Reason)
					}
				}
				want := []string{
					"plant/js: messages were lost: number 8 came instead of 7",
					"plant/js: the edge node is offline", "plant/js/oven: the device is offline",
				}
				if !slices.Equal(gaps, want) {
					t.Errorf("the gaps are %q, want %q", gaps, want)
				}
				if _, ok := run.Supervisor.Status().ClockOffsets["plant/js"]; !ok || len(run.Rejects()) > 0 {
					t.Errorf("the status is %+v, and the dead letters %v", run.Supervisor.Status(), run.Rejects())
				}
			})
		}
	})
}

func TestSuite(t *testing.T) {
	mosquitto := testenv.StartMosquitto(t, "")
	startNode(t, mosquitto.URL(), "count")
	sourcetest.Suite(t, sparkplug.Connector(), sourcetest.Peer{
		Addr: mosquitto.Addr, Address: "plant/js/oven#Count",
		Config: func(addr string) sourcetest.Config {
			return sourcetest.Config{Options: "url: mqtt://" + addr + "\nkeep_alive: 2s\nhost_id: gateway"}
		},
		Restart: func(*testing.T) { mosquitto.Stop(); mosquitto.Start() },
	})
}
