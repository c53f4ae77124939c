package journal

import (
	"bytes"
	"encoding/binary"
	"slices"

	"millrace/internal/store/layout"
	"millrace/vfs"
)

// A Frame is one entry of the log.
type Frame struct {
	Seq     uint64
	Payload []byte
	end     int
}

// A Segment is what could be read of one file, without its torn tail.
type Segment struct {
	Path   string
	Frames []Frame
	// Damage lists the flaws among what had been flushed. Frames holds what lies on both sides of them.
	Damage []*layout.Damage

	last      uint64 // the sequence number of its last frame
	end, size int64
	tail      []byte // from its last mark to end
}

// Read reads one segment. sealed says that a later one exists, so that all of this one had been flushed.
func Read(fsys vfs.FS, dir string, number uint64, sealed bool) (*Segment, error) {
	path := layout.Path(dir, number, Suffix)
	data, err := vfs.ReadFile(fsys, path)
	if err != nil {
		return nil, err
	}
	found, err := layout.ReadHeader(path, data)
	if err != nil {
		return nil, err
	}
	s := scan(path, data, sealed)
	if found != kind {
		s.Damage = slices.Insert(s.Damage, 0, &layout.Damage{Path: path, What: "its header fails its checksum"})
	}
	return s, nil
}

func scan(path string, data []byte, sealed bool) *Segment {
	s := &Segment{Path: path, size: int64(len(data))}
	frames, flaws := walk(path, data)
	flushed := EmptySize // the first mark was flushed with the header
	for _, f := range frames {
		if len(f.Payload) == 0 {
			flushed = max(flushed, f.end-markSize) // a mark does not vouch for itself, and one that is torn can be a single bit off
		} else if sealed {
			flushed = max(flushed, f.end)
		}
	}
	torn := len(data)
	for _, flaw := range flaws {
		if flaw.Offset < int64(flushed) {
			s.Damage = append(s.Damage, flaw)
		} else {
			torn = min(torn, int(flaw.Offset))
		}
	}
	lastMark := 0
	for _, f := range frames {
		if f.end > torn {
			break
		}
		if len(f.Payload) > 0 {
			s.Frames = append(s.Frames, f)
		} else {
			lastMark = f.end - markSize
		}
		s.last, s.end, s.tail = f.Seq, int64(f.end), data[lastMark:f.end]
	}
	return s
}

// walk finds every frame that passes its checksum, and the places between them that do not.
func walk(path string, data []byte) (frames []Frame, flaws []*layout.Damage) {
	salt := saltOf(data)
	for at := layout.HeaderSize; at < len(data) || len(frames)+len(flaws) == 0; {
		if f, ok := frameAt(data, at, salt); ok {
			frames, at = append(frames, f), f.end
			continue
		}
		flaw := &layout.Damage{Path: path, Offset: int64(at), What: "a frame fails its checksum"}
		flaws = append(flaws, flaw)
		next := nextFrame(data, at+1, salt)
		if f, ok := mend(data[min(at, next):next], salt); ok {
			f.end += at
			frames, flaw.What, next = append(frames, f), "one bit of a frame is flipped", f.end
		}
		at = next
	}
	return frames, flaws
}

// saltOf takes the salt from the segment's first frame, a mark, or if that is damaged from the one after it.
// Failing that, the first may be one bit off, or the last mark has it too.
func saltOf(data []byte) []byte {
	for _, at := range []int{layout.HeaderSize, layout.HeaderSize + markSize} {
		if len(data) >= at+markSize {
			if _, ok := frameAt(data, at, data[at:at+8]); ok {
				return data[at : at+8]
			}
		}
	}
	if len(data) >= EmptySize {
		if first := slices.Clone(data[layout.HeaderSize:EmptySize]); flipBack(first) {
			return first[:8]
		}
	}
	for at := len(data) - markSize; at > layout.HeaderSize; at-- {
		if binary.LittleEndian.Uint64(data[at+lengthAt:]) == 0 { // a mark's length and witness
			if _, ok := frameAt(data, at, data[at:at+8]); ok {
				return data[at : at+8]
			}
		}
	}
	return nil
}

func frameAt(data []byte, at int, salt []byte) (Frame, bool) {
	if salt == nil || len(data)-at < markSize || !bytes.HasPrefix(data[at:], salt) {
		return Frame{}, false
	}
	length := int64(binary.LittleEndian.Uint32(data[at+lengthAt:]))
	if length > int64(len(data)-at-markSize) {
		return Frame{}, false
	}
	end := at + markSize + int(length)
	body, ok := layout.CutSum(data[at:end])
	return Frame{binary.LittleEndian.Uint64(body[8:]), body[headerSize:], end}, ok
}

// nextFrame relies on the salt, which no user's data inside a frame can know.
func nextFrame(data []byte, from int, salt []byte) int {
	for salt != nil && from < len(data) {
		i := bytes.Index(data[from:], salt)
		if i < 0 {
			break
		}
		if _, ok := frameAt(data, from+i, salt); ok {
			return from + i
		}
		from += i + 1
	}
	return len(data)
}
