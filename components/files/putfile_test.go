package files

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"millrace/proc/proctest"
	"millrace/vfs"
	"millrace/vfs/memfs"
)

// threePuts queues two files for a folder that has yet to be made, and a third that conflicts with the first.
func threePuts(t *testing.T, conflict string) *proctest.Flow {
	f := proctest.New(t)
	f.Add("put", "PutFile", props{"Directory": "/out/new", "Conflict Resolution Strategy": conflict, "Maximum File Count": "2"})
	f.Put("put", named("a", "A"))
	f.Put("put", named("b", "B"))
	f.Put("put", named("a", "Z"))
	return f
}

func TestPutFileAfterACrashAtEachStep(t *testing.T) {
	for _, conflict := range []string{failOnTarget, ignoreTarget, replaceTarget} {
		t.Run(conflict, func(t *testing.T) {
			f := threePuts(t, conflict)
			var mu sync.Mutex
			var disks []*memfs.FS
			mem := f.Mem()
			mem.SetHook(func(memfs.Op) error {
				mu.Lock()
				defer mu.Unlock()
				disks = append(disks, mem.Kill(), mem.PowerCut(memfs.Nothing), mem.PowerCut(memfs.Names))
				return nil
			})
			f.Run()
			for _, disk := range disks {
				f.Crash(disk)
				f.Run()
				first, delivered := "a=A", []string{"A", "B", "Z"}
				switch conflict {
				case failOnTarget:
					delivered = delivered[:2]
				case replaceTarget:
					first = "a=Z"
				}
				wantContents(t, f.Output("put", "success"), delivered...)
				wantFolder(t, disk.PowerCut(memfs.Nothing), "/out/new", first, "b=B")
			}
		})
	}
}

func TestPutFileWaitsOutAFailingDisk(t *testing.T) {
	for _, kind := range []memfs.Kind{memfs.Create, memfs.Write, memfs.Sync, memfs.Rename, memfs.SyncDir} {
		for _, cause := range []error{syscall.ENOSPC, syscall.EIO} {
			t.Run(fmt.Sprint(kind, " ", cause), func(t *testing.T) {
				f := proctest.New(t)
				must(t, vfs.MkdirAll(f.FS, "/out", 0o755))
				f.Add("put", "PutFile", props{"Directory": "/out"})
				f.Put("put", named("a", "A"))
				f.Mem().SetHook(func(op memfs.Op) error {
					if op.Kind == kind && strings.HasPrefix(op.Path, "/out") {
						return cause
					}
					return nil
				})
				f.Start()
				wantContents(t, f.Queued("put"), "A")
				if countLogs(f, "put", cause.Error()) == 0 {
					t.Errorf("the log is %q", f.Logs("put"))
				}
				if kind != memfs.SyncDir {
					wantFolder(t, f.FS, "/out")
				}
				f.Mem().SetHook(nil)
				f.Advance(time.Minute)
				wantContents(t, f.Output("put", "success"), "A")
				wantFolder(t, f.Mem().PowerCut(memfs.Nothing), "/out", "a=A")
			})
		}
	}
}

func TestPutFileNeverReplacesAFileThatAppearsLate(t *testing.T) {
	for conflict, route := range map[string]string{failOnTarget: "failure", ignoreTarget: "success"} {
		f := proctest.New(t)
		f.WriteFile("/theirs", []byte("theirs"), 0)
		f.Add("put", "PutFile", props{"Directory": "/out", "Conflict Resolution Strategy": conflict})
		f.Put("put", named("a", "ours"))
		mem := f.Mem()
		mem.SetHook(func(op memfs.Op) error {
			if op.Kind == memfs.Sync && strings.HasPrefix(op.Path, "/out") {
				return mem.Rename("/theirs", "/out/a")
			}
			return nil
		})
		f.Run()
		wantContents(t, f.Output("put", route), "ours")
		wantFolder(t, mem.PowerCut(memfs.Nothing), "/out", "a=theirs")
	}
}

func TestPutFileTellsAnotherFileFromItsInterruptedOne(t *testing.T) {
	f := proctest.New(t)
	f.Add("put", "PutFile", props{"Directory": "/out"})
	f.Put("put", named("a", "ours"))
	var disk *memfs.FS
	mem := f.Mem()
	mem.SetHook(func(op memfs.Op) error {
		if op.Path == "/out/a" {
			disk = mem.Kill()
		}
		return nil
	})
	f.Run()
	f.Crash(disk)
	f.WriteFile("/out/a", []byte("mine"), 0)
	f.Run()
	wantContents(t, f.Output("put", "failure"), "ours")
	wantFolder(t, disk.PowerCut(memfs.Nothing), "/out", "a=mine")
}

func TestPutFileSharesWorkAcrossABatch(t *testing.T) {
	const n = 2*groupSize + 1
	f := proctest.New(t)
	mem := f.Mem()
	must(t, vfs.MkdirAll(mem, "/out", 0o755))
	var listings, flushes, open, mostOpen atomic.Int32
	f.FS = spyFS{mem, func(op, name string) {
		if op == "list" && name == "/out" {
			listings.Add(1)
		}
	}}
	mem.SetHook(func(op memfs.Op) error {
		switch {
		case !strings.HasPrefix(op.Path, "/out"):
		case op.Kind == memfs.Create:
			mostOpen.Store(max(mostOpen.Load(), open.Add(1)))
		case op.Kind == memfs.Rename:
			open.Add(-1)
		case op.Kind == memfs.SyncDir:
			flushes.Add(1)
		}
		return nil
	})
	f.Add("put", "PutFile", props{"Directory": "/out", "Maximum File Count": strconv.Itoa(n - 1)})
	for i := range n {
		f.Put("put", named(strconv.Itoa(i), ""))
	}
	f.Run()
	if failed := len(f.Output("put", "failure")); failed != 1 || listings.Load() > 5 || flushes.Load() > 6 || mostOpen.Load() > groupSize {
		t.Errorf("%d failed, with %d listings, %d flushes and %d files open", failed, listings.Load(), flushes.Load(), mostOpen.Load())
	}
}

func TestPutFileGivesNewFoldersItsMetadata(t *testing.T) {
	f := proctest.New(t)
	f.Add("put", "PutFile", props{"Directory": "/out/new", "Permissions": "440", "Owner": "ann"})
	f.Put("put", named("a", "A"))
	f.Run()
	for _, dir := range []string{"/out", "/out/new"} {
		info, err := f.FS.Stat(dir)
		if must(t, err); info.Mode().Perm() != 0o750 || vfs.DetailsOf(info).Owner != "ann" {
			t.Errorf("%s is %v, and %s's", dir, info.Mode(), vfs.DetailsOf(info).Owner)
		}
	}
}

func TestPutFileRemembersATemporaryFileThatItCannotRemove(t *testing.T) {
	f := proctest.New(t)
	f.Add("put", "PutFile", props{"Directory": "/old"})
	f.Put("put", named("a", "A"))
	f.Mem().SetHook(func(op memfs.Op) error {
		if (op.Kind == memfs.Rename || op.Kind == memfs.Remove) && strings.HasPrefix(op.Path, "/old/") {
			return syscall.EIO
		}
		return nil
	})
	f.Start()
	f.Set("put", props{"Directory": "/new"})
	f.Start()
	f.Advance(time.Minute)
	wantContents(t, f.Queued("put"), "A")
	f.Mem().SetHook(nil)
	f.Advance(time.Minute)
	disk := f.Mem().PowerCut(memfs.Nothing)
	wantFolder(t, disk, "/old")
	wantFolder(t, disk, "/new", "a=A")
}
