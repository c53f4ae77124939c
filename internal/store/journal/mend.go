package journal

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"

	"millrace/internal/store/layout"
)

// mend corrects the frame that starts data, if exactly one of its bits is flipped.
//
// One checksum cannot both find the bit and vouch for the result: in a frame of 4 MB, one in 128 of all worse
// damage looks like a flipped bit. So the payload has a second checksum, of another polynomial, as a witness.
func mend(data, salt []byte) (Frame, bool) {
	if len(data) < markSize {
		return Frame{}, false
	}
	length := binary.LittleEndian.Uint32(data[lengthAt:])
	for bit := range 32 {
		binary.LittleEndian.PutUint32(data[lengthAt:], length^1<<bit)
		if f, ok := frameAt(data, 0, salt); ok && witnessed(data, f) {
			return f, true
		}
	}
	binary.LittleEndian.PutUint32(data[lengthAt:], length)
	if int64(length) > int64(len(data)-markSize) || !flipBack(data[:markSize+int(length)]) {
		return Frame{}, false
	}
	f, ok := frameAt(data, 0, salt)
	return f, ok && witnessed(data, f)
}

func witnessed(data []byte, f Frame) bool {
	return crc32.ChecksumIEEE(f.Payload) == binary.LittleEndian.Uint32(data[witnessAt:])
}

// flipBack flips the one bit that makes a frame pass its checksum. A CRC is linear, so the difference between the stored
// and the computed sum is the sum of the error alone, and each position of a single bit gives a different one.
func flipBack(frame []byte) bool {
	n := len(frame) - layout.SumSize
	sum := crc32.Checksum(frame[:n], layout.Castagnoli)
	difference := sum ^ binary.LittleEndian.Uint32(frame[n:])
	if bits.OnesCount32(difference) == 1 {
		binary.LittleEndian.PutUint32(frame[n:], sum)
		return true
	}
	for bit := range 8 {
		effect := layout.Castagnoli[1<<bit]
		for at := n - 1; at >= 0; at-- {
			if effect == difference {
				frame[at] ^= 1 << bit
				return true
			}
			effect = layout.Castagnoli[byte(effect)] ^ effect>>8
		}
	}
	return false
}
