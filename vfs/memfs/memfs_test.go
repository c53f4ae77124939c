package memfs_test

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"millrace/vfs"
	"millrace/vfs/memfs"
)

// Package vfs's tests hold memfs to the real file system's behaviour. These are about crashes and faults.

const missing = "(missing)"

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// unflushed writes text over the start of a file, and flushes nothing.
func unflushed(t *testing.T, m *memfs.FS, name, text string) vfs.File {
	t.Helper()
	f, err := m.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o644)
	must(t, err)
	_, err = f.Write([]byte(text))
	must(t, err)
	return f
}

func read(m *memfs.FS, name string) string {
	data, err := vfs.ReadFile(m, name)
	if err != nil {
		return missing
	}
	return string(data)
}

func want(t *testing.T, m *memfs.FS, name, text string) {
	t.Helper()
	if got := read(m, name); got != text {
		t.Errorf("%s is %q, want %q", name, got, text)
	}
}

func TestBytesAndNamesAreFlushedApart(t *testing.T) {
	m := memfs.New(time.Now)
	f := unflushed(t, m, "/a", "A")
	want(t, m.PowerCut(memfs.Nothing), "/a", missing)
	want(t, m.PowerCut(memfs.Names), "/a", "")
	must(t, f.Sync())
	want(t, m.PowerCut(memfs.Nothing), "/a", missing)
	must(t, m.SyncDir("/"))
	want(t, m.PowerCut(memfs.Nothing), "/a", "A")
	must(t, m.Remove("/a"))
	want(t, m.PowerCut(memfs.Nothing), "/a", "A")
	must(t, m.SyncDir("/"))
	want(t, m.PowerCut(memfs.Nothing), "/a", missing)
}

func TestAFlushedFileIsLostWithItsUnflushedFolder(t *testing.T) {
	m := memfs.New(time.Now)
	must(t, m.Mkdir("/d", 0o755), vfs.WriteFile(m, "/d/a", []byte("A"), 0o644))
	want(t, m.PowerCut(memfs.Nothing), "/d/a", missing)
	must(t, m.SyncDir("/"))
	want(t, m.PowerCut(memfs.Nothing), "/d/a", "A")
}

func TestARenameSurvivesWholeOrNotAtAll(t *testing.T) {
	m := memfs.New(time.Now)
	must(t, vfs.MkdirAll(m, "/d", 0o755), vfs.WriteFile(m, "/a", []byte("A"), 0o644), m.Rename("/a", "/d/b"))
	outcomes := map[string]bool{}
	for seed := range uint64(20) {
		after := m.PowerCut(memfs.Random(seed))
		outcomes[read(after, "/a")+read(after, "/d/b")] = true
	}
	if len(outcomes) != 2 || !outcomes["A"+missing] || !outcomes[missing+"A"] {
		t.Errorf("the outcomes are %v", outcomes)
	}
}

func TestAnOlderChangeNeverUndoesAFlushedOne(t *testing.T) {
	m := memfs.New(time.Now)
	must(t, vfs.MkdirAll(m, "/d", 0o755), vfs.MkdirAll(m, "/e", 0o755))
	must(t, unflushed(t, m, "/d/a", "A").Sync(), m.Rename("/d/a", "/e/a"), m.SyncDir("/e"))
	after := m.PowerCut(memfs.Names)
	want(t, after, "/d/a", missing)
	want(t, after, "/e/a", "A")
}

func TestUnflushedWritesTearBySector(t *testing.T) {
	const sector = 512
	m := memfs.New(time.Now)
	must(t, vfs.WriteFile(m, "/a", []byte(strings.Repeat("o", 16*sector)), 0o644))
	unflushed(t, m, "/a", strings.Repeat("n", 16*sector))
	got := read(m.PowerCut(memfs.Random(1)), "/a")
	if !strings.Contains(got, "o") || !strings.Contains(got, "n") || got != read(m.PowerCut(memfs.Random(1)), "/a") {
		t.Error("a seed must give one mixture of old and new")
	}
	for part := range slices.Chunk([]byte(got), sector) {
		if strings.Trim(string(part), string(part[:1])) != "" {
			t.Error("a sector is torn")
		}
	}
}

