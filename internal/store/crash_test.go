package store

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"

	"millrace/internal/store/frame"
	"millrace/internal/store/layout"
	"millrace/vfs/memfs"
)

// life takes a store through everything that it does.
const life = `create create flush hop split flush create rewrite swapOut flush checkpoint create hop swapIn drop flush
	longSplit hop flush abort create split restart rewrite drop swapIn create flush split split drop checkpoint hop create flush`

// crashEverywhere crashes a store before each operation of its life, in every way, and returns the first broken promise.
// skip says which flushes to leave out. sites collects where flushes come from.
func crashEverywhere(t *testing.T, skip string, sites map[string]bool) (broken error) {
	sabotage := func(op memfs.Op) error {
		if !op.IsFlush() {
			return nil
		}
		site := memfs.FlushSite()
		if sites[site] = true; site == skip {
			return memfs.ErrSkip
		}
		return nil
	}
	m, ops := newModel(t, 1), uint64(0)
	m.fs.SetHook(func(op memfs.Op) error {
		if ops++; broken == nil {
			if err := survives(m.fs, m.pictures[m.promised:], ops, sabotage); err != nil {
				broken = fmt.Errorf("before %s %s: %w", op.Kind, op.Path, err)
			}
		}
		return sabotage(op)
	})
	m.open()
	m.do(life)
	m.must(m.store.flushMark())
	return errors.Join(broken, noticesDamageToLastFrame(m))
}

func survives(disk *memfs.FS, allowed []picture, seed uint64, sabotage func(memfs.Op) error) error {
	for name, survival := range map[string]memfs.Survival{"nothing": memfs.Nothing, "names": memfs.Names, "half": memfs.Random(seed)} {
		if _, _, err := recovers(disk.PowerCut(survival), allowed); err != nil {
			return fmt.Errorf("a power cut that %s survives: %w", name, err)
		}
	}
	killed := disk.Kill()
	killed.SetHook(sabotage)
	return restartHolds(killed, allowed)
}

// restartHolds starts from what an ended process left, which can be read but may not be durable.
// Once the next process has acted on it, a power cut must not take it back.
func restartHolds(disk *memfs.FS, allowed []picture) error {
	s, i, err := recovers(disk, allowed)
	if err != nil {
		return fmt.Errorf("a restart: %w", err)
	}
	want := maps.Clone(allowed[i])
	want["after/restart"] = "yes"
	if err := errors.Join(s.Upkeep(), s.Begin(nil).Put([]frame.Put{{Table: "after", Key: "restart", Value: "yes"}}), s.Flush()); err != nil {
		return err
	}
	disk.SetHook(nil)
	if err := disk.SyncDir(s.journalDir()); err != nil { // so that what was reclaimed stays gone
		return err
	}
	if _, _, err := recovers(disk.PowerCut(memfs.Nothing), []picture{want}); err != nil {
		return fmt.Errorf("a restart and then a power cut: %w", err)
	}
	return nil
}

func recovers(disk *memfs.FS, allowed []picture) (*Store, int, error) {
	s, err := Open(tinyOptions(disk))
	if err != nil {
		return nil, 0, err
	}
	i, err := which(s, allowed)
	return s, i, err
}

// noticesDamageToLastFrame needs the mark of an idle store to be durable: without it, damage looks like a torn tail.
func noticesDamageToLastFrame(m *model) error {
	disk := m.fs.PowerCut(memfs.Nothing)
	at, _ := m.store.journal.Current()
	path := layout.Path(m.store.journalDir(), at.Segment, ".log")
	if err := disk.FlipBit(path, 8*int64(strings.LastIndex(read(disk, path), "commits"))); err != nil {
		return err
	}
	if _, err := Open(tinyOptions(disk)); !layout.IsDamage(err) {
		return fmt.Errorf("damage to the last frame gives: %w", err)
	}
	return nil
}

func TestCrashAtEveryOperation(t *testing.T) {
	sites := map[string]bool{}
	if err := crashEverywhere(t, "", sites); err != nil {
		t.Fatal(err)
	}
	if len(sites) < 9 {
		t.Errorf("only these flushes were seen: %v", sites)
	}
	for _, site := range slices.Sorted(maps.Keys(sites)) {
		if strings.HasPrefix(site, "vfs.MkdirAll") {
			continue // the store flushes its folders' names again, since a killed process may have made them
		}
		t.Run("without the flush at "+site, func(t *testing.T) {
			t.Parallel()
			if err := crashEverywhere(t, site, map[string]bool{}); err == nil {
				t.Error("nothing broke, so either the flush or this test is not doing its job")
			}
		})
	}
}

// stopAt is a model's test that ends the model's run at its first error, and not the test.
type stopAt struct{}

func (stopAt) Fatal(args ...any) { panic(args[0].(error)) }

func attempt(m *model, script string) (err error) {
	defer func() {
		if value := recover(); value != nil {
			if err, _ = value.(error); !errors.Is(err, syscall.EIO) && !errors.Is(err, syscall.ENOSPC) {
				panic(value)
			}
		}
	}()
	m.open()
	m.do(script)
	return nil
}

// failEach runs the store's life once for each chosen operation, which fails, and hands over the model after the first error.
func failEach(t *testing.T, chosen func(memfs.Op) bool, cause error, check func(m *model, op memfs.Op, err error)) {
	for n := 0; ; n++ {
		m, seen := newModel(stopAt{}, 1), 0
		var failed memfs.Op
		m.fs.SetHook(func(op memfs.Op) error {
			if chosen(op) {
				if seen++; seen == n+1 {
					failed = op
					return cause
				}
			}
			return nil
		})
		err := attempt(m, life)
		if seen <= n {
			return
		}
		m.t = t
		check(m, failed, err)
		_, _, err = recovers(m.fs.PowerCut(memfs.Nothing), m.pictures[m.promised:])
		if err := errors.Join(err, restartHolds(m.fs.Kill(), m.pictures[m.promised:])); err != nil {
			t.Fatalf("after %v failed: %v", failed, err)
		}
	}
}

func TestFailedFlushStopsTheStore(t *testing.T) {
	stopped := 0
	failEach(t, memfs.Op.IsFlush, syscall.EIO, func(m *model, op memfs.Op, err error) {
		if m.store == nil || !strings.HasSuffix(op.Path, ".log") && !strings.HasSuffix(op.Path, ".blob") {
			return
		}
		stopped++
		_, commitErr := m.begin().Commit(nil, m.expect(), nil)
		if err == nil || commitErr == nil || m.store.Flush() == nil {
			t.Fatalf("the store goes on after %v failed", op)
		}
	})
	if stopped < 10 {
		t.Errorf("only %d flushes were failed", stopped)
	}
}

func TestFullDiskLosesNothing(t *testing.T) {
	isWrite := func(op memfs.Op) bool { return op.Kind == memfs.Write || op.Kind == memfs.Create }
	failEach(t, isWrite, syscall.ENOSPC, func(*model, memfs.Op, error) {})
}

func TestFullDiskIsWaitedOut(t *testing.T) {
	m := newModel(t, 1)
	m.open()
	m.do("create flush create hop hop")
	m.fs.SetCapacity(1)
	m.do("hop hop hop hop hop hop hop hop hop hop hop hop")
	if err := m.store.Flush(); !errors.Is(err, syscall.ENOSPC) || m.store.Err() != nil {
		t.Fatalf("Flush gives %v, and Err %v", err, m.store.Err())
	}
	m.fs.SetCapacity(1 << 30)
	m.flush()
	_, _, err := recovers(m.fs.PowerCut(memfs.Nothing), m.pictures[m.promised:])
	m.must(err)
}
