package layout

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"

	"millrace/vfs"
)

// WriteTwice replaces a file atomically with two checksummed copies of body. It is for the small files
// on which everything else depends, so that damage to one copy costs nothing.
func WriteTwice(fsys vfs.FS, path, kind string, body []byte) error {
	return vfs.WriteAtomic(fsys, path, FileMode, func(w io.Writer) error {
		for _, part := range partsOf(kind, body) {
			if _, err := w.Write(part); err != nil {
				return err
			}
		}
		return nil
	})
}

// Twice returns what WriteTwice writes.
func Twice(kind string, body []byte) []byte { return bytes.Join(partsOf(kind, body), nil) }

// partsOf does not copy body, which for a checkpoint can be large.
func partsOf(kind string, body []byte) [][]byte {
	header := Header(kind)
	sum := binary.LittleEndian.AppendUint32(nil, crc32.Update(crc32.Checksum(header, Castagnoli), Castagnoli, body))
	return [][]byte{header, body, sum, header, body, sum}
}

// ReadTwice reads what WriteTwice wrote. If one copy is damaged, it returns the other and tells notice.
func ReadTwice(fsys vfs.FS, path, kind string, notice func(error)) ([]byte, error) {
	data, err := vfs.ReadFile(fsys, path)
	if err != nil {
		return nil, err
	}
	var body []byte
	var damage *Damage
	for i, half := range [][]byte{data[:len(data)/2], data[len(data)/2:]} {
		found, err := ReadHeader(path, half)
		if err != nil {
			return nil, err
		}
		if whole, ok := CutSum(half); ok && found == kind && len(whole) >= HeaderSize {
			body = whole[HeaderSize:]
		} else {
			damage = &Damage{path, int64(i * len(half)), "one of its two copies fails its checksum. The other is whole, so nothing is lost"}
		}
	}
	if body == nil {
		return nil, &Damage{path, -1, "both of its copies fail their checksums"}
	}
	if damage != nil {
		notice(damage)
	}
	return body, nil
}
