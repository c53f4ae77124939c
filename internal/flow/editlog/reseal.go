package editlog

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"

	"millrace/internal/store/layout"
	"millrace/vfs"
)

// Reseal passes every secret in the snapshot and in all edits through the key again, one file at a time, and counts them.
// A damaged line stays damaged, but keeps no value under an old key either. The log must have been closed.
func (l *Log) Reseal() (total int, err error) {
	path := filepath.Join(l.dir, snapshotName)
	if err := l.fsys.Remove(path + vfs.TempSuffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	body, err := layout.ReadTwice(l.fsys, path, snapshotKind, func(error) {}) // Open has told of it
	if err == nil {
		body, total, err = l.key.Reseal(body)
	}
	if err == nil {
		err = layout.WriteTwice(l.fsys, path, snapshotKind, body)
	}
	if err != nil {
		return total, err
	}
	err = l.rewrite(func(line []byte) ([]byte, error) {
		resealed, count, err := l.key.Reseal(line)
		if total += count; err != nil || !isWhole(line) {
			return resealed, err
		}
		return lineOf(bytes.TrimSuffix(resealed[sumWidth:], []byte("\n"))), nil
	})
	return total, err
}
