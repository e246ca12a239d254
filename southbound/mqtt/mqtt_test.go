package mqtt

import (
	"slices"
	"strings"
	"testing"

	"github.com/taglift/taglift/broker/mqtt"
	"github.com/taglift/taglift/internal/sourcetest"
	"github.com/taglift/taglift/southbound"
)

func TestEveryWrongOptionIsReported(t *testing.T) {
	_, err := sourcetest.New(t, Connector(), sourcetest.Config{Options: `url: mqtt://ann:secret@127.0.0.1
topics: ["a/#/b", "x/+/t", "x/y/#", "$share/g"]
qos: 2
max_payload: 1GiB
protocol: 4
keep_alive: 500ms
time: ts
topic: a`})
	wantText(t, err, ":1: url: must not hold a login", ":2: topics.0: \"a/#/b\": # must come last", `"x/y/#" overlaps "x/+/t"`, "$share/GROUP/FILTER",
		":3: qos", ":4: max_payload", ":5: protocol", ":6: keep_alive", ":7: time", `:8: unknown key "topic"`)
	if strings.Contains(err.Error(), "secret") {
		t.Error("the password is shown")
	}
	_, err = sourcetest.New(t, Connector(), sourcetest.Config{})
	wantText(t, err, "url: is required", "topics: is required")
}

func TestAddressesAreChecked(t *testing.T) {
	_, err := sourcetest.New(t, Connector(), sourcetest.Config{
		Options: "url: mqtt://127.0.0.1\ntopics: \"$share/g/plant/#\"\ntime: /ts",
		Tags: []southbound.Tag{{Address: "plant/a"}, {Address: "plant/a#/x#y"}, {Address: "other/a"}, {Address: "plant/+#/x"},
			{Address: "plant/a#x"}, {Address: "plant/a#/ts"}, {Address: "plant/#"}, {Address: "plant/a#/v", Member: "2"}},
	})
	wantText(t, err, `tags.csv:4: address "other/a": none of the source's topics`, "tags.csv:5", "tags.csv:6", "tags.csv:7", "tags.csv:8", "plant/a#/v/2")
	if n := strings.Count(err.Error(), "tags.csv"); n != 6 {
		t.Errorf("%d errors: %v", n, err)
	}
}

// Every pair of short filters is judged by trying every short topic.
func TestCoversAndOverlap(t *testing.T) {
	words := func(depth int, levels ...string) []string {
		all := slices.Clone(levels)
		for i := 0; strings.Count(all[i], "/") < depth-1; i++ {
			for _, level := range levels {
				all = append(all, all[i]+"/"+level)
			}
		}
		return all
	}
	topics := words(4, "a", "$b", "c")
	filters := slices.DeleteFunc(words(3, "a", "$b", "+", "#"), func(f string) bool { return mqtt.CheckFilter(f) != nil })
	for _, x := range filters {
		for _, y := range filters {
			both := slices.ContainsFunc(topics, func(topic string) bool { return mqtt.Match(x, topic) && mqtt.Match(y, topic) })
			onlyY := slices.ContainsFunc(topics, func(topic string) bool { return !mqtt.Match(x, topic) && mqtt.Match(y, topic) })
			if overlap(x, y) != both || (covers(x, y) && (onlyY || covers(y, x))) {
				t.Errorf("%s and %s: overlap %v, covers %v", x, y, overlap(x, y), covers(x, y))
			}
		}
	}
}

func TestACoveredFilterDeliversNothingTwice(t *testing.T) {
	t.Parallel()
	eachPeer(t, func(t *testing.T, p *peer) {
		run := p.start(sourcetest.Config{Options: `topics: [plant/n, "plant/#", plant/+, "plant/#"]`})
		count(t, client(t, p.URL()), 3, 0)
		wantCount(t, run, 3)
	})
}
