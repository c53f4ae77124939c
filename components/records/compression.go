package records

import (
	"encoding/binary"
	"io"
	"slices"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// compressions holds the formats by the values of "Compression Format". Only gzip has a level.
// None starts a goroutine, since the writer of a FlowFile that fails is never closed.
var compressions = map[string]struct {
	mimeType string
	open     func(w io.Writer, level int) (io.WriteCloser, error)
}{
	"gzip": {"application/gzip", func(w io.Writer, level int) (io.WriteCloser, error) {
		return gzip.NewWriterLevel(w, level)
	}},
	"bzip2": {"application/x-bzip2", func(w io.Writer, _ int) (io.WriteCloser, error) {
		return bzip2.NewWriter(w, nil)
	}},
	"xz-lzma2": {"application/x-xz", func(w io.Writer, _ int) (io.WriteCloser, error) {
		return xz.WriterConfig{DictCap: 1 << 20}.NewWriter(w)
	}},
	"snappy": {"application/x-snappy", func(w io.Writer, _ int) (io.WriteCloser, error) {
		_, err := io.WriteString(w, snappyJavaHeader)
		return &snappyJavaWriter{w: w}, err
	}},
	"snappy framed": {"application/x-snappy-framed", func(w io.Writer, _ int) (io.WriteCloser, error) {
		return s2.NewWriter(w, s2.WriterSnappyCompat(), s2.WriterConcurrency(1)), nil
	}},
	"zstd": {"application/zstd", func(w io.Writer, _ int) (io.WriteCloser, error) {
		return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true))
	}},
}

// compressing is an encoder whose output goes through a compressor.
type compressing struct {
	encoder
	packer io.Closer
}

func (c compressing) Close() error {
	if err := c.encoder.Close(); err != nil {
		return err
	}
	return c.packer.Close()
}

// The stream of Java's snappy library: this header, then blocks, each after its length.
// Go's libraries write it only from a whole document in memory.
const (
	snappyJavaHeader = "\x82SNAPPY\x00\x00\x00\x00\x01\x00\x00\x00\x01"
	snappyJavaBlock  = 32 << 10
)

type snappyJavaWriter struct {
	w     io.Writer
	block []byte
}

func (s *snappyJavaWriter) Write(p []byte) (n int, err error) {
	for chunk := range slices.Chunk(p, snappyJavaBlock) {
		s.block = snappy.Encode(s.block[:cap(s.block)], chunk)
		if err := binary.Write(s.w, binary.BigEndian, uint32(len(s.block))); err != nil {
			return n, err
		}
		if _, err := s.w.Write(s.block); err != nil {
			return n, err
		}
		n += len(chunk)
	}
	return n, nil
}

func (*snappyJavaWriter) Close() error { return nil }
