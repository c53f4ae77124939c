package files

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"millrace/proc/proctest"
	"millrace/vfs"
	"millrace/vfs/memfs"
)

// A logger writes and rolls a log as a program and logrotate would, and remembers all that it wrote.
type logger struct {
	t       *testing.T
	f       *proctest.Flow
	path    string
	rolled  int
	written strings.Builder
}

func newLogger(t *testing.T, settings props) *logger {
	l := &logger{t: t, f: proctest.New(t), path: "/logs/app.log"}
	l.f.WriteFile(l.path, nil, 0)
	l.f.Add("tail", "TailFile", props{"Files to Tail": l.path})
	l.f.Set("tail", settings)
	l.f.Schedule("tail", "period", "1 min")
	return l
}

func (l *logger) change(path string, flags int, text string) {
	l.f.Delay(time.Millisecond)
	file, err := l.f.FS.OpenFile(path, os.O_WRONLY|os.O_CREATE|flags, 0o644)
	must(l.t, err)
	info, err := file.Stat()
	must(l.t, err)
	_, err = file.WriteAt([]byte(text), info.Size())
	must(l.t, err)
	must(l.t, file.Sync())
	must(l.t, file.Close())
	must(l.t, l.f.FS.Chtimes(path, l.f.Now(), l.f.Now()))
	must(l.t, l.f.FS.SyncDir(filepath.Dir(path)))
}

func (l *logger) write(text string) { l.writeTo(l.path, text) }

func (l *logger) writeTo(path, text string) {
	l.written.WriteString(text)
	l.change(path, 0, text)
}

func (l *logger) shift() {
	for n := l.rolled; n > 0; n-- {
		must(l.t, l.f.FS.Rename(fmt.Sprint(l.path, ".", n), fmt.Sprint(l.path, ".", n+1)))
	}
	l.rolled++
}

func (l *logger) rename() {
	l.shift()
	must(l.t, l.f.FS.Rename(l.path, l.path+".1"))
	l.change(l.path, 0, "")
}

func (l *logger) copy() {
	l.shift()
	data, err := vfs.ReadFile(l.f.FS, l.path)
	must(l.t, err)
	l.change(l.path+".1", 0, string(data))
}

func (l *logger) truncate() { l.change(l.path, os.O_TRUNC, "") }

func (l *logger) look() { l.f.Start(); l.f.Advance(time.Minute) }

func (l *logger) tailed() string {
	var all strings.Builder
	for _, file := range l.f.Output("tail", "success") {
		all.Write(file.Content)
	}
	return all.String()
}

func (l *logger) wantAll() {
	l.t.Helper()
	if l.look(); l.tailed() != l.written.String() {
		l.t.Errorf("it has tailed\n%q, want\n%q\nlog: %q", l.tailed(), l.written.String(), l.f.Logs("tail"))
	}
}

// Whatever the order of writes, rolls, looks, restarts and power cuts, each byte comes out once.
func TestTailFileAgainstARandomLogger(t *testing.T) {
	for seed := range uint64(90) {
		random, mode := rand.New(rand.NewPCG(seed, 0)), []string{"pattern", "no pattern", "several"}[seed%3]
		t.Run(fmt.Sprint(mode, " ", seed), func(t *testing.T) {
			l := newLogger(t, map[string]props{
				"pattern": {"Rolling Filename Pattern": "app.log.*"},
				"several": {"Tailing Mode": "Multiple files", "Base Directory": "/logs", "Files to Tail": "app.*", "Lookup Frequency": "0 sec"},
			}[mode])
			l.look()
			seen := false // whether the file had content at the last look; without a pattern, only such a file can be followed
			for step := range 60 {
				switch n := random.IntN(10); {
				case n < 4:
					l.write(fmt.Sprintf("line %d%s\n", step, strings.Repeat(".", random.IntN(2)*random.IntN(3000))))
				case n < 6:
					l.look()
					info, err := l.f.FS.Stat(l.path)
					must(t, err)
					seen = info.Size() > 0
				case n == 6:
					l.f.Stop()
				case n == 7:
					l.crashInALook(random)
				case mode == "no pattern" && !seen:
				case n == 8:
					l.rename()
					seen = false
				default:
					l.copy()
					l.truncate()
					seen = false
				}
			}
			if mode != "several" {
				l.wantAll()
				return
			}
			// Each name is a tailed file of its own, so there is no order among them.
			l.look()
			if got, want := slices.Sorted(strings.Lines(l.tailed())), slices.Sorted(strings.Lines(l.written.String())); !slices.Equal(got, want) {
				t.Errorf("it has tailed %d lines, want %d", len(got), len(want))
			}
		})
	}
}

