package tests

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"millrace/internal/engine"
	"millrace/internal/store"
	"millrace/internal/store/layout"
	"millrace/vfs/memfs"
)

// faultEach calls try with a fresh disk for n = 1, 2, and so on, until a run has no nth operation of those chosen.
// At that operation, fault is called and gives its result.
func (f crashFlow) faultEach(t *testing.T, chosen func(memfs.Op) bool, fault func(*memfs.FS) error, try func(*memfs.FS) error) {
	for n := int64(1); ; n++ {
		var seen atomic.Int64
		var hit memfs.Op
		disk := f.newDisk()
		disk.SetHook(func(op memfs.Op) error {
			if !chosen(op) || seen.Add(1) != n {
				return nil
			}
			hit = op
			return fault(disk)
		})
		if err := try(disk); err != nil {
			t.Fatalf("a fault at operation %d (%s %s): %v", n, hit.Kind, hit.Path, err)
		}
		if seen.Load() < n {
			if n < 20 {
				t.Errorf("only %d faults were tried", n)
			}
			return
		}
	}
}

// restartAfterFault goes on both without a reboot and after a power cut.
func (f crashFlow) restartAfterFault(disk *memfs.FS) error {
	_, _ = f.run(disk, f.inTurn()...) // it may fail in any way that loses nothing
	disk.SetCapacity(1 << 40)
	return errors.Join(f.finish(disk.Kill(), disk), f.finish(disk.PowerCut(memfs.Nothing), disk))
}

func takesRoom(op memfs.Op) bool { return op.Kind == memfs.Write || op.Kind == memfs.Create }

func TestCrashFailedFlush(t *testing.T) {
	forCrashFlows(t, func(t *testing.T, f crashFlow) {
		f.faultEach(t, memfs.Op.IsFlush, func(*memfs.FS) error { return syscall.EIO }, f.restartAfterFault)
	})
}

func TestCrashFullDisk(t *testing.T) {
	forCrashFlows(t, func(t *testing.T, f crashFlow) {
		f.faultEach(t, takesRoom, func(*memfs.FS) error { return syscall.ENOSPC }, f.restartAfterFault)
		f.faultEach(t, takesRoom, func(disk *memfs.FS) error { disk.SetCapacity(1); return nil }, f.restartAfterFault)
	})
}

// A server needs no restart: the disk is full for a minute, and then the flow finishes by itself.
func TestCrashFullDiskIsWaitedOut(t *testing.T) {
	forCrashFlows(t, func(t *testing.T, f crashFlow) {
		f.faultEach(t, takesRoom, func(disk *memfs.FS) error { disk.SetCapacity(1); return nil }, func(disk *memfs.FS) error {
			cfg := crashConfig(disk)
			cfg.UntilIdle, cfg.Store.Manual = false, false
			e, err := engine.Open(cfg)
			if errors.Is(err, syscall.ENOSPC) {
				disk.SetCapacity(1 << 40)
				e, err = engine.Open(cfg)
			}
			if err != nil {
				return err
			}
			err = e.Apply(context.Background(), f.plan())
			for range 2 { // the second time, for a disk that fills up in housekeeping
				time.Sleep(time.Minute)
				disk.SetCapacity(1 << 40)
			}
			disk.SetHook(nil)
			time.Sleep(3 * time.Minute)
			if err := errors.Join(err, e.Close(context.Background())); err != nil {
				return err
			}
			return f.ended(disk, disk)
		})
	})
}

// A flipped bit is never delivered. It costs nothing, or it is reported and repair accounts for what it cost.
func TestCrashFlippedBit(t *testing.T) {
	forCrashFlows(t, func(t *testing.T, f crashFlow) {
		rng, outcomes := rand.New(rand.NewPCG(1, 1)), map[string]int{}
		for _, crashed := range f.crashedWithQueues(t) {
			files := filesIn(crashed, crashData)
			for _, name := range slices.Sorted(maps.Keys(files)) {
				for i, size := 0, len(strings.TrimRight(files[name], "\x00")); i < 12 && size > 0; i++ {
					disk, bit := crashed.Kill(), rng.Int64N(8*int64(size))
					must(t, disk.FlipBit(name, bit))
					outcome, err := f.afterFlip(disk, path.Ext(name) == ".blob")
					if outcomes[outcome]++; err != nil {
						t.Fatalf("bit %d of %s: %v", bit, name, err)
					}
				}
			}
		}
		if t.Log(outcomes); len(outcomes) < 3 {
			t.Error("not every outcome was reached")
		}
	})
}

// crashedWithQueues returns two disks with all the data in queues: one that a kill left, and one after a clean stop.
func (f crashFlow) crashedWithQueues(t *testing.T) []*memfs.FS {
	var killed *memfs.FS
	var once sync.Once
	disk := f.newDisk()
	disk.SetHook(func(op memfs.Op) error {
		if strings.Contains(op.Path, "checkpoint") {
			once.Do(func() { killed = disk.Kill() })
		}
		return nil
	})
	_, err := f.run(disk, f.inTurn()[:2]...)
	must(t, err)
	return []*memfs.FS{killed, disk}
}

func (f crashFlow) afterFlip(disk *memfs.FS, inContent bool) (outcome string, err error) {
	complaints, err := f.run(disk, "")
	if layout.IsDamage(err) {
		if report, err := store.Repair(crashConfig(disk).Store); err != nil || !report.Lossless() || len(report.Damage) == 0 {
			return "", fmt.Errorf("repair gives %+v, %w", report, err)
		}
		return "refused, then mended", f.finish(disk, disk)
	}
	if err := errors.Join(err, f.onlyWholeFiles(disk)); err != nil {
		return "", err
	}
	missing := len(f.outputs) - len(filesIn(disk, "/out"))
	if missing == 0 {
		return "harmless", f.ended(disk, disk)
	}
	if !inContent || !strings.Contains(strings.Join(complaints, " "), "fails its checksum") {
		return "", fmt.Errorf("%d outputs are missing, and it logged %q", missing, complaints)
	}
	// Many flows drop what takes failure, so a damaged FlowFile must stay where it was.
	failed := func(s store.Salvaged) bool { return strings.HasSuffix(s.Queue, "/failure") }
	report, err := store.Repair(crashConfig(disk).Store)
	if err != nil || len(report.Salvaged) != missing || report.Queued > 0 || slices.ContainsFunc(report.Salvaged, failed) {
		return "", fmt.Errorf("%d outputs are missing, and repair gives %+v, %w", missing, report, err)
	}
	return "reported and held back", nil
}
