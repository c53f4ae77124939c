package files

import (
	"fmt"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"millrace/proc/proctest"
	"millrace/vfs/memfs"
)

func TestGetFileLeavesAFileThatGrowsWhileItIsRead(t *testing.T) {
	f := proctest.New(t)
	growOnOpen(t, f, "/in/a")
	f.Add("get", "GetFile", props{"Input Directory": "/in"})
	f.Run()
	wantContents(t, f.Output("get", "success"), "one two")
	wantFolder(t, f.FS, "/in")
}

func TestFetchFileAndAFileThatGrowsWhileItIsRead(t *testing.T) {
	for completion, want := range map[string]string{leaveFile: "one", deleteFile: "one two"} {
		f := proctest.New(t)
		growOnOpen(t, f, "/in/a")
		f.Add("fetch", "FetchFile", props{"File to Fetch": "/in/a", "Completion Strategy": completion})
		f.Put("fetch", proctest.FlowFile{})
		f.Start()
		f.Advance(time.Minute)
		wantContents(t, f.Output("fetch", "success"), want)
	}
}

func TestGetFileWorksThroughOneListingInOrder(t *testing.T) {
	f := proctest.New(t)
	var want []string
	for i := range 1200 {
		want = append(want, fmt.Sprintf("%04d", i))
		f.WriteFile("/in/"+want[i], nil, time.Hour)
	}
	var listings, flushes atomic.Int32
	f.Mem().SetHook(func(op memfs.Op) error {
		if op == (memfs.Op{Kind: memfs.SyncDir, Path: "/in"}) {
			flushes.Add(1)
		}
		return nil
	})
	f.FS = spyFS{f.FS, func(op, name string) {
		if op == "list" && name == "/in/" {
			listings.Add(1)
		}
	}}
	f.Add("get", "GetFile", props{"Input Directory": "/in"})
	f.Run()
	got := f.Output("get", "success")
	for i, file := range got {
		if file.Attributes["filename"] != want[i] {
			t.Fatalf("FlowFile %d is %s", i, file.Attributes["filename"])
		}
	}
	if len(got) != len(want) || listings.Load() > 5 || flushes.Load() > 2 {
		t.Errorf("%d files took %d listings and %d flushes", len(got), listings.Load(), flushes.Load())
	}
}

func TestGetFileTakesAgainWhatTheStoreRefused(t *testing.T) {
	f := proctest.New(t)
	large := strings.Repeat("x", 1<<20)
	f.WriteFile("/in/a", []byte("A"), time.Hour)
	f.WriteFile("/in/b", []byte(large), time.Hour)
	f.Add("get", "GetFile", props{"Input Directory": "/in", "Polling Interval": "1 hour"})
	f.Queued("get") // opens the store
	var failed atomic.Bool
	f.Mem().SetHook(func(op memfs.Op) error {
		if strings.Contains(op.Path, "/content/") && op.Kind == memfs.Create && !failed.Swap(true) {
			return syscall.EMFILE
		}
		return nil
	})
	f.Start()
	wantContents(t, f.Output("get", "success"))
	f.Advance(time.Minute)
	if got := f.Output("get", "success"); len(got) != 2 || string(got[0].Content) != "A" || string(got[1].Content) != large {
		t.Errorf("%d FlowFiles arrived: %q", len(got), f.Logs("get"))
	}
}

func TestGetFileDoesNotTakeAgainWhatItCannotDelete(t *testing.T) {
	f := proctest.New(t)
	f.WriteFile("/in/a", []byte("A"), time.Hour)
	f.Mem().SetHook(func(op memfs.Op) error {
		if op.Path == "/in/a" {
			return syscall.EBUSY
		}
		return nil
	})
	f.Add("get", "GetFile", props{"Input Directory": "/in", "Polling Interval": "0 sec"})
	f.Start()
	f.Advance(time.Minute)
	wantContents(t, f.Output("get", "success"), "A")

	// The debt is on that version alone.
	f.Crash(f.Mem().PowerCut(memfs.Nothing))
	f.WriteFile("/in/a", []byte("B"), time.Hour)
	f.Run()
	wantContents(t, f.Output("get", "success"), "A", "B")
	wantFolder(t, f.FS, "/in")
}

func TestAnUnreadableFileIsReportedRarely(t *testing.T) {
	f := proctest.New(t)
	f.WriteFile("/in/a", nil, time.Hour)
	must(t, f.FS.Chmod("/in/a", 0))
	f.Add("get", "GetFile", props{"Input Directory": "/in", "Polling Interval": "0 sec"})
	f.Start()
	f.Advance(7 * time.Minute)
	if n := countLogs(f, "get", "Skipping /in/a"); n != 2 {
		t.Errorf("it was reported %d times", n)
	}
}

func TestListFileWarnsOfSlowness(t *testing.T) {
	f := proctest.New(t)
	f.WriteFile("/in/slow", nil, time.Hour)
	f.WriteFile("/in/sub/quick", nil, time.Hour)
	f.FS = spyFS{f.FS, func(_, name string) {
		if name == "/in/slow" {
			f.Delay(5 * time.Second)
		}
	}}
	f.Add("list", "ListFile", props{"Input Directory": "/in", "max-operation-time": "1 sec", "max-listing-time": "3 sec"})
	f.Run()
	if countLogs(f, "list", "WARN") != 2 || countLogs(f, "list", "Opening /in/slow took 5s") != 1 || countLogs(f, "list", "Listing /in took 5s") != 1 {
		t.Errorf("the log is %q", f.Logs("list"))
	}
}
