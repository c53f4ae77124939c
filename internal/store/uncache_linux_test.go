package store_test

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"millrace/flowfile"
	"millrace/internal/store"
	"millrace/internal/store/frame"
	"millrace/vfs"
)

func TestContentLeavesTheSystemsCacheOnceItIsHistory(t *testing.T) {
	check := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	var disk unix.Statfs_t
	if check(nil, unix.Statfs(dir, &disk)); disk.Type != unix.EXT4_SUPER_MAGIC && disk.Type != unix.XFS_SUPER_MAGIC {
		t.Skip("the folder is on neither ext4 nor XFS")
	}
	s, err := store.Open(store.Options{FS: vfs.OS, Dir: dir, Manual: true})
	check(s, err)
	defer s.Close()

	tx, r := s.Begin(&frame.Step{ID: "get"}), &flowfile.Record{UUID: flowfile.NewUUID(), Queue: "q"}
	w := tx.NewWriter()
	check(w.Write(make([]byte, 1<<20)))
	r.Content, err = w.Finish()
	check(nil, err)
	check(tx.Commit([]flowfile.Change{{Next: r, Origin: flowfile.Created}}, nil, nil))
	segments, err := filepath.Glob(filepath.Join(dir, "content", "*"))
	check(nil, err)
	segment, err := os.Open(segments[0])
	check(nil, err)
	defer segment.Close()
	cachedAfterCheckpoint := func() uint64 {
		check(nil, s.Checkpoint())
		var pages unix.Cachestat_t
		if err := unix.Cachestat(uint(segment.Fd()), &unix.CachestatRange{}, &pages, 0); err != nil {
			t.Skip("the kernel does not tell what it has cached:", err)
		}
		return pages.Cache
	}

	queued := cachedAfterCheckpoint()
	check(s.Begin(&frame.Step{ID: "put"}).Commit([]flowfile.Change{flowfile.Moved(r, "")}, nil, nil))
	if ended := cachedAfterCheckpoint(); queued == 0 || ended > queued/2 { // the system may hold on to a few
		t.Errorf("%d pages are cached while it is queued, and %d afterwards", queued, ended)
	}
}
