//go:build linux || darwin

package vfs_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"millrace/vfs"
)

func TestOpeningAPipeDoesNotWait(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	must(t, syscall.Mkfifo(pipe, 0o600))
	f, err := vfs.Open(vfs.OS, pipe)
	must(t, err)
	must(t, f.Close())
}

func TestLinks(t *testing.T) {
	dir, err := vfs.OS.RealPath(t.TempDir())
	must(t, err)
	file, link, dangling := filepath.Join(dir, "file"), filepath.Join(dir, "link"), filepath.Join(dir, "dangling")
	write(t, vfs.OS, file, "A")
	must(t, os.Symlink("file", link))
	must(t, os.Symlink("nothing", dangling))
	if got, err := vfs.OS.RealPath(link); got != file {
		t.Errorf("the link leads to %q, %v", got, err)
	}
	wantError(t, vfs.OS.RenameNew(file, dangling), fs.ErrExist)
}

func TestChownNamesAnUnknownUser(t *testing.T) {
	if err := vfs.OS.Chown(t.TempDir(), "no-such-user", ""); err == nil || err.Error() != "user: unknown user no-such-user" {
		t.Errorf("got %v", err)
	}
}
