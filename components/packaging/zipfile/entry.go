package zipfile

import (
	"errors"
	"hash/crc32"
	"math"
	"time"
)

const (
	flagEncrypted  = 1 << 0
	flagDescriptor = 1 << 3
	flagStrong     = 1 << 6
	flagUTF8       = 1 << 11

	extraZip64    = 0x0001
	extraNTFS     = 0x000a
	extraUnixTime = 0x5455
	extraUnicode  = 0x7075
	extraAES      = 0x9901
)

// Encryption is the way in which an entry is encrypted.
type Encryption int

// The kinds of Encryption.
const (
	None Encryption = iota
	ZipCrypto
	AES
)

// An Entry is a file or folder in an archive.
type Entry struct {
	Name       string // as it is stored, in an unknown character set unless UTF8 is set
	UTF8       bool
	Size       int64
	Encryption Encryption

	// These are set by Locate. Accessed is zero if the archive does not have it.
	Offset             int64 // of the entry's data
	Modified, Accessed time.Time

	archive            *Archive
	storedName         string
	header, packedSize int64
	crc                uint32
	flags, method      uint16
	dosTime, dosDate   uint16
	aesVersion         uint16
	aesStrength        byte
}

func newEntry(a *Archive, h, name, extra []byte) *Entry {
	e := &Entry{
		archive: a, storedName: string(name),
		flags: le.Uint16(h[8:]), method: le.Uint16(h[10:]), dosTime: le.Uint16(h[12:]), dosDate: le.Uint16(h[14:]),
		crc: le.Uint32(h[16:]), packedSize: int64(le.Uint32(h[20:])), Size: int64(le.Uint32(h[24:])), header: int64(le.Uint32(h[42:])),
	}
	e.Name, e.UTF8 = e.storedName, e.flags&flagUTF8 != 0
	wide := field(extra, extraZip64)
	for _, n := range []*int64{&e.Size, &e.packedSize, &e.header} {
		if *n == math.MaxUint32 && len(wide) >= 8 {
			*n, wide = int64(le.Uint64(wide)), wide[8:]
		}
	}
	if f := field(extra, extraUnicode); !e.UTF8 && len(f) > 5 && le.Uint32(f[1:]) == crc32.ChecksumIEEE(name) {
		e.Name, e.UTF8 = string(f[5:]), true
	}
	if e.flags&flagEncrypted != 0 {
		e.Encryption = ZipCrypto
		if f := field(extra, extraAES); len(f) >= 7 {
			e.Encryption, e.aesVersion, e.aesStrength, e.method = AES, le.Uint16(f), f[4], le.Uint16(f[5:])
		}
	}
	return e
}

// field returns the extra field with an id, or nil.
func field(extra []byte, id uint16) []byte {
	for len(extra) >= 4 {
		end := 4 + int(le.Uint16(extra[2:]))
		if end > len(extra) {
			break
		}
		if le.Uint16(extra) == id {
			return extra[4:end]
		}
		extra = extra[end:]
	}
	return nil
}

// Verbatim reports whether the entry's content lies in the archive as it is, from Offset.
func (e *Entry) Verbatim() bool { return e.method == methodStore && e.Encryption == None }

// HasDescriptor reports whether the entry's sizes follow its data instead of preceding it.
func (e *Entry) HasDescriptor() bool { return e.flags&flagDescriptor != 0 }

// Locate reads the entry's own header. A time that has no zone is taken to be in local.
func (e *Entry) Locate(local *time.Location) error {
	h, err := readAt(e.archive.data, e.header, localLen)
	if err != nil {
		return err
	}
	nameLen, extraLen := int64(le.Uint16(h[26:])), int64(le.Uint16(h[28:]))
	e.Offset = e.header + localLen + nameLen + extraLen
	if !startsWith(h, localSignature) || e.Offset+e.packedSize > e.archive.start {
		return errors.New("its header is damaged")
	}
	rest, err := readAt(e.archive.data, e.header+localLen, nameLen+extraLen)
	if err != nil {
		return err
	}
	// No checksum covers the name, so its two copies vouch for each other.
	if !sameName(string(rest[:nameLen]), e.storedName) {
		return errors.New("its header and the archive's directory give it different names")
	}
	d, t := int(e.dosDate), int(e.dosTime)
	e.Modified = time.Date(1980+d>>9, time.Month(d>>5&15), d&31, t>>11, t>>5&63, t&31*2, 0, local)
	e.readTimes(rest[nameLen:])
	return nil
}

// sameName compares what is ASCII, since some tools write the two names in different character sets, or with different slashes.
func sameName(a, b string) bool {
	for i := range min(len(a), len(b)) {
		switch x, y := a[i], b[i]; {
		case x >= 0x80 || y >= 0x80:
			return true
		case x != y && (x != '/' || y != '\\') && (x != '\\' || y != '/'):
			return false
		}
	}
	return len(a) == len(b)
}

func (e *Entry) readTimes(extra []byte) {
	if f := field(extra, extraUnixTime); len(f) > 0 {
		present, f := f[0], f[1:]
		for i, t := range []*time.Time{&e.Modified, &e.Accessed} {
			if present&(1<<i) != 0 && len(f) >= 4 {
				*t, f = time.Unix(int64(int32(le.Uint32(f))), 0), f[4:]
			}
		}
	}
	if f := field(extra, extraNTFS); len(f) >= 32 && le.Uint16(f[4:]) == 1 {
		const ticksPerSecond, secondsBefore1970 = 10_000_000, 11_644_473_600
		for i, t := range []*time.Time{&e.Modified, &e.Accessed} {
			if ticks := le.Uint64(f[8+8*i:]); ticks != 0 {
				*t = time.Unix(int64(ticks/ticksPerSecond)-secondsBefore1970, 0)
			}
		}
	}
}
