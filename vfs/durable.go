package vfs

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// Open opens a file for reading.
func Open(fsys FS, name string) (File, error) { return fsys.OpenFile(name, os.O_RDONLY, 0) }

// ReadFile returns a whole file.
func ReadFile(fsys FS, name string) ([]byte, error) { return ReadFileInto([]byte{}, fsys, name) }

// ReadFileInto is ReadFile into a buffer, if that is large enough.
func ReadFileInto(buffer []byte, fsys FS, name string) ([]byte, error) {
	f, err := Open(fsys, name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	data := slices.Grow(buffer[:0], int(info.Size()))[:info.Size()]
	n, err := io.ReadFull(f, data)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil // it has been cut short since its size was read, as a journal's segment is when it is closed
	}
	return data[:n], err
}

// MkdirAll makes a folder and its missing parents, durably.
func MkdirAll(fsys FS, dir string, perm fs.FileMode) error {
	if info, err := fsys.Stat(dir); err == nil && info.IsDir() {
		return nil
	}
	dir = filepath.Clean(dir)
	parent := filepath.Dir(dir)
	if parent != dir {
		if err := MkdirAll(fsys, parent, perm); err != nil {
			return err
		}
	}
	if err := fsys.Mkdir(dir, perm); err != nil {
		if info, statErr := fsys.Stat(dir); statErr != nil || !info.IsDir() {
			return err
		}
		return fsys.SyncDir(parent) // whoever made it meanwhile may not have flushed yet
	}
	err := fsys.SyncDir(parent)
	if err != nil {
		_ = fsys.Remove(dir) // if it stayed, the next call would take it for durable
	}
	return err
}

// SyncAbove makes the names that lead to dir durable, which MkdirAll takes for granted of folders that it finds.
// It stops at a folder that this process may not change, and so cannot have changed.
func SyncAbove(fsys FS, dir string) error {
	dir, err := fsys.RealPath(dir)
	for parent := filepath.Dir(dir); err == nil && parent != dir && fsys.Writable(parent) == nil; dir, parent = parent, filepath.Dir(parent) {
		if err = fsys.SyncDir(parent); errors.Is(err, fs.ErrPermission) {
			err = nil // one that may be written but not read allows no flush
		}
	}
	return err
}

// TempSuffix ends the name of a file that WriteAtomic has not finished. After a crash, the folder's owner removes it.
const TempSuffix = ".tmp"

// WriteAtomic creates or replaces a file, durably: after a crash it is either as it was or whole.
func WriteAtomic(fsys FS, name string, perm fs.FileMode, write func(io.Writer) error) error {
	temp := name + TempSuffix
	f, err := fsys.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, perm)
	if err != nil {
		return err
	}
	if err = write(f); err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = fsys.Rename(temp, name)
	}
	if err != nil {
		_ = fsys.Remove(temp) // the first error is the one that matters
		return err
	}
	return fsys.SyncDir(filepath.Dir(name))
}

// WriteFile is WriteAtomic for bytes at hand.
func WriteFile(fsys FS, name string, data []byte, perm fs.FileMode) error {
	return WriteAtomic(fsys, name, perm, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// StartWriting sends a file's bytes on their way, where the system can, so that its flush has less to wait for. It promises nothing.
func StartWriting(f File) {
	if f, ok := f.(interface{ startWriting() }); ok {
		f.startWriting()
	}
}

// Uncache gives back the memory in which the system keeps a flushed file, where it can. It promises nothing.
func Uncache(f File) {
	if f, ok := f.(interface{ uncache() }); ok {
		f.uncache()
	}
}

// SyncAll flushes many files and returns each one's error. Where they cannot share one flush, theirs overlap,
// which lets the file system and the disk share their commits among them.
func SyncAll(files []File) []error {
	const lanes = 256
	if errs := syncTogether(files); errs != nil {
		return errs
	}
	for _, f := range files {
		StartWriting(f)
	}
	return Overlap(lanes, files, File.Sync)
}

// Overlap does work on each item, on so many at a time, and returns each one's error.
func Overlap[T any](lanes int, items []T, work func(T) error) []error {
	errs := make([]error, len(items))
	var wg sync.WaitGroup
	for lane := range min(lanes, len(items)) {
		wg.Go(func() {
			for i := lane; i < len(items); i += lanes {
				errs[i] = work(items[i])
			}
		})
	}
	wg.Wait()
	return errs
}
