package files

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	_ "millrace/components/caching"
	_ "millrace/components/records"
	"millrace/proc/proctest"
	"millrace/vfs"
)

func TestScripts(t *testing.T) { proctest.Run(t, "testdata/*/*.txtar") }

type props = map[string]string

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A spyFS calls before ahead of the operations that only read, which memfs's hook does not see.
type spyFS struct {
	vfs.FS
	before func(op, name string)
}

func (s spyFS) ReadDir(name string) ([]fs.DirEntry, error) {
	s.before("list", name)
	return s.FS.ReadDir(name)
}

func (s spyFS) OpenFile(name string, flag int, perm fs.FileMode) (vfs.File, error) {
	s.before("open", name)
	return s.FS.OpenFile(name, flag, perm)
}

func named(name, content string) proctest.FlowFile {
	return proctest.FlowFile{Attributes: props{"filename": name}, Content: []byte(content)}
}

func wantContents(t *testing.T, files []proctest.FlowFile, want ...string) {
	t.Helper()
	var got []string
	for _, f := range files {
		got = append(got, string(f.Content))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the FlowFiles hold %q, want %q", got, want)
	}
}

// wantFolder takes each entry as name=content, or as a name alone if it is no regular file.
func wantFolder(t *testing.T, fsys vfs.FS, dir string, want ...string) {
	t.Helper()
	entries, err := fsys.ReadDir(dir)
	must(t, err)
	var got []string
	for _, e := range entries {
		text := e.Name()
		if e.Type().IsRegular() {
			data, err := vfs.ReadFile(fsys, dir+"/"+e.Name())
			must(t, err)
			text += "=" + string(data)
		}
		got = append(got, text)
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s has %q, want %q", dir, got, want)
	}
}

func countLogs(f *proctest.Flow, name, part string) (n int) {
	for _, line := range f.Logs(name) {
		if strings.Contains(line, part) {
			n++
		}
	}
	return n
}

// growOnOpen makes a file longer the first time it is opened, and leaves its timestamp old.
func growOnOpen(t *testing.T, f *proctest.Flow, path string) {
	f.WriteFile(path, []byte("one"), time.Hour)
	mem, grown := f.Mem(), false
	f.FS = spyFS{mem, func(_, name string) {
		if name != path || grown {
			return
		}
		grown = true
		file, err := mem.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err == nil {
			_, err = file.Write([]byte(" two"))
		}
		if err := errors.Join(err, mem.Chtimes(path, time.Time{}, f.Now().Add(-time.Hour))); err != nil {
			t.Error(err)
		}
	}}
}
