package digest

import "bytes"

const md2Block = 16

// md2 is the digest of RFC 1319, which Go's library lacks.
type md2 struct {
	state, checksum, block [md2Block]byte
	filled                 int // of block
}

func (d *md2) Size() int      { return md2Block }
func (d *md2) BlockSize() int { return md2Block }
func (d *md2) Reset()         { *d = md2{} }

func (d *md2) Write(data []byte) (int, error) {
	for _, b := range data {
		i := d.filled
		d.block[i] = b
		d.checksum[i] ^= md2Table[b^d.checksum[(i+md2Block-1)%md2Block]]
		if d.filled = (i + 1) % md2Block; d.filled == 0 {
			d.compress()
		}
	}
	return len(data), nil
}

func (d *md2) Sum(dst []byte) []byte {
	end, padding := *d, md2Block-d.filled
	_, _ = end.Write(bytes.Repeat([]byte{byte(padding)}, padding))
	end.block = end.checksum
	end.compress()
	return append(dst, end.state[:]...)
}

func (d *md2) compress() {
	var x [3 * md2Block]byte
	for i, b := range d.block {
		x[i], x[md2Block+i], x[2*md2Block+i] = d.state[i], b, b^d.state[i]
	}
	var t byte
	for round := range byte(18) {
		for i := range x {
			x[i] ^= md2Table[t]
			t = x[i]
		}
		t += round
	}
	d.state = [md2Block]byte(x[:md2Block])
}

var md2Table = [256]byte{
	41, 46, 67, 201, 162, 216, 124, 1, 61, 54, 84, 161, 236, 240, 6, 19, 98, 167, 5, 243, 192, 199, 115, 140, 152, 147, 43, 217, 188, 76, 130, 202,
	30, 155, 87, 60, 253, 212, 224, 22, 103, 66, 111, 24, 138, 23, 229, 18, 190, 78, 196, 214, 218, 158, 222, 73, 160, 251, 245, 142, 187, 47, 238, 122,
	169, 104, 121, 145, 21, 178, 7, 63, 148, 194, 16, 137, 11, 34, 95, 33, 128, 127, 93, 154, 90, 144, 50, 39, 53, 62, 204, 231, 191, 247, 151, 3,
	255, 25, 48, 179, 72, 165, 181, 209, 215, 94, 146, 42, 172, 86, 170, 198, 79, 184, 56, 210, 150, 164, 125, 182, 118, 252, 107, 226, 156, 116, 4, 241,
	69, 157, 112, 89, 100, 113, 135, 32, 134, 91, 207, 101, 230, 45, 168, 2, 27, 96, 37, 173, 174, 176, 185, 246, 28, 70, 97, 105, 52, 64, 126, 15,
	85, 71, 163, 35, 221, 81, 175, 58, 195, 92, 249, 206, 186, 197, 234, 38, 44, 83, 13, 110, 133, 40, 132, 9, 211, 223, 205, 244, 65, 129, 77, 82,
	106, 220, 55, 200, 108, 193, 171, 250, 36, 225, 123, 8, 12, 189, 177, 74, 120, 136, 149, 139, 227, 99, 232, 109, 233, 203, 213, 254, 59, 0, 29, 57,
	242, 239, 183, 14, 102, 88, 208, 228, 166, 119, 114, 248, 235, 117, 75, 10, 49, 68, 80, 180, 143, 237, 31, 26, 219, 153, 141, 51, 159, 17, 131, 20,
}
