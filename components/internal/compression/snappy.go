package compression

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/snappy"
)

// The stream of Java's snappy library is this header, then blocks, each after its length. Hadoop's has no header,
// and puts the uncompressed length before that. Go's libraries handle them only as whole documents in memory.
const (
	snappyJavaMagic  = "\x82SNAPPY\x00"
	snappyJavaHeader = snappyJavaMagic + "\x00\x00\x00\x01\x00\x00\x00\x01"
	snappyJavaBlock  = 32 << 10
)

type snappyBlockWriter struct {
	w           io.Writer
	hadoop      bool
	head, block []byte
}

func newSnappyJavaWriter(w io.Writer, _ int) (io.WriteCloser, error) {
	_, err := io.WriteString(w, snappyJavaHeader)
	return &snappyBlockWriter{w: w}, err
}

func (s *snappyBlockWriter) Write(p []byte) (n int, err error) {
	for chunk := range slices.Chunk(p, snappyJavaBlock) {
		if s.head, s.block = s.head[:0], snappy.Encode(s.block[:cap(s.block)], chunk); s.hadoop {
			s.head = binary.BigEndian.AppendUint32(s.head, uint32(len(chunk)))
		}
		s.head = binary.BigEndian.AppendUint32(s.head, uint32(len(s.block)))
		if _, err := s.w.Write(s.head); err != nil {
			return n, err
		}
		if _, err := s.w.Write(s.block); err != nil {
			return n, err
		}
		n += len(chunk)
	}
	return n, nil
}

func (*snappyBlockWriter) Close() error { return nil }

// A snappyJavaReader also reads one bare block without the header, as Java's does.
type snappyJavaReader struct {
	in            *bufio.Reader
	reserve       func(int64) error
	reserved      int64
	packed        bytes.Buffer
	block, unread []byte
}

func newSnappyJavaReader(in *bufio.Reader, m Memory) (io.Reader, error) {
	r := &snappyJavaReader{in: in, reserve: m.Reserve}
	if r.atHeader() {
		return r, nil
	}
	return r, r.decode(-1)
}

func (r *snappyJavaReader) atHeader() bool {
	head, _ := r.in.Peek(len(snappyJavaMagic)) // an error comes again at the next read
	return string(head) == snappyJavaMagic
}

func (r *snappyJavaReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.atHeader() {
			if _, err := r.in.Discard(len(snappyJavaHeader)); err != nil {
				return 0, io.ErrUnexpectedEOF
			}
			continue
		}
		var length [4]byte
		if _, err := io.ReadFull(r.in, length[:]); err != nil {
			return 0, err
		}
		if err := r.decode(int64(binary.BigEndian.Uint32(length[:]))); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

var errSnappyLength = errors.New("a block's length does not fit its data")

// decode reads a block of some length, or with -1, one that runs to the end.
func (r *snappyJavaReader) decode(length int64) error {
	const mostGain = 32 // snappy spends at least three bytes on a copy of 64
	head, _ := r.in.Peek(binary.MaxVarintLen32)
	size, width := binary.Uvarint(head)
	if width <= 0 || size > math.MaxInt32 {
		return errSnappyLength
	}
	longest := int64(size + size/6 + 32)
	if length > longest || length >= 0 && int64(size) > mostGain*length {
		return errSnappyLength
	}
	if need := int64(size) + longest; need > r.reserved {
		if err := r.reserve(need - r.reserved); err != nil {
			return err
		}
		r.reserved = need
	}
	if length >= 0 {
		longest = length
	}
	r.packed.Reset()
	n, err := r.packed.ReadFrom(io.LimitReader(r.in, longest))
	switch {
	case err != nil:
		return err
	case n < length || int64(size) > mostGain*n:
		return io.ErrUnexpectedEOF
	}
	r.block, err = snappy.DecodeStrict(r.block[:cap(r.block)], r.packed.Bytes())
	r.unread = r.block
	return err
}

// A snappyFramedWriter starts even an empty stream with the header, without which Java does not read it.
type snappyFramedWriter struct {
	*s2.Writer
	out     io.Writer
	started bool
}

func newSnappyFramedWriter(w io.Writer, _ int) (io.WriteCloser, error) {
	return &snappyFramedWriter{Writer: s2.NewWriter(w, s2.WriterSnappyCompat(), s2.WriterConcurrency(1)), out: w}, nil
}

func (s *snappyFramedWriter) Reset(w io.Writer) { s.Writer.Reset(w); s.out, s.started = w, false }

func (s *snappyFramedWriter) Write(p []byte) (int, error) {
	s.started = s.started || len(p) > 0
	return s.Writer.Write(p)
}

func (s *snappyFramedWriter) Close() error {
	if s.started {
		return s.Writer.Close()
	}
	_, err := io.WriteString(s.out, "\xff\x06\x00\x00sNaPpY")
	return err
}
