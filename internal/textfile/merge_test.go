package textfile

import "testing"

func TestMergeKeepsAddedKeysUnderTheirParents(t *testing.T) {
	const base, deep, shallow = "sinks:\n  a:\n    type: nats\n", "    batch: 5\n", "\nstore:\n  dir: x\n"
	for _, edits := range [][2]string{{deep, shallow}, {shallow, deep}} {
		if got, ok := Merge(base, base+edits[0], base+edits[1]); !ok || got != base+deep+shallow {
			t.Errorf("got %q, %v", got, ok)
		}
	}
	if got, ok := Merge("a: 1\n", "a: 2\n", "a: 3\n"); ok {
		t.Errorf("two changes of a line gave %q", got)
	}
}