func (l *logger) crashInALook(random *rand.Rand) {
	mem, left, survival := l.f.Mem(), random.IntN(6), memfs.Random(random.Uint64())
	var disk *memfs.FS
	mem.SetHook(func(memfs.Op) error {
		if left--; left == -1 {
			disk = mem.PowerCut(survival)
		}
		return nil
	})
	l.look()
	if mem.SetHook(nil); disk == nil {
		disk = mem.PowerCut(survival)
	}
	l.f.Crash(disk)
}

func TestTailFileTakesLateWritesToARolledFile(t *testing.T) {
	l := newLogger(t, nil)
	l.write("a\n")
	l.look()
	l.rename()
	l.look()
	l.writeTo(l.path+".1", "late\nno end")
	l.write("b\n")
	l.wantAll()
}

func TestTailFileWaitsOutThePostRolloverPeriod(t *testing.T) {
	l := newLogger(t, props{"Rolling Filename Pattern": "app.log.?", "Post-Rollover Tail Period": "10 min"})
	l.write("a\nb")
	l.look()
	l.rename()
	l.change(l.path, 0, "new\n")
	l.look()
	l.f.Stop()
	l.writeTo(l.path+".1", "b\nc")
	l.look()
	wantContents(t, l.f.Output("tail", "success"), "a\n", "bb\n")
	l.f.Advance(11 * time.Minute)
	wantContents(t, l.f.Output("tail", "success"), "a\n", "bb\n", "c", "new\n")
}

func TestTailFileLooksBetweenACopyAndItsTruncation(t *testing.T) {
	for _, lookFirst := range []bool{false, true} {
		l := newLogger(t, props{"Rolling Filename Pattern": "app.log.*"})
		l.look()
		if l.write("a\n"); lookFirst {
			l.look()
		}
		l.copy()
		l.write("not in the copy\n")
		l.look()
		l.truncate()
		l.write("a new start, which is longer than all that went before\n")
		l.wantAll()
	}
}

func TestTailFileTellsANewFileFromOneWithTheSameStart(t *testing.T) {
	l := newLogger(t, nil)
	for range 3 {
		l.write("time,level\n")
		l.look()
		l.f.Stop()
		l.rename()
	}
	l.wantAll()
}

func TestTailFileWarnsOfATruncation(t *testing.T) {
	l := newLogger(t, nil)
	l.write("first\n")
	l.look()
	l.truncate()
	l.write("second\n")
	if l.wantAll(); !slices.ContainsFunc(l.f.Logs("tail"), func(line string) bool { return strings.Contains(line, "after byte 6") }) {
		t.Errorf("the log is %q", l.f.Logs("tail"))
	}
}

func TestTailFileKeepsItsPlaceWhileTheFolderIsAway(t *testing.T) {
	l := newLogger(t, nil)
	l.write("a\n")
	l.look()
	l.f.Stop()
	must(t, l.f.FS.Rename("/logs", "/away"))
	l.look()
	must(t, l.f.FS.Rename("/away", "/logs"))
	l.write("b\n")
	l.wantAll()
}

func TestTailFileReadsAgainWhatTheStoreRefuses(t *testing.T) {
	l := newLogger(t, nil)
	l.look()
	l.write(strings.Repeat("a long line\n", 1<<17))
	l.f.Mem().SetHook(func(op memfs.Op) error {
		if op.Kind == memfs.Write && strings.Contains(op.Path, "/content/") {
			return os.ErrInvalid
		}
		return nil
	})
	if l.look(); l.tailed() != "" {
		t.Fatal("no write has failed")
	}
	l.f.Mem().SetHook(nil)
	l.wantAll()
}

func TestTailFileFinishesADeletedFile(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no file is held open there")
	}
	logs, data := t.TempDir(), t.TempDir()
	l := &logger{t: t, f: proctest.New(t), path: filepath.Join(logs, "caf\xe9.log")}
	if runtime.GOOS == "darwin" {
		l.path = strings.ToValidUTF8(l.path, "")
	}
	l.f.FS, l.f.DataDir = vfs.OS, data
	l.f.Add("tail", "TailFile", props{"Tailing Mode": "Multiple files", "Base Directory": filepath.Dir(l.path), "Files to Tail": ".*"})
	l.f.Schedule("tail", "period", "1 min")
	l.write("header\n")
	l.look()
	l.f.Stop()
	l.look()
	l.write("unread\nno end")
	must(t, os.Remove(l.path))
	l.write("header\nnew\n")
	if l.wantAll(); len(l.f.State("tail")) != 3 {
		t.Errorf("the state is %q", l.f.State("tail"))
	}
}
