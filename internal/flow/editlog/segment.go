package editlog

import (
	"bytes"
	"fmt"
	"hash/crc32"

	"github.com/go-json-experiment/json"

	"millrace/internal/store/layout"
	"millrace/vfs"
)

const (
	segmentSuffix = ".edits"
	segmentHeader = "millrace edits 1\n"
	sumWidth      = len("00000000 ")
)

// A segment is a header and then a line for each edit: its checksum in hex, a space, and its JSON.
// It is named after the number of its first edit.
type segment struct {
	path  string
	first uint64
	lines [][]byte // each with its line feed, except perhaps the last
}

func encodeLine(e *Edit) ([]byte, error) {
	body, err := json.Marshal(e)
	return lineOf(body), err
}

func decodeLine(line []byte) (*Edit, bool) {
	e := &Edit{}
	body, ok := bodyOf(line)
	return e, ok && json.Unmarshal(body, e) == nil
}

func lineOf(body []byte) []byte {
	return fmt.Appendf(nil, "%08x %s\n", crc32.Checksum(body, layout.Castagnoli), body)
}

func bodyOf(line []byte) ([]byte, bool) {
	if len(line) <= sumWidth || line[len(line)-1] != '\n' {
		return nil, false
	}
	body := line[sumWidth : len(line)-1]
	return body, bytes.Equal(line[:sumWidth], fmt.Appendf(nil, "%08x ", crc32.Checksum(body, layout.Castagnoli)))
}

func readSegment(fsys vfs.FS, dir string, first uint64) (*segment, error) {
	s := &segment{path: layout.Path(dir, first, segmentSuffix), first: first}
	data, err := vfs.ReadFile(fsys, s.path)
	if err != nil {
		return nil, err
	}
	// The snapshot says which version the folder has, and is guarded against damage as this line is not.
	for line := range bytes.Lines(data[min(len(data), len(segmentHeader)):]) {
		s.lines = append(s.lines, line)
	}
	return s, nil
}

// edit returns the i'th edit, with its secrets sealed.
func (s *segment) edit(i int) (*Edit, error) {
	e, ok := decodeLine(s.lines[i])
	if !ok {
		return nil, &Damage{s.path, i + 2}
	}
	return e, nil
}

// Damage is a line of the log that is not as it was written.
type Damage struct {
	Path string
	Line int
}

func (d *Damage) Error() string { return fmt.Sprintf("line %d of %s is damaged", d.Line, d.Path) }

func writeSegment(fsys vfs.FS, dir string, first uint64, lines [][]byte) error {
	data := append([]byte(segmentHeader), bytes.Join(lines, nil)...)
	return vfs.WriteFile(fsys, layout.Path(dir, first, segmentSuffix), data, 0o600)
}

// rewrite passes each line through convert, and replaces the file of each segment in which one comes back different.
// There must be no edits after the snapshot, or the log must have been closed.
func (l *Log) rewrite(convert func(line []byte) ([]byte, error)) error {
	for _, first := range l.firsts {
		s, err := readSegment(l.fsys, l.dir, first)
		if err != nil {
			return err
		}
		changed := false
		for i, line := range s.lines {
			if s.lines[i], err = convert(line); err != nil {
				return err
			}
			changed = changed || !bytes.Equal(s.lines[i], line)
		}
		if changed {
			if err := writeSegment(l.fsys, l.dir, first, s.lines); err != nil {
				return err
			}
		}
	}
	return nil
}
