// Package secret encrypts values for the disk, with AES-256-GCM under a key in a file of its own.
package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"

	"millrace/vfs"
)

const keyPrefix = "millrace-key-1:"

// A Key is a key file. It is made when the first value is sealed and not before, so that a file which has gone
// missing is reported, and never replaced by one that opens nothing.
type Key struct {
	FS   vfs.FS
	Path string

	mu   sync.Mutex
	aead cipher.AEAD
}

// Seal encrypts a value into printable text.
func (k *Key) Seal(plain []byte) (string, error) {
	aead, err := k.cipher(true)
	if err != nil {
		return "", err
	}
	return base64.StdEncoding.EncodeToString(aead.Seal(nil, nil, plain, nil)), nil
}

// Open undoes Seal.
func (k *Key) Open(sealed string) ([]byte, error) {
	aead, err := k.cipher(false)
	if err != nil {
		return nil, err
	}
	data, err := base64.StdEncoding.DecodeString(sealed)
	if err == nil {
		data, err = aead.Open(nil, nil, data, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("the flow's secrets were encrypted under another key than the one in %s. Put the right file back", k.Path)
	}
	return data, nil
}

func (k *Key) cipher(create bool) (cipher.AEAD, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.aead != nil {
		return k.aead, nil
	}
	text, err := vfs.ReadFile(k.FS, k.Path)
	if errors.Is(err, fs.ErrNotExist) {
		if !create {
			return nil, fmt.Errorf("the flow has encrypted secrets, and their key file %s is missing. Put it back", k.Path)
		}
		text, err = k.create()
	}
	if err != nil {
		return nil, err
	}
	key, err := hex.DecodeString(strings.TrimPrefix(strings.TrimSpace(string(text)), keyPrefix))
	if err != nil || len(key) != 32 {
		return nil, fmt.Errorf("%s is not a key file of Millrace's", k.Path)
	}
	block, err := aes.NewCipher(key)
	if err == nil {
		k.aead, err = cipher.NewGCMWithRandomNonce(block)
	}
	return k.aead, err
}

func (k *Key) create() ([]byte, error) {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // it never fails
	text := fmt.Appendf(nil, "%s%x\n", keyPrefix, key)
	if err := vfs.MkdirAll(k.FS, filepath.Dir(k.Path), 0o700); err != nil {
		return nil, err
	}
	return text, vfs.WriteFile(k.FS, k.Path, text, 0o600)
}
