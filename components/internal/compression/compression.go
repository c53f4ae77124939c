// Package compression holds the stream compression formats that NiFi's components share, under NiFi's names.
package compression

import (
	"bufio"
	stdbzip2 "compress/bzip2"
	"errors"
	"io"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
)

// A Format is one way to compress a stream.
type Format struct {
	Name      string // as "Compression Format" stores it
	Extension string
	MediaType string // what NiFi labels its output with

	recognizes []string // the media types that stand for it
	writer     func(w io.Writer, level int) (io.WriteCloser, error)
	reader     func(r *bufio.Reader, m Memory) (io.Reader, error) // nil if it is only written
	footer     string                                             // the two bytes that end a whole stream, if its reader does not insist on them
	idle       idleWriters
}

// Memory bounds what decompressing holds at once.
type Memory struct {
	// Window is the largest window or dictionary that a stream may ask for. Past it the error is [ErrWindow].
	Window int
	// Reserve is asked before a block is held that is as large as the stream says.
	Reserve func(bytes int64) error
}

// ErrWindow says that a stream needs a larger [Memory.Window].
var ErrWindow = errors.New("its window is too large")

// Formats holds every format. No writer starts a goroutine, since that of a FlowFile which fails is never closed.
var Formats = []*Format{
	{
		Name: "gzip", Extension: ".gz", MediaType: "application/gzip", recognizes: []string{"application/gzip", "application/x-gzip"},
		writer: func(w io.Writer, level int) (io.WriteCloser, error) { return gzip.NewWriterLevel(w, level) },
		reader: func(r *bufio.Reader, _ Memory) (io.Reader, error) { return gzip.NewReader(r) },
	},
	{
		Name: "deflate", Extension: ".zlib", MediaType: "application/gzip", recognizes: []string{"application/deflate", "application/x-deflate"},
		writer: func(w io.Writer, level int) (io.WriteCloser, error) { return zlib.NewWriterLevel(w, level) },
		reader: func(r *bufio.Reader, _ Memory) (io.Reader, error) { return zlib.NewReader(r) },
	},
	{
		Name: "bzip2", Extension: ".bz2", MediaType: "application/x-bzip2", recognizes: []string{"application/bzip2", "application/x-bzip2"},
		writer: func(w io.Writer, _ int) (io.WriteCloser, error) {
			return bzip2.NewWriter(w, &bzip2.WriterConfig{Level: bzip2.BestCompression})
		},
		reader: func(r *bufio.Reader, _ Memory) (io.Reader, error) { return stdbzip2.NewReader(r), nil },
	},
	{
		Name: "xz-lzma2", Extension: ".xz", MediaType: "application/x-xz", recognizes: []string{"application/x-xz"}, footer: "YZ",
		writer: func(w io.Writer, level int) (io.WriteCloser, error) {
			return xz.WriterConfig{DictCap: max(level<<20, 256<<10)}.NewWriter(w)
		},
		reader: func(r *bufio.Reader, m Memory) (io.Reader, error) {
			return xz.ReaderConfig{DictCap: m.Window}.NewReader(r)
		},
	},
	{
		Name: "lzma", Extension: ".lzma", MediaType: "application/x-lzma", recognizes: []string{"application/x-lzma"},
		writer: func(w io.Writer, _ int) (io.WriteCloser, error) {
			return lzma.WriterConfig{DictCap: 1 << 20}.NewWriter(w)
		},
		reader: func(r *bufio.Reader, m Memory) (io.Reader, error) {
			return lzma.ReaderConfig{DictCap: m.Window}.NewReader(r)
		},
	},
	{
		Name: "snappy", Extension: ".snappy", MediaType: "application/x-snappy", recognizes: []string{"application/x-snappy"},
		writer: newSnappyJavaWriter, reader: newSnappyJavaReader,
	},
	{
		Name: "snappy-hadoop", Extension: ".snappy", MediaType: "application/x-snappy-hadoop", recognizes: []string{"application/x-snappy-hadoop"},
		writer: func(w io.Writer, _ int) (io.WriteCloser, error) { return &snappyBlockWriter{w: w, hadoop: true}, nil },
	},
	{
		Name: "snappy framed", Extension: ".sz", MediaType: "application/x-snappy-framed", recognizes: []string{"application/x-snappy-framed"},
		writer: newSnappyFramedWriter,
		reader: func(r *bufio.Reader, _ Memory) (io.Reader, error) {
			return s2.NewReader(r, s2.ReaderMaxBlockSize(64<<10)), nil
		},
	},
	{
		Name: "lz4-framed", Extension: ".lz4", MediaType: "application/x-lz4-framed", recognizes: []string{"application/x-lz4-framed"},
		writer: func(w io.Writer, _ int) (io.WriteCloser, error) {
			z := lz4.NewWriter(w)
			return z, z.Apply(lz4.BlockSizeOption(lz4.Block256Kb))
		},
		reader: func(r *bufio.Reader, _ Memory) (io.Reader, error) { return lz4.NewReader(r), nil },
	},
	{
		Name: "zstd", Extension: ".zst", MediaType: "application/zstd", recognizes: []string{"application/zstd"},
		writer: func(w io.Writer, level int) (io.WriteCloser, error) {
			// NiFi spreads its levels over zstd's by doubling them.
			return zstd.NewWriter(w, zstd.WithEncoderLevel(zstd.EncoderLevelFromZstd(2*level)), zstd.WithEncoderConcurrency(1),
				zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true), zstd.WithZeroFrames(true))
		},
		reader: func(r *bufio.Reader, m Memory) (io.Reader, error) {
			return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(uint64(m.Window)))
		},
	},
	{
		Name: "brotli", Extension: ".br", MediaType: "application/x-brotli", recognizes: []string{"application/x-brotli"},
		writer: func(w io.Writer, level int) (io.WriteCloser, error) { return brotli.NewWriterLevel(w, level), nil },
		reader: func(r *bufio.Reader, _ Memory) (io.Reader, error) { return brotli.NewReader(r), nil },
	},
}

// Named returns the format with a name, or nil.
func Named(name string) *Format { return find(func(f *Format) bool { return f.Name == name }) }

// OfMediaType returns the format that a mime.type stands for, or nil.
func OfMediaType(mediaType string) *Format {
	return find(func(f *Format) bool { return slices.Contains(f.recognizes, mediaType) })
}

func find(match func(*Format) bool) *Format {
	if i := slices.IndexFunc(Formats, match); i >= 0 {
		return Formats[i]
	}
	return nil
}
