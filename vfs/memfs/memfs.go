// Package memfs is a file system in memory that knows what has been flushed, so that tests can cut its power,
// fill it up, and fail any one operation. It has no links, and relative paths start at its root.
package memfs

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"millrace/vfs"
)

// longestName is in bytes, as on most file systems.
const longestName = 255

// FS implements vfs.FS.
type FS struct {
	mu       sync.Mutex
	root     *inode
	pending  []nameChange // not yet flushed, oldest first
	clock    uint64       // numbers inodes and name changes
	capacity int64
	locks    map[*inode]bool
	hook     func(Op) error
	now      func() time.Time
}

type inode struct {
	id           uint64
	mode         fs.FileMode
	modified     time.Time
	owner, group string

	data, flushed []byte // a file; flushed is never written to, so crashes can share it
	forgotten     []int  // sectors that a failed flush gave up on, until they are written again; never changed in place

	entries map[string]*inode // a folder
	durable map[string]binding
}

// New returns an empty file system of 1 TB, whose timestamps come from now.
func New(now func() time.Time) *FS {
	m := &FS{capacity: 1 << 40, locks: map[*inode]bool{}, now: now}
	m.root = m.newInode(fs.ModeDir | 0o755)
	return m
}

func (m *FS) newInode(mode fs.FileMode) *inode {
	m.clock++
	n := &inode{id: m.clock, mode: mode, modified: m.now(), owner: "millrace", group: "millrace"}
	if mode.IsDir() {
		n.entries, n.durable = map[string]*inode{}, map[string]binding{}
	}
	return n
}

func clean(name string) string { return filepath.ToSlash(filepath.Join("/", name)) }

func (m *FS) find(op, name string) (*inode, error) {
	n := m.root
	for part := range strings.FieldsFuncSeq(clean(name), func(r rune) bool { return r == '/' }) {
		if !n.mode.IsDir() {
			return nil, &fs.PathError{Op: op, Path: name, Err: syscall.ENOTDIR}
		}
		if len(part) > longestName {
			return nil, &fs.PathError{Op: op, Path: name, Err: syscall.ENAMETOOLONG}
		}
		if n = n.entries[part]; n == nil {
			return nil, &fs.PathError{Op: op, Path: name, Err: syscall.ENOENT}
		}
	}
	return n, nil
}

// place finds the folder in which name is to be changed.
func (m *FS) place(op, name string) (dir *inode, base string, err error) {
	dir, err = m.find(op, filepath.Dir(clean(name)))
	switch {
	case err != nil:
		return nil, "", err
	case !dir.mode.IsDir():
		return nil, "", &fs.PathError{Op: op, Path: name, Err: syscall.ENOTDIR}
	case len(filepath.Base(name)) > longestName:
		return nil, "", &fs.PathError{Op: op, Path: name, Err: syscall.ENAMETOOLONG}
	case dir.mode&0o200 == 0:
		return nil, "", &fs.PathError{Op: op, Path: name, Err: syscall.EACCES}
	}
	return dir, filepath.Base(clean(name)), nil
}

// with runs f on a path's inode, under the lock.
func (m *FS) with(op, name string, f func(*inode) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	n, err := m.find(op, name)
	if err != nil {
		return err
	}
	if err := f(n); err != nil {
		return &fs.PathError{Op: op, Path: name, Err: err}
	}
	return nil
}

