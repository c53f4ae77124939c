package vfs_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strconv"
	"syscall"
	"testing"
	"time"

	"millrace/vfs"
	"millrace/vfs/memfs"
)

func TestWriteFileIsOldOrWholeAfterAnyPowerCut(t *testing.T) {
	m := memfs.New(time.Now)
	write(t, m, "/a", "old")
	m.SetHook(func(op memfs.Op) error {
		for _, survives := range []memfs.Survival{memfs.Nothing, memfs.Names, memfs.Random(1)} {
			if got, _ := vfs.ReadFile(m.PowerCut(survives), "/a"); string(got) != "old" && string(got) != "newer" {
				t.Errorf("a cut before %v leaves %q", op, got)
			}
		}
		return nil
	})
	write(t, m, "/a", "newer")
	wantFile(t, m.PowerCut(memfs.Nothing), "/a", "newer")
}

func TestFailedWriteAtomicLeavesNothing(t *testing.T) {
	for _, kind := range []memfs.Kind{memfs.Create, memfs.Write, memfs.Sync, memfs.Rename} {
		m := memfs.New(time.Now)
		write(t, m, "/a", "old")
		m.SetHook(failing(kind))
		wantError(t, vfs.WriteFile(m, "/a", []byte("new"), 0o644), syscall.EIO)
		wantNames(t, m, "/", "a")
		wantFile(t, m, "/a", "old")
	}
}

func failing(kind memfs.Kind) func(memfs.Op) error {
	return func(op memfs.Op) error {
		if op.Kind == kind {
			return syscall.EIO
		}
		return nil
	}
}

func TestMkdirAllIsDurableAlsoAfterAFailedFlush(t *testing.T) {
	m := memfs.New(time.Now)
	m.SetHook(failing(memfs.SyncDir))
	wantError(t, vfs.MkdirAll(m, "/a/b/c", 0o755), syscall.EIO)
	m.SetHook(nil)
	must(t, vfs.MkdirAll(m, "/a/b/c", 0o755))
	wantNames(t, m.PowerCut(memfs.Nothing), "/a/b", "c")
}

func TestSyncAllFlushesEachFileAndTellsWhichFailed(t *testing.T) {
	m := memfs.New(time.Now)
	files := make([]vfs.File, 100)
	for i := range files {
		f, err := m.OpenFile("/"+strconv.Itoa(i), os.O_WRONLY|os.O_CREATE, 0o644)
		must(t, err)
		_, err = io.WriteString(f, "x")
		must(t, err)
		files[i] = f
	}
	m.SetHook(func(op memfs.Op) error {
		if op.Path == "/70" {
			return syscall.EIO
		}
		return nil
	})
	errs := vfs.SyncAll(files)
	after := m.PowerCut(memfs.Names)
	for i, err := range errs {
		data, _ := vfs.ReadFile(after, "/"+strconv.Itoa(i))
		if failed := i == 70; errors.Is(err, syscall.EIO) != failed || (len(data) == 0) != failed {
			t.Errorf("file %d holds %q after %v", i, data, err)
		}
	}
}

// shrinking cuts each file to a length, just after its size has been asked for.
type shrinking struct {
	vfs.FS
	length int64
}

type shrinkingFile struct {
	vfs.File
	length int64
}

func (s shrinking) OpenFile(name string, _ int, perm fs.FileMode) (vfs.File, error) {
	f, err := s.FS.OpenFile(name, os.O_RDWR, perm)
	return shrinkingFile{f, s.length}, err
}

func (f shrinkingFile) Stat() (fs.FileInfo, error) {
	info, err := f.File.Stat()
	return info, errors.Join(err, f.Truncate(f.length))
}

func TestReadFileGivesWhatIsLeftOfAFileThatShrinks(t *testing.T) {
	for _, left := range []string{"frames", ""} {
		m := memfs.New(time.Now)
		write(t, m, "/a", "frames\x00\x00\x00")
		if got, err := vfs.ReadFile(shrinking{m, int64(len(left))}, "/a"); string(got) != left || err != nil {
			t.Errorf("read %q, %v; want %q", got, err, left)
		}
	}
}
