package memfs

import (
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"millrace/vfs"
)

type file struct {
	fs                        *FS
	inode                     *inode
	name                      string
	offset                    int64
	writable, appends, closed bool
}

func (f *file) usable(op string, write bool) error {
	switch {
	case f.closed:
		return &fs.PathError{Op: op, Path: f.name, Err: fs.ErrClosed}
	case write && !f.writable:
		return &fs.PathError{Op: op, Path: f.name, Err: syscall.EBADF}
	}
	return nil
}

func (f *file) Read(p []byte) (int, error) {
	n, err := f.ReadAt(p, f.offset)
	f.offset += int64(n)
	if n > 0 {
		err = nil
	}
	return n, err
}

func (f *file) ReadAt(p []byte, off int64) (int, error) {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	if err := f.usable("read", false); err != nil {
		return 0, err
	}
	n := copy(p, f.inode.data[min(off, int64(len(f.inode.data))):])
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (f *file) Write(p []byte) (int, error) {
	if f.appends {
		info, _ := f.Stat()
		f.offset = info.Size()
	}
	n, err := f.WriteAt(p, f.offset)
	f.offset += int64(n)
	return n, err
}

// WriteAt writes what fits when the disk fills up, as a real one does.
func (f *file) WriteAt(p []byte, off int64) (n int, err error) {
	err = f.fs.change(Op{Write, f.name}, func() error {
		if err := f.usable("write", true); err != nil {
			return err
		}
		size, end := int64(len(f.inode.data)), off+int64(len(p))
		if end > size {
			f.resize(min(end, size+max(0, f.fs.capacity-f.fs.root.size())))
		}
		n = copy(f.inode.data[min(off, int64(len(f.inode.data))):], p)
		f.inode.modified = f.fs.now()
		f.inode.forgotten = slices.DeleteFunc(slices.Clone(f.inode.forgotten), func(at int) bool { return off < int64(at+sectorSize) && int64(at) < end })
		if n < len(p) {
			return &fs.PathError{Op: "write", Path: f.name, Err: syscall.ENOSPC}
		}
		return nil
	})
	return n, err
}

func (f *file) resize(size int64) {
	data := f.inode.data
	f.inode.data = append(data, make([]byte, max(0, size-int64(len(data))))...)[:size]
}

func (f *file) Truncate(size int64) error {
	return f.fs.change(Op{Write, f.name}, func() error {
		if err := f.usable("truncate", true); err != nil {
			return err
		}
		f.resize(size)
		return nil
	})
}

// Sync fails as Linux does: the bytes can still be read, but no later flush writes them.
func (f *file) Sync() error {
	err := f.fs.change(Op{Sync, f.name}, func() error {
		if err := f.usable("flush", false); err != nil {
			return err
		}
		f.inode.flushed = f.inode.writtenBack()
		return nil
	})
	if err != nil {
		f.fs.mu.Lock()
		defer f.fs.mu.Unlock()
		f.inode.forget()
	}
	return err
}

func (f *file) Stat() (fs.FileInfo, error) {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	return f.inode.info(filepath.Base(f.name)), nil
}

func (f *file) Close() error {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	err := f.usable("close", false)
	f.closed = true
	return err
}

type fileInfo struct {
	name     string
	size     int64
	mode     fs.FileMode
	modified time.Time
	details  vfs.Details
}

func (n *inode) info(name string) fs.FileInfo {
	details := vfs.Details{Device: 1, Inode: n.id, Owner: n.owner, Group: n.group, Accessed: n.modified}
	return &fileInfo{name, int64(len(n.data)), n.mode, n.modified, details}
}

func (i *fileInfo) Name() string       { return i.name }
func (i *fileInfo) Size() int64        { return i.size }
func (i *fileInfo) Mode() fs.FileMode  { return i.mode }
func (i *fileInfo) ModTime() time.Time { return i.modified }
func (i *fileInfo) IsDir() bool        { return i.mode.IsDir() }
func (i *fileInfo) Sys() any           { return i.details }
