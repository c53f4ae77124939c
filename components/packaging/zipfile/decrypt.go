package zipfile

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha1"
	"crypto/subtle"
	"errors"
	"hash"
	"hash/crc32"
	"io"
)

func (e *Entry) decrypt(data *io.SectionReader, password string) (io.Reader, error) {
	switch {
	case e.Encryption == None:
		return data, nil
	case e.flags&flagStrong != 0:
		return nil, errors.New("it has PKWARE's strong encryption. Only ZipCrypto and AES can be read")
	case password == "":
		return nil, ErrNoPassword
	case e.Encryption == AES:
		return openAES(data, password, int(e.aesStrength))
	}
	return e.openZipCrypto(data, password)
}

// zipCrypto is the traditional cipher of section 6.1 of the zip specification.
type zipCrypto [3]uint32

func (e *Entry) openZipCrypto(data io.Reader, password string) (io.Reader, error) {
	keys := &zipCrypto{0x12345678, 0x23456789, 0x34567890}
	for _, b := range []byte(password) {
		keys.update(b)
	}
	r := cipher.StreamReader{S: keys, R: data}
	var header [12]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return nil, unexpected(err)
	}
	if check := header[11]; check != byte(e.crc>>24) && check != byte(e.dosTime>>8) {
		return nil, ErrWrongPassword
	}
	return r, nil
}

func (k *zipCrypto) update(plain byte) {
	k[0] = crc32.IEEETable[byte(k[0])^plain] ^ k[0]>>8
	k[1] = (k[1]+k[0]&0xff)*134775813 + 1
	k[2] = crc32.IEEETable[byte(k[2])^byte(k[1]>>24)] ^ k[2]>>8
}

// XORKeyStream decrypts.
func (k *zipCrypto) XORKeyStream(dst, src []byte) {
	for i, b := range src {
		t := k[2] | 2
		dst[i] = b ^ byte(t*(t^1)>>8)
		k.update(dst[i])
	}
}

// aesReader reads WinZip's AES: a salt, a check of the password, the data in counter mode, and its authentication code.
// The counter is little-endian, which rules out cipher.NewCTR.
type aesReader struct {
	data    io.Reader
	block   cipher.Block
	mac     hash.Hash
	code    []byte
	counter uint64
	buffer  [aes.BlockSize]byte
	unused  []byte // of the key stream in buffer
}

func openAES(data *io.SectionReader, password string, strength int) (io.Reader, error) {
	const checkLen, codeLen, rounds = 2, 10, 1000
	keyLen := 8 + 8*strength
	headLen := int64(keyLen/2 + checkLen)
	if strength < 1 || strength > 3 || data.Size() < headLen+codeLen {
		return nil, errors.New("its encryption header is damaged")
	}
	head, err := readAt(data, 0, headLen)
	if err != nil {
		return nil, err
	}
	keys, err := pbkdf2.Key(sha1.New, password, head[:keyLen/2], rounds, 2*keyLen+checkLen)
	if err != nil {
		return nil, err
	}
	if !hmac.Equal(keys[2*keyLen:], head[keyLen/2:]) {
		return nil, ErrWrongPassword
	}
	r := &aesReader{data: io.NewSectionReader(data, headLen, data.Size()-headLen-codeLen), mac: hmac.New(sha1.New, keys[keyLen:2*keyLen])}
	if r.code, err = readAt(data, data.Size()-codeLen, codeLen); err != nil {
		return nil, err
	}
	r.block, err = aes.NewCipher(keys[:keyLen])
	return r, err
}

func (r *aesReader) Read(p []byte) (int, error) {
	n, err := r.data.Read(p)
	r.mac.Write(p[:n])
	for rest := p[:n]; len(rest) > 0; {
		if len(r.unused) == 0 {
			r.counter++
			clear(r.buffer[:])
			le.PutUint64(r.buffer[:], r.counter)
			r.block.Encrypt(r.buffer[:], r.buffer[:])
			r.unused = r.buffer[:]
		}
		done := subtle.XORBytes(rest, rest, r.unused)
		rest, r.unused = rest[done:], r.unused[done:]
	}
	if errors.Is(err, io.EOF) && !hmac.Equal(r.mac.Sum(nil)[:len(r.code)], r.code) {
		return n, errors.New("its authentication code is wrong")
	}
	return n, err
}
