package tests

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"millrace/vfs/memfs"
)

// forCrashFlows runs a test on a clock that moves only when everything waits for it.
func forCrashFlows(t *testing.T, test func(t *testing.T, f crashFlow)) {
	for _, f := range []crashFlow{splittingFlow(), movingFlow()} {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) { test(t, f) })
		})
	}
}

// A saboteur notes where each flush comes from, and leaves out those from one place.
type saboteur struct {
	skip  string
	mu    sync.Mutex
	sites map[string]bool
}

func newSaboteur(skip string) *saboteur { return &saboteur{skip: skip, sites: map[string]bool{}} }

func (s *saboteur) hook(op memfs.Op) error {
	if !op.IsFlush() {
		return nil
	}
	site := memfs.FlushSite("localfile.(*Flushes)")
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sites[site] = true; site == s.skip {
		return memfs.ErrSkip
	}
	return nil
}

// crashEverywhere runs a flow, and then goes on from a crash of every kind before each operation that changed the disk.
// It returns the first broken promise.
func crashEverywhere(f crashFlow, steps []string, s *saboteur) error {
	type moment struct {
		op   memfs.Op
		disk *memfs.FS
	}
	var mu sync.Mutex
	var moments []moment
	disk := f.newDisk()
	disk.SetHook(func(op memfs.Op) error {
		mu.Lock()
		defer mu.Unlock()
		moments = append(moments, moment{op, disk.Kill()})
		return s.hook(op)
	})
	if complaints, err := f.run(disk, steps...); err != nil || len(complaints) > 0 {
		return fmt.Errorf("with no crash: %q, %w", complaints, err)
	}
	if err := f.ended(disk, disk); err != nil {
		return fmt.Errorf("with no crash: %w", err)
	}
	if len(moments) < 100 {
		panic(fmt.Sprint("the hook saw only ", len(moments), " operations"))
	}
	for i, m := range moments {
		for kind, after := range map[string]*memfs.FS{
			"a kill": m.disk.Kill(),
			"a power cut that loses all that was not flushed": m.disk.PowerCut(memfs.Nothing),
			"a power cut that keeps only the names":           m.disk.PowerCut(memfs.Names),
			"a power cut that keeps a random half":            m.disk.PowerCut(memfs.Random(uint64(i))),
		} {
			after.SetHook(s.hook)
			if err := f.finish(after, m.disk); err != nil {
				return fmt.Errorf("%s, before operation %d (%s %s): %w", kind, i, m.op.Kind, m.op.Path, err)
			}
		}
	}
	return nil
}

func TestCrashWithAllRunningAtOnce(t *testing.T) {
	forCrashFlows(t, func(t *testing.T, f crashFlow) { must(t, crashEverywhere(f, []string{""}, newSaboteur(""))) })
}

// A first sighting must not become a duplicate, nor a signal count twice or be used up for nothing, nor a bin lose a piece.
func TestCrashWhileCachingWaitingAndMerging(t *testing.T) {
	f := joiningFlow()
	for name, steps := range map[string][]string{"at once": {""}, "in turn": f.inTurn()} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) { must(t, crashEverywhere(f, steps, newSaboteur(""))) })
		})
	}
}

// The processors run in turn here, so that a flush that is left out breaks the same promise on every run.
func TestCrashAtEveryOperation(t *testing.T) {
	t.Parallel()
	flows, sites := []crashFlow{splittingFlow(), movingFlow()}, map[string]crashFlow{}
	synctest.Test(t, func(t *testing.T) {
		for _, f := range slices.Backward(flows) {
			s := newSaboteur("")
			must(t, crashEverywhere(f, f.inTurn(), s))
			for site := range s.sites {
				sites[site] = f
			}
		}
	})
	if len(sites) < 14 {
		t.Errorf("only these flushes were seen: %v", slices.Sorted(maps.Keys(sites)))
	}
	for site, f := range sites {
		if strings.HasPrefix(site, "store.recovery.") || strings.HasPrefix(site, "journal.cut:") {
			continue // these guard against a second crash, and package store's test of the same name shows that
		}
		t.Run("without the flush at "+site, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				if crashEverywhere(f, f.inTurn(), newSaboteur(site)) == nil {
					t.Error("nothing broke, so either the flush or this test is not doing its job")
				}
			})
		})
	}
}
