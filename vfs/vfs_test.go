package vfs_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"millrace/vfs"
	"millrace/vfs/memfs"
)

// onBoth runs a test on the real file system and on memfs, which holds the one to the other's behaviour.
func onBoth(t *testing.T, test func(t *testing.T, fsys vfs.FS, at func(string) string)) {
	run := func(t *testing.T, fsys vfs.FS, root string) {
		test(t, fsys, func(name string) string { return filepath.Join(root, name) })
	}
	t.Run("os", func(t *testing.T) { run(t, vfs.OS, t.TempDir()) })
	t.Run("memfs", func(t *testing.T) { run(t, memfs.New(time.Now), "/") })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func write(t *testing.T, fsys vfs.FS, name, text string) {
	t.Helper()
	must(t, vfs.WriteFile(fsys, name, []byte(text), 0o644))
}

func wantFile(t *testing.T, fsys vfs.FS, name, want string) {
	t.Helper()
	if got, err := vfs.ReadFile(fsys, name); err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

func wantNames(t *testing.T, fsys vfs.FS, dir string, want ...string) {
	t.Helper()
	entries, err := fsys.ReadDir(dir)
	must(t, err)
	var got []string
	for _, e := range entries {
		got = append(got, e.Name())
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s has %q, want %q", dir, got, want)
	}
}

func TestReadingAndWriting(t *testing.T) {
	onBoth(t, func(t *testing.T, fsys vfs.FS, at func(string) string) {
		f, err := fsys.OpenFile(at("a"), os.O_RDWR|os.O_CREATE, 0o644)
		must(t, err)
		_, err = io.WriteString(f, "abcdef")
		must(t, err)
		must(t, f.Truncate(2))
		_, err = f.WriteAt([]byte("z"), 4)
		must(t, err)
		if n, err := f.ReadAt(make([]byte, 9), 3); n != 2 || !errors.Is(err, io.EOF) {
			t.Errorf("a read past the end gave %d, %v", n, err)
		}
		must(t, errors.Join(f.Sync(), f.Close()))
		wantError(t, f.Close(), fs.ErrClosed)
		wantFile(t, fsys, at("a"), "ab\x00\x00z")

		for _, step := range []struct {
			flag int
			want string
		}{{os.O_TRUNC, "x"}, {os.O_APPEND, "xx"}} {
			f, err = fsys.OpenFile(at("a"), os.O_WRONLY|step.flag, 0)
			must(t, err)
			_, err = io.WriteString(f, "x")
			must(t, errors.Join(err, f.Close()))
			wantFile(t, fsys, at("a"), step.want)
		}
	})
}

func TestErrors(t *testing.T) {
	onBoth(t, func(t *testing.T, fsys vfs.FS, at func(string) string) {
		must(t, vfs.MkdirAll(fsys, at("d"), 0o755))
		write(t, fsys, at("d/a"), "A")
		_, err := fsys.OpenFile(at("d/a"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		wantError(t, err, fs.ErrExist)
		wantError(t, fsys.Mkdir(at("d"), 0o755), fs.ErrExist)
		_, openErr := vfs.Open(fsys, at("none"))
		_, realErr := fsys.RealPath(at("none"))
		_, listErr := fsys.ReadDir(at("none"))
		for _, err := range []error{
			openErr, realErr, listErr, fsys.Remove(at("none")), fsys.SyncDir(at("none")), fsys.Writable(at("none")),
			fsys.Rename(at("none"), at("b")), fsys.RenameNew(at("d/a"), at("none/b")),
		} {
			wantError(t, err, fs.ErrNotExist)
		}
		if fsys.Rename(at("d/a"), at(strings.Repeat("n", 256))) == nil {
			t.Error("a name of 256 bytes was accepted")
		}
		if fsys.Remove(at("d")) == nil || vfs.MkdirAll(fsys, at("d/a/b"), 0o755) == nil {
			t.Error("a full folder was removed, or a folder made inside a file")
		}
	})
}

func TestRename(t *testing.T) {
	onBoth(t, func(t *testing.T, fsys vfs.FS, at func(string) string) {
		write(t, fsys, at("b"), "B")
		write(t, fsys, at("a"), "A")
		before, err := fsys.Stat(at("a"))
		must(t, err)
		wantError(t, fsys.RenameNew(at("a"), at("b")), fs.ErrExist)
		wantFile(t, fsys, at("b"), "B")
		must(t, fsys.RenameNew(at("a"), at("c")))
		wantNames(t, fsys, at("."), "b", "c")
		must(t, fsys.Rename(at("c"), at("b")))
		must(t, fsys.Rename(at("b"), at("b")))
		wantFile(t, fsys, at("b"), "A")
		after, err := fsys.Stat(at("b"))
		must(t, err)
		if vfs.DetailsOf(before).Inode != vfs.DetailsOf(after).Inode {
			t.Error("a rename changed the inode")
		}
	})
}

func TestMetadata(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has neither modes nor owners by name")
	}
	onBoth(t, func(t *testing.T, fsys vfs.FS, at func(string) string) {
		write(t, fsys, at("a"), "A")
		when := time.Unix(1e9, 0)
		must(t, errors.Join(fsys.Chmod(at("a"), 0o640), fsys.Chtimes(at("a"), time.Time{}, when)))
		info, err := fsys.Lstat(at("a"))
		must(t, err)
		d := vfs.DetailsOf(info)
		if info.Mode() != 0o640 || !info.ModTime().Equal(when) || d.Owner == "" || d.Group == "" || d.Inode == 0 {
			t.Errorf("got %v, %v, %+v", info.Mode(), info.ModTime(), d)
		}
		must(t, fsys.Chown(at("a"), d.Owner, d.Group))
		if space, err := fsys.Space(at(".")); err != nil || space.Total <= 0 || space.Free > space.Total {
			t.Errorf("space is %+v, %v", space, err)
		}
	})
}

func TestLock(t *testing.T) {
	onBoth(t, func(t *testing.T, fsys vfs.FS, at func(string) string) {
		held, err := fsys.Lock(at("lock"))
		must(t, err)
		_, err = fsys.Lock(at("lock"))
		wantError(t, err, vfs.ErrLocked)
		must(t, held.Close())
		held, err = fsys.Lock(at("lock"))
		must(t, err)
		must(t, held.Close())
	})
}
