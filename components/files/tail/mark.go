package tail

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc64"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"millrace/components/files/localfile"
	"millrace/proc"
)

// A mark says how much of one file has been taken. It belongs to the file and not to its name, and lasts as long as the file.
type mark struct {
	Origin string `json:"origin"`         // the tailed name that the file had, or was rolled from
	Path   string `json:"path,omitempty"` // its name now; empty if it is known only by an open handle

	Position int64  `json:"position"`
	Checksum uint64 `json:"checksum"` // see checksum

	// As of the last look.
	Device   uint64 `json:"device"`
	Inode    uint64 `json:"inode"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"` // Unix nanoseconds

	Missing time.Time `json:"missing,omitzero"` // since when it cannot be found
}

func (m *mark) rolled() bool { return m.Path != m.Origin }

func (m *mark) stamp() localfile.Stamp {
	return localfile.Stamp{Device: m.Device, Inode: m.Inode, Size: m.Size, Modified: m.Modified}
}

func (m *mark) saw(info fs.FileInfo) {
	s := localfile.StampOf(info)
	m.Device, m.Inode, m.Size, m.Modified, m.Missing = s.Device, s.Inode, s.Size, s.Modified, time.Time{}
}

// sameInode is true of every file where there are no inodes. The content alone then tells files apart.
func (m *mark) sameInode(info fs.FileInfo) bool {
	s := localfile.StampOf(info)
	return s.Device == m.Device && s.Inode == m.Inode
}

// continuedBy reports whether content starts with what has been taken.
func (m *mark) continuedBy(content io.ReaderAt) (bool, error) {
	sum, err := checksum(content, m.Position)
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	return sum == m.Checksum, err
}

const sampleSize = 2048

var checksumTable = crc64.MakeTable(crc64.ECMA)

// checksum covers the start of the content and what lies just before a position, so it costs the same for a file of any size.
func checksum(content io.ReaderAt, position int64) (sum uint64, _ error) {
	sample := make([]byte, min(position, sampleSize))
	for _, at := range []int64{0, position - int64(len(sample))} {
		if n, err := content.ReadAt(sample, at); n < len(sample) {
			return 0, err
		}
		sum = crc64.Update(sum, checksumTable, sample)
	}
	return sum, nil
}

// The keys of the state, which must never change.
const markPrefix, settingsKey, startedKey = "file.", "tailing", "started"

func loadMarks(state proc.State) (map[string]*mark, error) {
	marks := map[string]*mark{}
	for key := range state.Keys() {
		if text, _ := state.Get(key); strings.HasPrefix(key, markPrefix) {
			m := &mark{}
			if err := json.Unmarshal([]byte(text), m); err != nil {
				return nil, fmt.Errorf("The state's entry %s cannot be read: %w. Clear the state", proc.Quote(key), err)
			}
			m.Origin, m.Path = unescapePath(m.Origin), unescapePath(m.Path)
			marks[key] = m
		}
	}
	return marks, nil
}

func (m *mark) String() string {
	stored := *m
	stored.Origin, stored.Path = escapePath(m.Origin), escapePath(m.Path)
	text, _ := json.Marshal(stored) // it has only plain fields
	return string(text)
}

// escapePath keeps a name that is not UTF-8, which JSON would change.
func escapePath(path string) string {
	quoted := strconv.Quote(path)
	return quoted[1 : len(quoted)-1]
}

func unescapePath(text string) string {
	path, _ := strconv.Unquote(`"` + text + `"`) // escapePath wrote it
	return path
}
