package vfs

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
)

const openFlags = 0

// IsNoSpace reports whether err means that a disk or a quota is full.
func IsNoSpace(err error) bool {
	return errors.Is(err, windows.ERROR_DISK_FULL) || errors.Is(err, windows.ERROR_HANDLE_DISK_FULL) || errors.Is(err, syscall.ENOSPC)
}

// IsCrossDevice reports whether a rename failed because its two names are on different file systems.
func IsCrossDevice(err error) bool {
	return errors.Is(err, windows.ERROR_NOT_SAME_DEVICE) || errors.Is(err, syscall.EXDEV)
}

func (osFS) Rename(from, to string) error    { return move(from, to, windows.MOVEFILE_REPLACE_EXISTING) }
func (osFS) RenameNew(from, to string) error { return move(from, to, 0) }

func move(from, to string, flags uint32) error {
	source, err := windows.UTF16PtrFromString(from)
	if err != nil {
		return renameError(from, to, err)
	}
	target, err := windows.UTF16PtrFromString(to)
	if err != nil {
		return renameError(from, to, err)
	}
	return renameError(from, to, windows.MoveFileEx(source, target, flags|windows.MOVEFILE_WRITE_THROUGH))
}

// SyncDir only checks that the folder is there: NTFS logs names in order, and renames are written through.
func (osFS) SyncDir(name string) error {
	_, err := os.Stat(name)
	return err
}

// Writable only checks that the folder is there: access lists are judged when a file is touched.
func (osFS) Writable(dir string) error {
	_, err := os.Stat(dir)
	return err
}

func (osFS) Chown(name, _, _ string) error {
	return &fs.PathError{Op: "chown", Path: name, Err: errors.ErrUnsupported}
}

func (osFS) Space(dir string) (Space, error) {
	var free, total uint64
	path, err := windows.UTF16PtrFromString(dir)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(path, &free, &total, nil)
	}
	if err != nil {
		return Space{}, &fs.PathError{Op: "measure", Path: dir, Err: err}
	}
	return Space{Total: int64(total), Free: int64(free)}, nil
}

func lock(f *os.File) error {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(f.Fd()), flags, 0, 1, 0, new(windows.Overlapped))
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return ErrLocked
	}
	return err
}

func osDetails(info fs.FileInfo) Details {
	data, ok := info.Sys().(*syscall.Win32FileAttributeData)
	if !ok {
		return Details{}
	}
	return Details{Accessed: time.Unix(0, data.LastAccessTime.Nanoseconds()), Created: time.Unix(0, data.CreationTime.Nanoseconds())}
}
