package zipfile

import (
	"cmp"
	"errors"
	"io"
	"slices"
)

// inflater64 reads Deflate64, which Windows picks for files of more than 2 GB. It is RFC 1951's deflate with
// a window of 64 KB, two more distance codes, and 16 extra bits on the last length code.
type inflater64 struct {
	in    io.ByteReader
	bits  uint32
	nbits int
	err   error

	out    []byte // the window, then what is not yet delivered
	unread int    // where that starts

	inBlock, last       bool
	literals, distances huffman
}

const (
	window64    = 64 << 10
	maxCodeBits = 15
	endOfBlock  = 256
)

var errDeflate64 = errors.New("its deflate64 data is malformed")

func newInflater64(in io.ByteReader) *inflater64 { return &inflater64{in: in} }

func (z *inflater64) Read(p []byte) (int, error) {
	for z.unread == len(z.out) {
		if z.err != nil {
			return 0, z.err
		}
		if len(z.out) > 4*window64 {
			z.out = z.out[:copy(z.out, z.out[len(z.out)-window64:])]
			z.unread = window64
		}
		switch {
		case z.inBlock:
			z.decodeSome()
		case z.last:
			z.err = io.EOF
		default:
			z.startBlock()
		}
	}
	n := copy(p, z.out[z.unread:])
	z.unread += n
	return n, nil
}

func (z *inflater64) fail() { z.err = cmp.Or(z.err, errDeflate64) }

// take returns the next n bits, or 0 once there is an error.
func (z *inflater64) take(n int) int {
	for ; z.nbits < n; z.nbits += 8 {
		b, err := z.in.ReadByte()
		if err != nil {
			z.err = cmp.Or(z.err, unexpected(err))
			return 0
		}
		z.bits |= uint32(b) << z.nbits
	}
	value := z.bits & (1<<n - 1)
	z.bits, z.nbits = z.bits>>n, z.nbits-n
	return int(value)
}

func (z *inflater64) startBlock() {
	z.last = z.take(1) == 1
	switch z.take(2) {
	case 0:
		z.bits, z.nbits = 0, 0
		n := z.take(16)
		if z.take(16) != n^0xffff {
			z.fail()
		}
		for ; n > 0 && z.err == nil; n-- {
			z.out = append(z.out, byte(z.take(8)))
		}
	case 1:
		z.useCodes(fixedLengths, 288)
	case 2:
		z.readCodes()
	default:
		z.fail()
	}
}

var fixedLengths = slices.Concat(slices.Repeat([]int{8}, 144), slices.Repeat([]int{9}, 112),
	slices.Repeat([]int{7}, 24), slices.Repeat([]int{8}, 8), slices.Repeat([]int{5}, 32))

func (z *inflater64) useCodes(lengths []int, literals int) {
	z.literals.build(lengths[:literals])
	z.distances.build(lengths[literals:])
	z.inBlock = true
}

func (z *inflater64) readCodes() {
	literals := z.take(5) + 257
	total := literals + z.take(5) + 1
	var codeLengths [19]int
	for _, symbol := range []int{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}[:z.take(4)+4] {
		codeLengths[symbol] = z.take(3)
	}
	var code huffman
	code.build(codeLengths[:])
	lengths := make([]int, 0, total)
	for len(lengths) < total && z.err == nil {
		length, times := z.decode(&code), 1
		switch {
		case length == 16 && len(lengths) == 0:
			z.fail()
		case length == 16:
			length, times = lengths[len(lengths)-1], 3+z.take(2)
		case length == 17:
			length, times = 0, 3+z.take(3)
		case length == 18:
			length, times = 0, 11+z.take(7)
		}
		for range times {
			lengths = append(lengths, length)
		}
	}
	if len(lengths) != total || z.err != nil {
		z.fail()
		return
	}
	z.useCodes(lengths, literals)
}

func (z *inflater64) decodeSome() {
	for len(z.out)-z.unread < window64 {
		switch symbol := z.decode(&z.literals); {
		case z.err != nil:
			return
		case symbol < endOfBlock:
			z.out = append(z.out, byte(symbol))
		case symbol == endOfBlock:
			z.inBlock = false
			return
		default:
			z.copyMatch(symbol - endOfBlock - 1)
		}
	}
}

func (z *inflater64) copyMatch(code int) {
	const lastCode = 28
	length := 3
	if code == lastCode {
		length += z.take(16)
	} else {
		length += z.expand(code, 4)
	}
	from := len(z.out) - 1 - z.expand(z.decode(&z.distances), 2)
	if code > lastCode || from < 0 || z.err != nil {
		z.fail()
		return
	}
	for length > 0 {
		n := min(length, len(z.out)-from)
		z.out = append(z.out, z.out[from:from+n]...)
		length -= n
	}
}

// expand reads the extra bits of a length or distance code. Each group of codes has one more than the group before.
func (z *inflater64) expand(code, group int) int {
	if code < 2*group {
		return code
	}
	extra := code/group - 1
	return (group+code%group)<<extra + z.take(extra)
}

// A huffman is a canonical code: how many codes each length has, and the symbols in the order of their codes.
type huffman struct {
	counts  [maxCodeBits + 1]int
	symbols []int
}

func (h *huffman) build(lengths []int) {
	h.counts, h.symbols = [maxCodeBits + 1]int{}, h.symbols[:0]
	for symbol, length := range lengths {
		if h.counts[length]++; length > 0 {
			h.symbols = append(h.symbols, symbol)
		}
	}
	slices.SortStableFunc(h.symbols, func(a, b int) int { return lengths[a] - lengths[b] })
}

func (z *inflater64) decode(h *huffman) int {
	code, skipped := 0, 0
	for _, count := range h.counts[1:] {
		if z.nbits > 0 {
			code |= int(z.bits & 1)
			z.bits, z.nbits = z.bits>>1, z.nbits-1
		} else {
			code |= z.take(1)
		}
		if code < count {
			return h.symbols[skipped+code]
		}
		code, skipped = (code-count)<<1, skipped+count
	}
	z.fail()
	return 0
}
