package vfs

import (
	"errors"
	"io/fs"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Sync leaves out the timestamps, so that overwriting flushed blocks needs no file system commit.
func (f osFile) Sync() error {
	conn, err := f.SyscallConn()
	if err != nil {
		return err
	}
	var syncErr error = unix.EINTR
	for err == nil && errors.Is(syncErr, unix.EINTR) {
		err = conn.Control(func(fd uintptr) { syncErr = unix.Fdatasync(int(fd)) })
	}
	if err == nil && syncErr != nil {
		err = &fs.PathError{Op: "flush", Path: f.Name(), Err: syncErr}
	}
	return err
}

// startWriting sends the bytes on their way without waiting, so that many files' writes reach the disk together.
// It promises nothing, and leaves any error for Sync to report.
func (f osFile) startWriting() {
	if conn, err := f.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { _ = unix.SyncFileRange(int(fd), 0, 0, unix.SYNC_FILE_RANGE_WRITE) })
	}
}

func renameExclusive(from, to string) error {
	return unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE)
}

func statDetails(st *syscall.Stat_t) Details {
	return Details{Device: st.Dev, Inode: st.Ino, Accessed: time.Unix(st.Atim.Unix())}
}
