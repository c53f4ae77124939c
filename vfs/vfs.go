// Package vfs is the file system that the store and the file components use. [OS] is the real one;
// package memfs has one in memory that can lose power.
//
// What survives a power cut is only what was flushed: a file's bytes by [File.Sync], and a name
// (a create, rename or remove) by [FS.SyncDir] on its folder.
package vfs

import (
	"errors"
	"io"
	"io/fs"
	"time"
)

// FS is a file system. Paths are the host's, and errors match those of package os (fs.ErrNotExist and so on).
type FS interface {
	// OpenFile takes the flags of os.OpenFile.
	OpenFile(name string, flag int, perm fs.FileMode) (File, error)
	Stat(name string) (fs.FileInfo, error)
	Lstat(name string) (fs.FileInfo, error)
	// ReadDir lists a folder, sorted by name.
	ReadDir(name string) ([]fs.DirEntry, error)
	Mkdir(name string, perm fs.FileMode) error
	Remove(name string) error
	// Rename replaces whatever is at the new name, atomically.
	Rename(from, to string) error
	// RenameNew fails with fs.ErrExist if the new name is taken, however late it was taken.
	RenameNew(from, to string) error
	SyncDir(name string) error
	Chmod(name string, mode fs.FileMode) error
	// Chown takes names or numeric ids. An empty one is left as it is.
	Chown(name, owner, group string) error
	Chtimes(name string, accessed, modified time.Time) error
	// RealPath returns the absolute path of something that exists, with links resolved.
	RealPath(name string) (string, error)
	// Writable reports why this process may not create or remove entries in a folder, or nil if it may.
	Writable(dir string) error
	// Lock creates the file if need be and locks it against other processes, or fails with ErrLocked.
	// The lock ends with the process.
	Lock(name string) (io.Closer, error)
	// Space describes the disk that holds a folder.
	Space(dir string) (Space, error)
}

// File is an open file.
type File interface {
	io.ReadWriteCloser
	io.ReaderAt
	io.WriterAt
	Stat() (fs.FileInfo, error)
	Truncate(size int64) error
	// Sync makes the file's bytes and size durable.
	Sync() error
}

// Space is the size of a disk, and how much of it this process may still use.
type Space struct{ Total, Free int64 }

// ErrLocked is returned by Lock when another process holds the lock.
var ErrLocked = errors.New("locked by another process")

// Details is what a file system knows of a file beyond fs.FileInfo. A field that it lacks is zero.
type Details struct {
	Device, Inode     uint64 // together they tell one file from another of the same name
	Owner, Group      string
	Accessed, Created time.Time
}

// DetailsOf returns the details behind info, which came from an FS or a File.
func DetailsOf(info fs.FileInfo) Details {
	if d, ok := info.Sys().(Details); ok {
		return d
	}
	return osDetails(info)
}
