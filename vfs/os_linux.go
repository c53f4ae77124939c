package vfs

import (
	"cmp"
	"errors"
	"io/fs"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// control makes a system call on the file, and again if a signal interrupts it.
func (f osFile) control(call func(fd int) error) error {
	conn, err := f.SyscallConn()
	if err != nil {
		return err
	}
	var callErr error = unix.EINTR
	for err == nil && errors.Is(callErr, unix.EINTR) {
		err = conn.Control(func(fd uintptr) { callErr = call(int(fd)) })
	}
	return cmp.Or(err, callErr)
}

// Sync leaves out the timestamps, so that overwriting flushed blocks needs no file system commit.
func (f osFile) Sync() error { return f.flushError(f.control(unix.Fdatasync)) }

func (f osFile) flushError(cause error) error {
	if cause == nil {
		return nil
	}
	return &fs.PathError{Op: "flush", Path: f.Name(), Err: cause}
}

// startWriting sends the bytes on their way without waiting, so that many files' writes reach the disk together.
// It promises nothing, and leaves any error for Sync to report.
func (f osFile) startWriting() {
	_ = f.control(func(fd int) error { return unix.SyncFileRange(fd, 0, 0, unix.SYNC_FILE_RANGE_WRITE) })
}

func (f osFile) uncache() {
	_ = f.control(func(fd int) error { return unix.Fadvise(fd, 0, 0, unix.FADV_DONTNEED) })
}

func renameExclusive(from, to string) error {
	return unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE)
}

func statDetails(st *syscall.Stat_t) Details {
	return Details{Device: st.Dev, Inode: st.Ino, Accessed: time.Unix(st.Atim.Unix())}
}
