package excel

import (
	"io"
	"slices"
	"unicode/utf16"
)

// This file follows [MS-CFB], version 3.

const (
	sectorBytes    = 512
	idsInSector    = sectorBytes / 4
	idsInHeader    = 109
	leastBigStream = 4096 // a shorter one would belong in the mini stream

	difatSector = 0xFFFFFFFC
	fatSector   = 0xFFFFFFFD
	endOfChain  = 0xFFFFFFFE
	noSector    = 0xFFFFFFFF
)

// writeCompound writes a container of one stream, which may gain zeros at its end.
// The sectors are those of the stream, the directory, the FAT, and the DIFAT that lists the FAT's.
func writeCompound(w io.Writer, name string, stream []byte) error {
	data := uint32((max(len(stream), leastBigStream) + sectorBytes - 1) / sectorBytes)
	var fats, difats uint32
	for fats*idsInSector < data+1+fats+difats {
		if fats++; fats > idsInHeader+difats*(idsInSector-1) {
			difats++
		}
	}
	fat, fatIDs := slices.Repeat([]uint32{noSector}, int(fats*idsInSector)), slices.Repeat([]uint32{noSector}, int(idsInHeader+difats*(idsInSector-1)))
	for i := range data {
		fat[i] = i + 1
	}
	fat[data-1], fat[data] = endOfChain, endOfChain
	for i := range fats {
		fat[data+1+i], fatIDs[i] = fatSector, data+1+i
	}
	difatID := func(i uint32) uint32 {
		if i == difats {
			return endOfChain
		}
		return data + 1 + fats + i
	}
	var difat []uint32
	for i := range difats {
		fat[difatID(i)] = difatSector
		difat = append(append(difat, fatIDs[idsInHeader+i*(idsInSector-1):][:idsInSector-1]...), difatID(i+1))
	}

	const minor, major, byteOrder, sectorShift, miniShift = 0x3E, 3, 0xFFFE, 9, 6
	header := appendUnits(slices.Concat(compoundMagic, make([]byte, 16)), []uint16{minor, major, byteOrder, sectorShift, miniShift, 0, 0, 0})
	header = appendIDs(appendIDs(header, 0, fats, data, 0, leastBigStream, endOfChain, 0, difatID(0), difats), fatIDs[:idsInHeader]...)
	const unused, isStream, isRoot = 0, 2, 5
	tail := slices.Concat(make([]byte, int(data)*sectorBytes-len(stream)),
		directoryEntry("Root Entry", isRoot, 1, endOfChain, 0), directoryEntry(name, isStream, noSector, 0, data*sectorBytes),
		directoryEntry("", unused, noSector, 0, 0), directoryEntry("", unused, noSector, 0, 0))
	for _, part := range [][]byte{header, stream, appendIDs(appendIDs(tail, fat...), difat...)} {
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}

func appendIDs(dst []byte, ids ...uint32) []byte {
	for _, id := range ids {
		dst = little.AppendUint32(dst, id)
	}
	return dst
}

func directoryEntry(name string, kind byte, child, start, size uint32) []byte {
	const black = 1
	entry := make([]byte, 68, 128)
	if name != "" {
		little.PutUint16(entry[64:], uint16(2+copy(entry, appendUnits(nil, utf16.Encode([]rune(name))))))
		entry[66], entry[67] = kind, black
	}
	entry = append(appendIDs(entry, noSector, noSector, child), make([]byte, 36)...) // no siblings, class, state or times
	return appendIDs(entry, start, size, 0)
}
