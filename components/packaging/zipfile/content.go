package zipfile

import (
	"compress/bzip2"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"
)

const (
	methodStore     = 0
	methodDeflate   = 8
	methodDeflate64 = 9
	methodBzip2     = 12
	methodZstd      = 93

	maxZstdWindow = 32 << 20
)

// Errors about passwords.
var (
	ErrNoPassword    = errors.New("it is encrypted")
	ErrWrongPassword = errors.New("the password does not fit it")
)

// Open returns the content of an entry that was located. It is valid until the next call.
// The reader fails, instead of ending, if the size or a checksum is wrong, and never gives more than Size bytes.
func (e *Entry) Open(password string) (io.Reader, error) {
	packed, err := e.decrypt(io.NewSectionReader(e.archive.data, e.Offset, e.packedSize), password)
	if err != nil {
		return nil, err
	}
	plain, err := e.archive.decompress(e.method, packed)
	if err != nil {
		return nil, err
	}
	return &checkedReader{entry: e, packed: packed, plain: plain, left: e.Size}, nil
}

func (a *Archive) decompress(method uint16, r io.Reader) (io.Reader, error) {
	switch method {
	case methodStore:
		return r, nil
	case methodDeflate:
		a.buffer.Reset(r)
		if a.inflater == nil {
			a.inflater = flate.NewReader(a.buffer)
			return a.inflater, nil
		}
		return a.inflater, a.inflater.(flate.Resetter).Reset(a.buffer, nil)
	case methodDeflate64:
		a.buffer.Reset(r)
		return newInflater64(a.buffer), nil
	case methodBzip2:
		return bzip2.NewReader(r), nil
	case methodZstd:
		// With a concurrency of 1 it starts no goroutine, and so needs no closing.
		return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	}
	return nil, fmt.Errorf("it is compressed by method %d. Only deflate, deflate64, bzip2 and zstd can be read", method)
}

type checkedReader struct {
	entry         *Entry
	packed, plain io.Reader
	left          int64
	crc           uint32
}

func (r *checkedReader) Read(p []byte) (int, error) {
	if r.entry.packedSize == 0 && r.left == 0 {
		return 0, io.EOF // some tools write no stream at all for an empty file
	}
	n, err := r.plain.Read(p)
	if r.left -= int64(n); r.left < 0 {
		return 0, r.damaged(errors.New("it is larger than the archive says"))
	}
	r.crc = crc32.Update(r.crc, crc32.IEEETable, p[:n])
	if errors.Is(err, io.EOF) {
		if err = r.verify(); err == nil {
			return n, io.EOF
		}
	}
	return n, r.damaged(err)
}

func (r *checkedReader) verify() error {
	e := r.entry
	if e.Encryption == AES {
		// A decompressor may stop short of the end, where the authentication code is checked.
		if _, err := io.Copy(io.Discard, r.packed); err != nil {
			return err
		}
	}
	switch {
	case r.left > 0:
		return errors.New("it is smaller than the archive says")
	case r.crc != e.crc && e.aesVersion != 2: // version 2 has the authentication code instead
		return errors.New("its checksum is wrong")
	}
	return nil
}

func (r *checkedReader) damaged(cause error) error {
	switch {
	case cause == nil:
		return nil
	case r.entry.Encryption == ZipCrypto: // which lets one wrong password in 256 get this far
		return fmt.Errorf("it is damaged, or the password is wrong: %w", cause)
	}
	return fmt.Errorf("it is damaged: %w", cause)
}
