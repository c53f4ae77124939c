package content

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sort"

	"millrace/flowfile"
	"millrace/internal/store/layout"
	"millrace/vfs"
)

// An Extent is a stretch of a segment, by the offsets at which it was written.
type Extent struct {
	Segment  uint64
	From, To int64
}

// ExtentOf returns the blocks that a claim needs. The claim must not be inline.
func ExtentOf(c flowfile.Claim) Extent {
	blocks := (c.Start + c.Len + BlockSize - 1) / BlockSize
	end := min(blocks*BlockSize, c.BlobLen) + blocks*layout.SumSize
	return Extent{c.Segment, c.Blob + c.Start/BlockSize*stride, c.Blob + end}
}

// Merge sorts extents and joins those that overlap or touch, in place.
func Merge(extents []Extent) []Extent {
	slices.SortFunc(extents, func(a, b Extent) int {
		return cmp.Or(cmp.Compare(a.Segment, b.Segment), cmp.Compare(a.From, b.From))
	})
	merged := extents[:0]
	for _, e := range extents {
		if n := len(merged) - 1; n >= 0 && merged[n].Segment == e.Segment && e.From <= merged[n].To {
			merged[n].To = max(merged[n].To, e.To)
		} else {
			merged = append(merged, e)
		}
	}
	return merged
}

// Thin rewrites a sealed segment with nothing but the merged extents. Their claims stay valid,
// so a FlowFile that is parked for months keeps only its own blocks, and no record of it has to change.
func (s *Store) Thin(segment uint64, keep []Extent) error {
	table := binary.LittleEndian.AppendUint32(layout.Header(thinKind), uint32(len(keep)))
	for _, e := range keep {
		table = binary.LittleEndian.AppendUint64(table, uint64(e.From))
		table = binary.LittleEndian.AppendUint64(table, uint64(e.To))
	}
	table = layout.AppendSum(table, layout.HeaderSize)
	defer s.forget(segment)
	return vfs.WriteAtomic(s.opt.FS, s.path(segment), layout.FileMode, func(w io.Writer) error {
		defer s.forget(segment) // Windows cannot replace a file that is open
		_, err := w.Write(table)
		buf := make([]byte, readAhead*stride)
		for _, e := range keep {
			for at := e.From; at < e.To && err == nil; at += int64(len(buf)) {
				part := buf[:min(e.To-at, int64(len(buf)))]
				if err = s.readRaw(segment, part, at); err == nil {
					_, err = w.Write(part)
				}
			}
		}
		if err == nil { // every block depends on the table, so the file ends with a copy and its size
			_, err = w.Write(binary.LittleEndian.AppendUint32(table, uint32(len(table))))
		}
		return err
	})
}

// A keptRange says where in a thinned segment's file the bytes written from..to are now.
type keptRange struct{ from, to, now int64 }

func locate(kept []keptRange, at, size int64) (int64, bool) {
	i := sort.Search(len(kept), func(i int) bool { return kept[i].to > at })
	if i == len(kept) || at < kept[i].from || at+size > kept[i].to {
		return 0, false
	}
	return kept[i].now + at - kept[i].from, true
}

const countSize, entrySize = 4, 16

// readKept returns a thinned segment's table, or nil for a plain segment. One with a damaged header and
// no table at its end counts as plain: the blocks' checksums will judge.
func readKept(f *file) ([]keptRange, error) {
	kind, kept, err := readTable(f, 0)
	if kind == plainKind || kept != nil || err != nil && !layout.IsDamage(err) {
		return kept, err
	}
	info, statErr := f.Stat()
	if statErr != nil {
		return nil, statErr
	}
	size, end := make([]byte, countSize), info.Size()-countSize
	if _, readErr := f.ReadAt(size, max(0, end)); readErr == nil {
		if _, kept, _ = readTable(f, max(0, end-int64(binary.LittleEndian.Uint32(size)))); kept != nil {
			err = nil
		}
	}
	return kept, err
}

func readTable(f *file, at int64) (kind string, kept []keptRange, err error) {
	head := make([]byte, layout.HeaderSize+countSize)
	if _, err := f.ReadAt(head, at); err != nil && !errors.Is(err, io.EOF) {
		return "", nil, err
	}
	if kind, err = layout.ReadHeader(f.path, head); kind != thinKind {
		return kind, nil, err
	}
	count := int64(binary.LittleEndian.Uint32(head[layout.HeaderSize:]))
	size := countSize + count*entrySize + layout.SumSize
	raw, err := io.ReadAll(io.NewSectionReader(f, at+layout.HeaderSize, size))
	if err != nil {
		return kind, nil, err
	}
	table, ok := layout.CutSum(raw)
	if !ok || int64(len(raw)) != size {
		return kind, nil, &layout.Damage{Path: f.path, Offset: at + layout.HeaderSize, What: "its table of ranges fails its checksum"}
	}
	kept, now := make([]keptRange, 0, count), layout.HeaderSize+size
	for entry := range slices.Chunk(table[countSize:], entrySize) {
		r := keptRange{int64(binary.LittleEndian.Uint64(entry)), int64(binary.LittleEndian.Uint64(entry[8:])), now}
		kept, now = append(kept, r), now+r.to-r.from
	}
	return kind, kept, nil
}
