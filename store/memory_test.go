package store

import (
	"testing"
	"testing/synctest"
)

func TestAStreamInMemoryIsBoundedAndWritesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := options(t.TempDir())
		s := start(t, o)
		s.KeepInMemory("trial")
		l := s.Log("trial")
		extend(t, l, 100, 100_000)
		synctest.Wait() // for the room that is made after the last commit
		if numbers := numbersIn(t, l); len(numbers) > memorySize/100_000 || numbers[len(numbers)-1] != 99 || numbers[0] != l.First() {
			t.Errorf("it keeps %v", numbers)
		}
		s.Release("trial")
		if end, _ := s.Log("trial").End(); end != 0 || filesLike(o.Dir, "*.seg") != nil {
			t.Errorf("%d messages and the files %v are left", end, filesLike(o.Dir, "*.seg"))
		}
	})
}

func TestALogsOwnPolicyOverridesTheStores(t *testing.T) {
	for _, storeDrops := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			o := options(t.TempDir())
			o.DropOldest = storeDrops
			s := start(t, o)
			kept, lossy := s.Log("kept"), s.Log("lossy")
			kept.Cursor("sink", true)
			lossy.Cursor("sink", true)
			kept.SetWhenFull(Block)
			lossy.SetWhenFull(DropOldest)
			extend(t, kept, 10, 10_000)
			extend(t, lossy, 200, 10_000)
			if numbers := numbersIn(t, lossy); lossy.First() == 0 || numbers[len(numbers)-1] != 199 || s.Status().Blocked != "" {
				t.Errorf("the lossy log has %v, with %+v", numbers, s.Status())
			}
			expectBooks(t, kept, books{delivered: fill(t, kept, false)})
		})
	}
}
