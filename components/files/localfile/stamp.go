// Package localfile holds what every component that touches the host's files must get right: telling one version
// of a file from the next, keeping out of Millrace's own folders and of places that data names, and deleting
// or moving a file durably.
package localfile

import (
	"fmt"
	"io"
	"io/fs"

	"millrace/vfs"
)

// A Stamp tells one version of a file from another of the same name.
type Stamp struct {
	Device, Inode uint64
	Size          int64
	Modified      int64 // Unix nanoseconds
}

// StampOf returns the stamp of the file that info describes.
func StampOf(info fs.FileInfo) Stamp {
	d := vfs.DetailsOf(info)
	return Stamp{d.Device, d.Inode, info.Size(), info.ModTime().UnixNano()}
}

// String returns the form that debts store, which must never change.
func (s Stamp) String() string {
	return fmt.Sprintf("%d:%d:%d:%d", s.Device, s.Inode, s.Size, s.Modified)
}

// Extends reports whether s is the same file as earlier, and longer.
func (s Stamp) Extends(earlier Stamp) bool {
	return s.Device == earlier.Device && s.Inode == earlier.Inode && s.Size > earlier.Size
}

// Read hands consume the bytes of a regular file that had the stamp before, and returns its stamp afterwards.
// If the two differ, consume may have seen parts of two versions.
func Read(fsys vfs.FS, path string, before Stamp, consume func(io.Reader) error) (after Stamp, err error) {
	file, err := vfs.Open(fsys, path)
	if err != nil {
		return Stamp{}, err
	}
	defer file.Close()
	// The bound keeps a fast writer from being chased for ever. Files such as those of /proc claim to be empty.
	var content io.Reader = file
	if before.Size > 0 {
		content = io.NewSectionReader(file, 0, before.Size)
	}
	if err := consume(content); err != nil {
		return Stamp{}, err
	}
	info, err := file.Stat()
	if err != nil {
		return Stamp{}, err
	}
	return StampOf(info), nil
}