func TestKillKeepsWritesUnflushedAndDropsLocks(t *testing.T) {
	m := memfs.New(time.Now)
	_, err := m.Lock("/lock")
	must(t, err)
	unflushed(t, m, "/a", "A")
	after := m.Kill()
	unflushed(t, m, "/a", "B")
	want(t, after, "/a", "A")
	want(t, after.PowerCut(memfs.Nothing), "/a", missing)
	_, err = after.Lock("/lock")
	must(t, err)
}

func TestHookSeesSkipsAndFails(t *testing.T) {
	m := memfs.New(time.Now)
	var seen []memfs.Kind
	m.SetHook(func(op memfs.Op) error {
		switch seen = append(seen, op.Kind); op.Kind {
		case memfs.Sync:
			return memfs.ErrSkip
		case memfs.Remove:
			return syscall.EIO
		}
		return nil
	})
	must(t, vfs.WriteFile(m, "/a", []byte("A"), 0o644))
	want(t, m.PowerCut(memfs.Nothing), "/a", "")
	if err := m.Remove("/a"); !errors.Is(err, syscall.EIO) {
		t.Errorf("the removal gave %v", err)
	}
	want(t, m, "/a", "A")
	if !slices.Equal(seen, []memfs.Kind{memfs.Create, memfs.Write, memfs.Sync, memfs.Rename, memfs.SyncDir, memfs.Remove}) {
		t.Errorf("the hook saw %v", seen)
	}
}

func TestFullDiskTakesWhatFits(t *testing.T) {
	m := memfs.New(time.Now)
	m.SetCapacity(5)
	f := unflushed(t, m, "/a", "abc")
	if n, err := f.Write([]byte("defg")); n != 2 || !vfs.IsNoSpace(err) {
		t.Errorf("wrote %d, %v", n, err)
	}
	want(t, m, "/a", "abcde")
	must(t, m.Remove("/a"))
	if space, _ := m.Space("/"); space != (vfs.Space{Total: 5, Free: 5}) {
		t.Errorf("space is %+v", space)
	}
}

func TestFlippedBitOutlivesAPowerCut(t *testing.T) {
	m := memfs.New(time.Now)
	must(t, vfs.WriteFile(m, "/a", []byte("aa"), 0o644), m.FlipBit("/a", 9))
	want(t, m.PowerCut(memfs.Nothing), "/a", "ac")
	if m.FlipBit("/a", 16) == nil {
		t.Error("a bit past the end was flipped")
	}
}

func TestOwnerBitsAreEnforced(t *testing.T) {
	m := memfs.New(time.Now)
	must(t, m.Mkdir("/d", 0o755), vfs.WriteFile(m, "/d/a", nil, 0o200), m.Chmod("/d", 0o100))
	_, openErr := vfs.Open(m, "/d/a")
	_, listErr := m.ReadDir("/d")
	for _, err := range []error{openErr, listErr, m.Writable("/d"), m.Remove("/d/a"), m.Mkdir("/d/e", 0o755)} {
		if !errors.Is(err, fs.ErrPermission) {
			t.Errorf("got %v", err)
		}
	}
}

func TestFailedFlushForgetsUntilWrittenAgain(t *testing.T) {
	m := memfs.New(time.Now)
	must(t, vfs.WriteFile(m, "/a", []byte("old"), 0o644))
	f := unflushed(t, m, "/a", "new")
	var site string
	m.SetHook(func(memfs.Op) error { site = memfs.FlushSite(); return syscall.EIO })
	if f.Sync() == nil || !strings.HasPrefix(site, "memfs_test.TestFailedFlushForgetsUntilWrittenAgain:") {
		t.Errorf("the flush came from %q", site)
	}
	m.SetHook(nil)
	must(t, f.Sync())
	want(t, m, "/a", "new")
	want(t, m.PowerCut(memfs.Nothing), "/a", "old")
	must(t, unflushed(t, m, "/a", "new").Sync())
	want(t, m.PowerCut(memfs.Nothing), "/a", "new")
}
