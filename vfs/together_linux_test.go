package vfs

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"
)

func writtenFiles(t *testing.T, dir string, count int) []File {
	t.Helper()
	files := make([]File, count)
	for i := range files {
		f, err := OS.OpenFile(filepath.Join(dir, strconv.Itoa(i)), os.O_WRONLY|os.O_CREATE, 0o644)
		if err == nil {
			t.Cleanup(func() { _ = f.Close() })
			_, err = f.Write([]byte("x"))
		}
		if files[i] = f; err != nil {
			t.Fatal(err)
		}
	}
	return files
}

func TestFilesThatShareAFlushLeaveNothingUnwritten(t *testing.T) {
	files := writtenFiles(t, t.TempDir(), fewestTogether)
	if !shareLocalDisk(files) {
		t.Skip("the folder is on neither ext4 nor XFS")
	}
	errs := syncDiskOf(files)
	if len(errs) != len(files) || errors.Join(errs...) != nil {
		t.Fatalf("the flush gives %v", errs)
	}
	for i, f := range files {
		var pages unix.Cachestat_t
		if err := f.(osFile).control(func(fd int) error { return unix.Cachestat(uint(fd), &unix.CachestatRange{}, &pages, 0) }); err != nil {
			t.Skip("the kernel does not tell what is unwritten:", err)
		}
		if pages.Dirty+pages.Writeback > 0 {
			t.Errorf("file %d has %+v", i, pages)
		}
	}
}

func TestAFileElsewhereSharesNoFlush(t *testing.T) {
	elsewhere, err := OS.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer elsewhere.Close()
	files := append(writtenFiles(t, t.TempDir(), fewestTogether), elsewhere)
	if shareLocalDisk(files) || shareLocalDisk([]File{elsewhere}) {
		t.Error("a device counts as a file on the disk")
	}
	// A device refuses a flush of its own.
	if errs := SyncAll(files); errors.Join(errs[:fewestTogether]...) != nil || errs[fewestTogether] == nil {
		t.Errorf("the flushes give %v", errs)
	}
}

func TestUnwrittenAddsWhatWaitsAndWhatIsOnItsWay(t *testing.T) {
	if got := unwrittenIn([]byte("Zswapped:  0 kB\nDirty:               12 kB\nWriteback:   3 kB\nWritebackTmp:  7 kB\n")); got != 15<<10 {
		t.Errorf("got %d bytes", got)
	}
	if unwrittenIn(nil) <= mostUnwritten {
		t.Error("a machine that does not tell counts as one with little to write")
	}
}
