// Package avro reads and writes Avro's binary encoding, in container files and as bare records.
package avro

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// MediaType is what NiFi labels Avro with.
const MediaType = "application/avro-binary"

// The keys of a file's metadata that Avro itself uses.
const (
	SchemaKey = "avro.schema"
	CodecKey  = "avro.codec"
)

// Limits on a container file.
const (
	MaxHeader = 16 << 20
	MaxBlock  = 256 << 20 // compressed or not
	// maxWeightless is how many more values a block may have than bytes, since a null takes none.
	maxWeightless = 1 << 20
)

const (
	magic      = "Obj\x01"
	blockBytes = 64 << 10 // at which a written block ends
)

var errCut = errors.New("the Avro data ends too soon, so it was cut short or has another schema")

// IsReserved reports whether a key of the metadata is Avro's own.
func IsReserved(key string) bool { return strings.HasPrefix(key, "avro.") }

// Metadata is the header of a container file.
type Metadata map[string]string

// Schema returns the text of the file's schema.
func (m Metadata) Schema() string { return m[SchemaKey] }

// Codec returns the name of the compression of the file's blocks.
func (m Metadata) Codec() string { return cmp.Or(m[CodecKey], "null") }

// File reads a container file a block at a time.
type File struct {
	Metadata
	MaxBlock int64
	// Reserve, if set, is asked for the memory of a large block.
	Reserve func(bytes int64) error

	in            *bufio.Reader
	sync          [16]byte
	stored, plain bytes.Buffer
	reserved      int64
}

// Open reads a file's header.
func Open(r io.Reader) (*File, error) {
	f := &File{Metadata: Metadata{}, MaxBlock: MaxBlock, in: bufio.NewReader(r)}
	if head, err := f.in.Peek(len(magic)); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	} else if string(head) != magic {
		return nil, errors.New(`it is not an Avro file with a schema: it does not start with "Obj"`)
	}
	if err := f.readHeader(); err != nil {
		return nil, fmt.Errorf("the Avro header cannot be read: %w", err)
	}
	return f, nil
}

func (f *File) readHeader() error {
	_, _ = f.in.Discard(len(magic)) // it has been peeked at
	for room := int64(MaxHeader); ; {
		count, err := f.long()
		if count < 0 && err == nil {
			count = -count
			_, err = f.long()
		}
		if err != nil {
			return err
		} else if count == 0 {
			break
		}
		for range count {
			var pair [2]string
			for i := range pair {
				if err := f.readSized(room); err != nil {
					return err
				}
				pair[i], room = f.stored.String(), room-int64(f.stored.Len())-16
			}
			f.Metadata[pair[0]] = pair[1]
		}
	}
	if f.Schema() == "" {
		return errors.New("it has no schema")
	}
	_, err := io.ReadFull(f.in, f.sync[:])
	return unexpected(err)
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errCut
	}
	return err
}

func (f *File) long() (int64, error) {
	n, err := binary.ReadVarint(f.in)
	return n, unexpected(err)
}

// readSized reads a length, and so many bytes into f.stored.
func (f *File) readSized(limit int64) error {
	size, err := f.long()
	if err != nil {
		return err
	} else if size < 0 || size > limit {
		return fmt.Errorf("a part of the Avro file claims %d bytes, and the limit is %d MB", size, max(0, limit)>>20)
	}
	f.stored.Reset()
	return f.fill(&f.stored, f.in, size, true)
}

// fill copies up to size bytes, or exactly so many. It takes memory as they come, since a size may be false.
func (f *File) fill(dst *bytes.Buffer, src io.Reader, size int64, exactly bool) error {
	const step = 1 << 20
	for size > 0 {
		if need := 2 * int64(f.stored.Len()+f.plain.Len()); need > f.reserved+step && f.Reserve != nil {
			if err := f.Reserve(need - f.reserved); err != nil {
				return err
			}
			f.reserved = need
		}
		n, err := io.CopyN(dst, src, min(size, step))
		if errors.Is(err, io.EOF) && !exactly {
			return nil
		} else if err != nil {
			return unexpected(err)
		}
		size -= n
	}
	return nil
}

