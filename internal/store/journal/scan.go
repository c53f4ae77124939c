package journal

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/bits"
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
	flushed := layout.HeaderSize + markSize // the first mark was flushed with the header
	for _, f := range frames {
		if len(f.Payload) == 0 || sealed {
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
	for _, f := range frames {
		if f.end > torn {
			break
		}
		if len(f.Payload) > 0 {
			s.Frames = append(s.Frames, f)
		}
		s.last, s.end = f.Seq, int64(f.end)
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
		if at < next && mend(data[at:next]) {
			if f, ok := frameAt(data, at, salt); ok {
				frames, flaw.What = append(frames, f), "one bit of a frame is flipped"
			}
		}
		at = next
	}
	return frames, flaws
}

// saltOf takes the salt from the segment's first frame, a mark, or if that is damaged from the one after it.
func saltOf(data []byte) []byte {
	for _, at := range []int{layout.HeaderSize, layout.HeaderSize + markSize} {
		if len(data) >= at+markSize {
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
	length := int64(binary.LittleEndian.Uint32(data[at+16:]))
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

// mend corrects a frame in which exactly one bit is flipped. A CRC is linear, so the difference between the stored
// and the computed sum is the sum of the error alone, and each position of a single bit gives a different one.
func mend(frame []byte) bool {
	n := len(frame) - layout.SumSize
	if len(frame) < markSize {
		return false
	}
	sum := crc32.Checksum(frame[:n], layout.Castagnoli)
	difference := sum ^ binary.LittleEndian.Uint32(frame[n:])
	if bits.OnesCount32(difference) == 1 {
		binary.LittleEndian.PutUint32(frame[n:], sum)
		return true
	}
	for bit := range 8 {
		effect := layout.Castagnoli[1<<bit]
		for at := n - 1; at >= 0; at-- {
			if effect == difference {
				frame[at] ^= 1 << bit
				return true
			}
			effect = layout.Castagnoli[byte(effect)] ^ effect>>8
		}
	}
	return false
}
