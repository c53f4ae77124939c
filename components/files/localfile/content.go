package localfile

import (
	"bytes"
	"io"

	"millrace/vfs"
)

// Holds reports whether path is a regular file with exactly this content.
func Holds(fsys vfs.FS, path string, content *io.SectionReader) (bool, error) {
	info, err := fsys.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() != content.Size() {
		return false, err
	}
	file, err := vfs.Open(fsys, path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	chunk := min(info.Size(), 128<<10)
	ours, theirs := make([]byte, chunk), make([]byte, chunk)
	for left := info.Size(); left > 0; left -= chunk {
		n := min(left, chunk)
		if _, err := io.ReadFull(content, ours[:n]); err != nil {
			return false, err
		}
		if _, err := io.ReadFull(file, theirs[:n]); err != nil || !bytes.Equal(ours[:n], theirs[:n]) {
			return false, err
		}
	}
	return true, nil
}
