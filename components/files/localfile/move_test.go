package localfile

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"millrace/flowfile"
	"millrace/proc"
	"millrace/vfs"
	"millrace/vfs/memfs"
)

// disk is a memfs on which /far is another file system.
type disk struct {
	mem      *memfs.FS
	warnings []error
}

func (d *disk) FS() vfs.FS     { return mounts{d.mem} }
func (d *disk) Warn(err error) { d.warnings = append(d.warnings, err) }

type mounts struct{ vfs.FS }

func (m mounts) Rename(from, to string) error    { return onOneDisk(from, to, m.FS.Rename) }
func (m mounts) RenameNew(from, to string) error { return onOneDisk(from, to, m.FS.RenameNew) }

func onOneDisk(from, to string, rename func(from, to string) error) error {
	if Within(from, "/far") != Within(to, "/far") {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: syscall.EXDEV}
	}
	return rename(from, to)
}

func newDisk(t *testing.T, files map[string]string) *disk {
	d := &disk{mem: memfs.New(time.Now)}
	for name, text := range files {
		d.write(t, name, text)
	}
	return d
}

func (d *disk) write(t *testing.T, name, text string) {
	if err := errors.Join(vfs.MkdirAll(d.mem, filepath.Dir(name), 0o755), vfs.WriteFile(d.mem, name, []byte(text), 0o640)); err != nil {
		t.Fatal(err)
	}
}

func (d *disk) stamp(name string) string {
	info, _ := d.mem.Stat(name)
	return StampOf(info).String()
}

// durable returns the files that a power cut would leave.
func (d *disk) durable() map[string]string {
	after, files := d.mem.PowerCut(memfs.Nothing), map[string]string{}
	for todo := []string{"/"}; len(todo) > 0; todo = todo[1:] {
		entries, _ := after.ReadDir(todo[0])
		for _, e := range entries {
			if name := filepath.Join(todo[0], e.Name()); e.IsDir() {
				todo = append(todo, name)
			} else {
				data, _ := vfs.ReadFile(after, name)
				files[name] = string(data)
			}
		}
	}
	return files
}

type settler func(Disk, []proc.Owed)

func (settle settler) one(d *disk, data string) error {
	owed := []proc.Owed{{Key: "/in/a.csv", Data: data}}
	settle(d, owed)
	return owed[0].Err
}

// survives checks that a debt on /in/a.csv ends in want, durably, whichever operation is interrupted or fails on the way.
func (settle settler) survives(t *testing.T, start *disk, data string, want map[string]string) {
	finish := func(after string, m *memfs.FS) {
		d := &disk{mem: m}
		if err := settle.one(d, data); err != nil || !maps.Equal(d.durable(), want) {
			t.Errorf("after %s: %v, %v; want %v", after, d.durable(), err, want)
		}
	}
	clean, ops := start.mem.Kill(), 0
	clean.SetHook(func(op memfs.Op) error {
		ops++
		finish(fmt.Sprint("a kill at ", op), clean.Kill())
		for _, survival := range []memfs.Survival{memfs.Nothing, memfs.Names, memfs.Random(uint64(ops))} {
			finish(fmt.Sprint("a power cut at ", op), clean.PowerCut(survival))
		}
		return nil
	})
	finish("no fault", clean)
	finish("it was settled", clean.Kill())
	for fail := range ops {
		m, n := start.mem.Kill(), -1
		m.SetHook(func(memfs.Op) error {
			if n++; n == fail {
				return syscall.EIO
			}
			return nil
		})
		if err := settle.one(&disk{mem: m}, data); !errors.Is(err, syscall.EIO) {
			t.Errorf("the failure of operation %d gave %v", fail, err)
		}
		finish(fmt.Sprint("the failure of operation ", fail), m)
	}
}

func TestRemoveSurvives(t *testing.T) {
	d := newDisk(t, map[string]string{"/in/a.csv": "A", "/in/b": "B"})
	settler(Remove).survives(t, d, d.stamp("/in/a.csv"), map[string]string{"/in/b": "B"})
}

func TestMoveSurvives(t *testing.T) {
	id := flowfile.NewUUID()
	for _, dir := range []string{"/done", "/far"} {
		target := dir + "/a.csv"
		for conflict, want := range map[string]map[string]string{
			Rename:       {target: "old", dir + "/a-" + id.String() + ".csv": "new"},
			Replace:      {target: "new"},
			KeepExisting: {target: "old"},
			Fail:         {target: "old", "/in/a.csv": "new"},
		} {
			t.Run(dir+" "+conflict, func(t *testing.T) {
				d := newDisk(t, map[string]string{"/in/a.csv": "new", target: "old"})
				settler(MoveAll).survives(t, d, Move{d.stamp("/in/a.csv"), target, conflict, id, 0}.String(), want)

				d, odd := newDisk(t, map[string]string{"/in/a.csv": "new"}), dir+"/x/a \"\xff\n"
				settler(MoveAll).survives(t, d, Move{d.stamp("/in/a.csv"), odd, conflict, id, 2}.String(), map[string]string{odd: "new"})
			})
		}
	}
}

func TestAnotherVersionIsLeftAlone(t *testing.T) {
	d := newDisk(t, map[string]string{"/in/a.csv": "one"})
	stamp := d.stamp("/in/a.csv")
	d.write(t, "/in/a.csv", "two")
	err := errors.Join(settler(Remove).one(d, stamp), settler(MoveAll).one(d, Move{Stamp: stamp, Target: "/done/a.csv", Conflict: Replace}.String()))
	if err != nil || len(d.warnings) != 2 || !maps.Equal(d.durable(), map[string]string{"/in/a.csv": "two"}) {
		t.Errorf("got %v, %v, %v", d.durable(), d.warnings, err)
	}
}

func TestACopyKeepsTimeAndMode(t *testing.T) {
	d, when := newDisk(t, map[string]string{"/in/a.csv": "A"}), time.Unix(1e9, 0)
	_ = d.mem.Chtimes("/in/a.csv", when, when)
	err := settler(MoveAll).one(d, Move{Stamp: d.stamp("/in/a.csv"), Target: "/far/a.csv", Conflict: Fail}.String())
	if info, _ := d.mem.Stat("/far/a.csv"); err != nil || !info.ModTime().Equal(when) || info.Mode() != 0o640 {
		t.Errorf("got %v, %v", fs.FormatFileInfo(info), err)
	}
}

func TestAnAddedUUIDFitsTheLongestName(t *testing.T) {
	names := Move{Target: "/done/" + strings.Repeat("é", 125) + ".csv", Conflict: Rename}.names()
	if name := filepath.Base(names[1]); len(name) > 255 || !strings.HasSuffix(name, "0.csv") {
		t.Errorf("the name is %s", name)
	}
}
