package el

import (
	"bytes"
	"crypto"
	_ "crypto/md5" // each import registers its hashes
	_ "crypto/sha1"
	_ "crypto/sha256"
	_ "crypto/sha3"
	_ "crypto/sha512"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/google/uuid"
)

var hashes = []crypto.Hash{
	crypto.MD5, crypto.SHA1, crypto.SHA224, crypto.SHA256, crypto.SHA384, crypto.SHA512, crypto.SHA512_224, crypto.SHA512_256,
	crypto.SHA3_224, crypto.SHA3_256, crypto.SHA3_384, crypto.SHA3_512,
}

func digestNamed(name string) (func([]byte) []byte, error) {
	wanted := strings.ToUpper(name)
	switch wanted {
	case "MD2":
		return md2, nil
	case "SHA":
		wanted = "SHA-1"
	}
	for _, h := range hashes {
		if wanted == h.String() || wanted == strings.Replace(h.String(), "SHA-", "SHA", 1) {
			return func(data []byte) []byte {
				state := h.New()
				state.Write(data)
				return state.Sum(nil)
			}, nil
		}
	}
	return nil, fmt.Errorf("%.40q is not an algorithm; use MD2 or one of %v", name, hashes)
}

func hashOf(c *call) evalFunc {
	digest := prepare(c, 1, false, digestNamed)
	return c.onText(null, func(e env, s string) value {
		return text(hex.EncodeToString(digest(e).need(c, 1)([]byte(s))))
	})
}

// md2 is the digest of RFC 1319, which Go's library lacks.
func md2(data []byte) []byte {
	const block = 16
	padding := block - len(data)%block
	data = append(data, bytes.Repeat([]byte{byte(padding)}, padding)...)
	var checksum [block]byte
	for i, b := range data {
		checksum[i%block] ^= md2Table[b^checksum[(i+block-1)%block]]
	}
	var x [3 * block]byte
	for data = append(data, checksum[:]...); len(data) > 0; data = data[block:] {
		for i, b := range data[:block] {
			x[block+i], x[2*block+i] = b, b^x[i]
		}
		var t byte
		for round := range byte(18) {
			for i := range x {
				x[i] ^= md2Table[t]
				t = x[i]
			}
			t += round
		}
	}
	return x[:block]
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

// parseUUID is as lenient as Java: each of the five parts may have any number of digits.
func parseUUID(s string) (id uuid.UUID, err error) {
	parts := strings.Split(s, "-")
	valid := len(parts) == 5 && len(s) <= 36
	for i, end := 0, 0; valid && i < len(parts); i++ {
		n, err := strconv.ParseInt(parts[i], 16, 64)
		start := end
		end += [...]int{4, 2, 2, 2, 6}[i]
		for at := end - 1; at >= start; at-- {
			id[at], n = byte(n), n>>8
		}
		valid = err == nil
	}
	if !valid {
		return id, fmt.Errorf("the namespace %.40q is not a UUID", s)
	}
	return id, nil
}

func nameUUID(version int) func(*call) evalFunc {
	derive := uuid.NewMD5
	if version == 5 {
		derive = uuid.NewSHA1
	}
	return func(c *call) evalFunc {
		namespace := prepare(c, 1, false, parseUUID)
		return c.onText(null, func(e env, s string) value {
			space := uuid.Nil
			if p := namespace(e); p != nil {
				space = p.need(c, 1)
			}
			return text(derive(space, []byte(s)).String())
		})
	}
}