// OpenFile implements vfs.FS.
func (m *FS) OpenFile(name string, flag int, perm fs.FileMode) (vfs.File, error) {
	f := &file{fs: m, name: name, writable: flag&(os.O_WRONLY|os.O_RDWR) != 0, appends: flag&os.O_APPEND != 0}
	open := func() (err error) {
		f.inode, err = m.open(name, flag, perm)
		return err
	}
	var err error
	if flag&(os.O_CREATE|os.O_TRUNC) != 0 {
		err = m.change(Op{Create, name}, open)
	} else {
		m.mu.Lock()
		err = open()
		m.mu.Unlock()
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (m *FS) open(name string, flag int, perm fs.FileMode) (*inode, error) {
	n, err := m.find("open", name)
	switch {
	case errors.Is(err, fs.ErrNotExist) && flag&os.O_CREATE != 0:
		return m.create("open", name, perm&^0o022)
	case err != nil:
		return nil, err
	case flag&os.O_EXCL != 0:
		err = syscall.EEXIST
	case n.mode.IsDir():
		err = syscall.EISDIR
	case n.mode&0o400 == 0:
		err = syscall.EACCES
	case flag&os.O_TRUNC != 0:
		n.data, n.modified = nil, m.now()
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return n, nil
}

func (m *FS) create(op, name string, mode fs.FileMode) (*inode, error) {
	dir, base, err := m.place(op, name)
	if err != nil {
		return nil, err
	}
	if dir.entries[base] != nil {
		return nil, &fs.PathError{Op: op, Path: name, Err: syscall.EEXIST}
	}
	n := m.newInode(mode)
	m.bind(link{dir, base, n})
	return n, nil
}

// Mkdir implements vfs.FS.
func (m *FS) Mkdir(name string, perm fs.FileMode) error {
	return m.change(Op{Create, name}, func() error {
		_, err := m.create("mkdir", name, fs.ModeDir|perm&^0o022)
		return err
	})
}

// Remove implements vfs.FS.
func (m *FS) Remove(name string) error {
	return m.change(Op{Remove, name}, func() error {
		dir, base, err := m.place("remove", name)
		switch {
		case err != nil:
			return err
		case dir.entries[base] == nil:
			return &fs.PathError{Op: "remove", Path: name, Err: syscall.ENOENT}
		case len(dir.entries[base].entries) > 0:
			return &fs.PathError{Op: "remove", Path: name, Err: syscall.ENOTEMPTY}
		}
		m.bind(link{dir, base, nil})
		return nil
	})
}

// Rename implements vfs.FS.
func (m *FS) Rename(from, to string) error { return m.rename(from, to, true) }

// RenameNew implements vfs.FS.
func (m *FS) RenameNew(from, to string) error { return m.rename(from, to, false) }

func (m *FS) rename(from, to string, replace bool) error {
	return m.change(Op{Rename, to}, func() error {
		fromDir, fromBase, err := m.place("rename", from)
		if err != nil {
			return err
		}
		toDir, toBase, err := m.place("rename", to)
		if err != nil {
			return err
		}
		n, old := fromDir.entries[fromBase], toDir.entries[toBase]
		switch {
		case n == nil:
			err = syscall.ENOENT
		case old != nil && (!replace || old.mode.IsDir()):
			err = syscall.EEXIST
		default:
			m.bind(link{fromDir, fromBase, nil}, link{toDir, toBase, n})
			return nil
		}
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	})
}

// Stat implements vfs.FS.
func (m *FS) Stat(name string) (info fs.FileInfo, err error) {
	err = m.with("stat", name, func(n *inode) error {
		info = n.info(filepath.Base(name))
		return nil
	})
	return info, err
}

// Lstat implements vfs.FS.
func (m *FS) Lstat(name string) (fs.FileInfo, error) { return m.Stat(name) }

// ReadDir implements vfs.FS.
func (m *FS) ReadDir(name string) (list []fs.DirEntry, err error) {
	err = m.with("readdir", name, func(n *inode) error {
		if !n.mode.IsDir() {
			return syscall.ENOTDIR
		}
		if n.mode&0o400 == 0 {
			return syscall.EACCES
		}
		for _, base := range slices.Sorted(maps.Keys(n.entries)) {
			list = append(list, fs.FileInfoToDirEntry(n.entries[base].info(base)))
		}
		return nil
	})
	return list, err
}

// Chmod implements vfs.FS. Only the owner's bits are enforced.
func (m *FS) Chmod(name string, mode fs.FileMode) error {
	return m.with("chmod", name, func(n *inode) error {
		n.mode = n.mode.Type() | mode.Perm()
		return nil
	})
}

// Chown implements vfs.FS. Any name will do.
func (m *FS) Chown(name, owner, group string) error {
	return m.with("chown", name, func(n *inode) error {
		if owner != "" {
			n.owner = owner
		}
		if group != "" {
			n.group = group
		}
		return nil
	})
}

// Chtimes implements vfs.FS.
func (m *FS) Chtimes(name string, _, modified time.Time) error {
	return m.with("chtimes", name, func(n *inode) error {
		n.modified = modified
		return nil
	})
}

// RealPath implements vfs.FS.
func (m *FS) RealPath(name string) (string, error) {
	_, err := m.Stat(name)
	return clean(name), err
}

// Writable implements vfs.FS.
func (m *FS) Writable(dir string) error {
	return m.with("write to", dir, func(n *inode) error {
		if n.mode&0o200 == 0 {
			return syscall.EACCES
		}
		return nil
	})
}

// Lock implements vfs.FS.
func (m *FS) Lock(name string) (io.Closer, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	n, err := m.open(name, os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if m.locks[n] {
		return nil, &fs.PathError{Op: "lock", Path: name, Err: vfs.ErrLocked}
	}
	m.locks[n] = true
	return heldLock{m, n}, nil
}

type heldLock struct {
	fs    *FS
	inode *inode
}

func (l heldLock) Close() error {
	l.fs.mu.Lock()
	defer l.fs.mu.Unlock()
	delete(l.fs.locks, l.inode)
	return nil
}

// Space implements vfs.FS.
func (m *FS) Space(string) (vfs.Space, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return vfs.Space{Total: m.capacity, Free: max(0, m.capacity-m.root.size())}, nil
}

func (n *inode) size() int64 {
	size := int64(len(n.data))
	for _, child := range n.entries {
		size += child.size()
	}
	return size
}