// StoredBlock returns the number of values in the next block, and its bytes as they are stored, or io.EOF.
// They are valid until the next call.
func (f *File) StoredBlock() (count int64, data []byte, err error) {
	if _, err := f.in.Peek(1); err != nil {
		return 0, nil, err
	}
	if count, err = f.long(); err != nil {
		return 0, nil, err
	}
	if err := f.readSized(f.MaxBlock); err != nil {
		return 0, nil, err
	}
	var sync [16]byte
	if _, err := io.ReadFull(f.in, sync[:]); err != nil {
		return 0, nil, unexpected(err)
	}
	if sync != f.sync || count < 0 || count > MaxBlock+maxWeightless {
		return 0, nil, errors.New("an Avro block is damaged: its count or its marker is wrong")
	}
	return count, f.stored.Bytes(), nil
}

// Block is StoredBlock with the bytes decompressed.
func (f *File) Block() (count int64, data []byte, err error) {
	if count, data, err = f.StoredBlock(); err != nil {
		return 0, nil, err
	}
	c, err := codecNamed(f.Codec())
	if err != nil {
		return 0, nil, err
	}
	if c.expand != nil {
		f.plain.Reset()
		err := c.expand(data, f.MaxBlock, func(r io.Reader) error { return f.fill(&f.plain, r, f.MaxBlock+1, false) })
		if err != nil {
			return 0, nil, fmt.Errorf("an Avro block cannot be decompressed as %s: %w", f.Codec(), err)
		}
		data = f.plain.Bytes()
	}
	if int64(len(data)) > f.MaxBlock || count > int64(len(data))+maxWeightless {
		return 0, nil, fmt.Errorf("an Avro block is larger than %d MB, or claims more values than it can hold", f.MaxBlock>>20)
	}
	return count, data, nil
}

// FileWriter writes a container file.
type FileWriter struct {
	w       io.Writer
	codec   string
	sync    [16]byte
	pending []byte
	count   int64
	packed  bytes.Buffer
}

// NewFileWriter writes a header, which must have a schema.
func NewFileWriter(w io.Writer, header Metadata) (*FileWriter, error) {
	f := &FileWriter{w: w, codec: header.Codec()}
	_, _ = rand.Read(f.sync[:]) // it never fails
	out := binary.AppendVarint([]byte(magic), int64(len(header)))
	for _, key := range slices.Sorted(maps.Keys(header)) {
		out = appendSized(appendSized(out, key), header[key])
	}
	_, err := w.Write(append(append(out, 0), f.sync[:]...))
	return f, err
}

func appendSized[T string | []byte](dst []byte, data T) []byte {
	return append(binary.AppendVarint(dst, int64(len(data))), data...)
}

// Append adds one encoded value.
func (f *FileWriter) Append(datum []byte) error {
	f.pending = append(f.pending, datum...)
	if f.count++; len(f.pending) < blockBytes && f.count < blockBytes {
		return nil
	}
	return f.Flush()
}

// Flush ends the block. A file needs nothing else at its end.
func (f *FileWriter) Flush() error {
	count, data := f.count, f.pending
	if f.count, f.pending = 0, f.pending[:0]; count == 0 {
		return nil
	}
	c, err := codecNamed(f.codec)
	if err != nil {
		return err
	}
	if c.pack != nil {
		f.packed.Reset()
		if err := c.pack(&f.packed, data); err != nil {
			return err
		}
		data = f.packed.Bytes()
	}
	return f.WriteBlock(count, data)
}

// WriteBlock writes what File.StoredBlock has returned for a file with the same schema and codec.
func (f *FileWriter) WriteBlock(count int64, data []byte) error {
	for _, part := range [][]byte{binary.AppendVarint(binary.AppendVarint(nil, count), int64(len(data))), data, f.sync[:]} {
		if _, err := f.w.Write(part); err != nil {
			return err
		}
	}
	return nil
}
