package files

import (
	"testing"
	"time"

	"millrace/proc/proctest"
	"millrace/vfs/memfs"
)

func TestDeleteFileAfterACrash(t *testing.T) {
	f := proctest.New(t)
	f.WriteFile("/in/a", []byte("old"), time.Hour)
	f.Add("delete", "DeleteFile", props{"Directory Path": "/in"})
	f.Put("delete", named("a", ""))
	var disks []*memfs.FS
	mem := f.Mem()
	mem.SetHook(func(op memfs.Op) error {
		if op.Path == "/in" { // the flush that follows the delete
			disks = append(disks, mem.Kill(), mem.Kill(), mem.PowerCut(memfs.Nothing))
		}
		return nil
	})
	f.Run()
	if len(disks) != 3 {
		t.Fatalf("the folder was flushed %d times", len(disks)/3)
	}
	for i, disk := range disks {
		var left []string
		if f.Crash(disk); i == 1 {
			f.WriteFile("/in/a", []byte("new"), 0)
			left = []string{"a=new"}
		}
		f.Run()
		wantContents(t, f.Output("delete", "success"), "")
		wantFolder(t, f.FS, "/in", left...)
	}
}
