// Package layout holds what all the store's files have in common: the header with its format version,
// numbered names, the checksum, and the error that reports damage. docs/storage-format.md describes the files.
package layout

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"millrace/vfs"
)

// Version is the format that this build writes, and the newest that it reads.
const Version = 1

// The store's files hold users' data, and are for their owner alone.
const (
	DirMode  fs.FileMode = 0o700
	FileMode fs.FileMode = 0o600
)

// Castagnoli is the table of the checksum used throughout.
var Castagnoli = crc32.MakeTable(crc32.Castagnoli)

// SumSize is the size of a checksum.
const SumSize = 4

// AppendSum appends the checksum of data[from:].
func AppendSum(data []byte, from int) []byte {
	return binary.LittleEndian.AppendUint32(data, crc32.Checksum(data[from:], Castagnoli))
}

// CutSum returns data without its final checksum, and whether that is right.
func CutSum(data []byte) ([]byte, bool) {
	n := len(data) - SumSize
	if n < 0 {
		return nil, false
	}
	return data[:n], crc32.Checksum(data[:n], Castagnoli) == binary.LittleEndian.Uint32(data[n:])
}

// HeaderSize is the size of the header that starts every file.
const HeaderSize = 32

// Header returns the header of a kind of file.
func Header(kind string) []byte {
	return AppendSum(fmt.Appendf(nil, "%-*s\n", HeaderSize-SumSize-1, fmt.Sprintf("millrace %s %d", kind, Version)), 0)
}

// ErrNewer means that a file is in a format that this build does not know.
var ErrNewer = errors.New("it was written by a newer Millrace. Upgrade, or use another data folder")

// ReadHeader returns the kind of file that data starts, or "" if its header is damaged.
func ReadHeader(path string, data []byte) (kind string, err error) {
	text, ok := CutSum(data[:min(len(data), HeaderSize)])
	var version int
	if n, _ := fmt.Sscanf(string(text), "millrace %s %d", &kind, &version); !ok || n != 2 {
		return "", nil
	}
	if version > Version {
		return "", fmt.Errorf("%s has format version %d: %w", path, version, ErrNewer)
	}
	return kind, nil
}

// Damage reports bytes that are not as they were flushed.
type Damage struct {
	Path   string
	Offset int64 // negative if it is the whole file
	What   string
}

func (d *Damage) Error() string {
	if d.Offset < 0 {
		return fmt.Sprintf("%s is damaged: %s", d.Path, d.What)
	}
	return fmt.Sprintf("%s is damaged at byte %d: %s", d.Path, d.Offset, d.What)
}

// IsDamage reports whether err is or wraps a [Damage].
func IsDamage(err error) bool {
	_, ok := errors.AsType[*Damage](err)
	return ok
}

// Path returns the path of a numbered file.
func Path(dir string, number uint64, suffix string) string {
	return filepath.Join(dir, fmt.Sprintf("%012d%s", number, suffix))
}

// A Numbered is a numbered file in a folder.
type Numbered struct {
	Number uint64
	fs.FileInfo
}

// List returns a folder's numbered files with a suffix, in order.
func List(fsys vfs.FS, dir, suffix string) ([]Numbered, error) {
	entries, err := fsys.ReadDir(dir)
	var files []Numbered
	for _, e := range entries {
		digits, ok := strings.CutSuffix(e.Name(), suffix)
		number, numberErr := strconv.ParseUint(digits, 10, 64)
		if !ok || numberErr != nil {
			continue
		}
		if info, err := e.Info(); err == nil {
			files = append(files, Numbered{number, info})
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return files, err
}

// RemoveUnfinished removes the numbered files that a crash left half written.
func RemoveUnfinished(fsys vfs.FS, dir, suffix string) error {
	files, err := List(fsys, dir, suffix+vfs.TempSuffix)
	for _, f := range files {
		err = errors.Join(err, fsys.Remove(filepath.Join(dir, f.Name())))
	}
	return err
}
