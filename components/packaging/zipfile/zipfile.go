// Package zipfile reads zip archives in constant memory.
//
// Unlike archive/zip it walks the directory without keeping it, so a million entries cost no more than one.
// It also reads the times in local headers, refuses entries that overlap, and decrypts.
package zipfile

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
)

const (
	localSignature     = "PK\x03\x04"
	directorySignature = "PK\x01\x02"
	endSignature       = "PK\x05\x06"
	end64Signature     = "PK\x06\x06"
	locatorSignature   = "PK\x06\x07"

	localLen     = 30
	directoryLen = 46
	endLen       = 22
	end64Len     = 56
	locatorLen   = 20
)

var (
	le = binary.LittleEndian

	errNoDirectory = errors.New("it is not a zip archive, or its end is missing")
	errDirectory   = errors.New("the archive's directory is damaged")
	errSplit       = errors.New("it is one part of a split archive. Join the parts first")
	errOverlap     = errors.New("its data overlaps that of another entry, as in a zip bomb")
)

// An Archive is an open zip file. It is for one goroutine, which reads one entry at a time.
type Archive struct {
	data, directory io.ReaderAt
	prefix          int64 // bytes before the archive proper, such as a program that extracts it
	start, end      int64 // of the directory
	count           uint64
	buffer          *bufio.Reader
	inflater        io.ReadCloser
}

// Open finds an archive's directory. data and directory both read the whole file: the two parts are
// read by turns, so each can have a buffer of its own.
func Open(data, directory io.ReaderAt, size int64) (*Archive, error) {
	tail, err := readAt(directory, max(0, size-endLen-math.MaxUint16), min(size, endLen+math.MaxUint16))
	if err != nil {
		return nil, err
	}
	at := findEnd(tail)
	if at < 0 {
		return nil, errNoDirectory
	}
	end := tail[at:]
	a := &Archive{data: data, directory: directory, end: size - int64(len(end)), count: uint64(le.Uint16(end[10:]))}
	a.buffer = bufio.NewReaderSize(nil, 16<<10)
	disk, length, offset := uint32(le.Uint16(end[4:])), uint64(le.Uint32(end[12:])), uint64(le.Uint32(end[16:]))
	if a.end >= end64Len+locatorLen {
		end64, err := readAt(directory, a.end-end64Len-locatorLen, end64Len+locatorLen)
		if err != nil {
			return nil, err
		}
		if startsWith(end64, end64Signature) && startsWith(end64[end64Len:], locatorSignature) {
			a.end -= end64Len + locatorLen
			disk, a.count, length, offset = le.Uint32(end64[16:]), le.Uint64(end64[32:]), le.Uint64(end64[40:]), le.Uint64(end64[48:])
		}
	}
	if disk != 0 {
		return nil, errSplit
	}
	if length > uint64(a.end) || offset > uint64(a.end)-length {
		return nil, errDirectory
	}
	a.start = a.end - int64(length)
	a.prefix = a.start - int64(offset)
	return a, a.checkPrefix()
}

// findEnd returns the last end record whose comment fits, since a comment may itself hold the signature.
func findEnd(tail []byte) int {
	for at := len(tail) - endLen; at >= 0; at-- {
		if startsWith(tail[at:], endSignature) && at+endLen+int(le.Uint16(tail[at+20:])) <= len(tail) {
			return at
		}
	}
	return -1
}

// checkPrefix refuses to skip what is itself an archive: two were joined, or one was cut just after another inside it.
func (a *Archive) checkPrefix() error {
	if a.prefix < localLen {
		return nil
	}
	head, err := readAt(a.data, 0, localLen)
	if err == nil && startsWith(head, localSignature) {
		return errors.New("the archive's directory covers only its last part: it is cut short, or several archives were joined")
	}
	return err
}

// Entries yields the entries in the directory's order. An error is the last thing yielded.
func (a *Archive) Entries() iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		var count uint64
		var used int64
		previous := &Entry{header: -1}
		for at := a.start; at < a.end; count++ {
			e, length, err := a.entryAt(at)
			// Entries are nearly always in order. Those that are not still cannot claim more bytes than there are.
			if err == nil {
				used += localLen + e.packedSize
				if used > a.start || e.header >= previous.header && e.header < previous.header+localLen+previous.packedSize && count > 0 {
					err = errOverlap
				}
			}
			if err != nil {
				yield(nil, fmt.Errorf("entry %d: %w", count+1, err))
				return
			}
			if !yield(e, nil) {
				return
			}
			at, previous = at+length, e
		}
		// Old tools let the count wrap.
		if uint16(count) != uint16(a.count) && a.count != math.MaxUint16 {
			yield(nil, errDirectory)
		}
	}
}

func (a *Archive) entryAt(at int64) (e *Entry, length int64, err error) {
	if a.end-at < directoryLen {
		return nil, 0, errDirectory
	}
	h, err := readAt(a.directory, at, directoryLen)
	if err != nil {
		return nil, 0, err
	}
	nameLen, extraLen := int64(le.Uint16(h[28:])), int64(le.Uint16(h[30:]))
	length = directoryLen + nameLen + extraLen + int64(le.Uint16(h[32:]))
	if !startsWith(h, directorySignature) || length > a.end-at {
		return nil, 0, errDirectory
	}
	rest, err := readAt(a.directory, at+directoryLen, nameLen+extraLen)
	if err != nil {
		return nil, 0, err
	}
	e = newEntry(a, h, rest[:nameLen], rest[nameLen:])
	if e.Size < 0 || e.packedSize < 0 || e.header < 0 || e.header > a.start || e.packedSize > a.start-a.prefix-e.header-localLen {
		return nil, 0, errDirectory
	}
	e.header += a.prefix
	return e, length, nil
}

func readAt(r io.ReaderAt, off, n int64) ([]byte, error) {
	data := make([]byte, n)
	if got, err := r.ReadAt(data, off); got < len(data) {
		return nil, cmp.Or(unexpected(err), io.ErrUnexpectedEOF)
	}
	return data, nil
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func startsWith(data []byte, signature string) bool { return bytes.HasPrefix(data, []byte(signature)) }
