package custody

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"

	"millrace/vfs"
)

const keyFile = "custody.key"

// A Signer signs with the key of a data folder, which it makes when it is first needed.
type Signer struct {
	FS  vfs.FS
	Dir string

	mu  sync.Mutex
	key ed25519.PrivateKey
}

func (s *Signer) private() (ed25519.PrivateKey, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.key != nil {
		return s.key, nil
	}
	path := filepath.Join(s.Dir, keyFile)
	text, err := vfs.ReadFile(s.FS, path)
	if errors.Is(err, fs.ErrNotExist) {
		if text, err = newKey(); err == nil {
			err = vfs.WriteFile(s.FS, path, text, 0o600)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the custody key cannot be had: %w", err)
	}
	// A damaged key is never replaced: those who trust it would see a stranger's signature.
	if s.key = parse[ed25519.PrivateKey](text, x509.ParsePKCS8PrivateKey); s.key == nil {
		return nil, fmt.Errorf("%s is not an Ed25519 private key in PEM. Restore it from a backup, or remove it to have a new one made", path)
	}
	return s.key, nil
}

func newKey() ([]byte, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), err
}

// parse returns nil unless text holds a key of the type.
func parse[Key ~[]byte](text []byte, fromDER func([]byte) (any, error)) Key {
	block, _ := pem.Decode(text)
	if block == nil {
		return nil
	}
	parsed, _ := fromDER(block.Bytes)
	key, _ := parsed.(Key)
	return key
}

// PublicKey returns the key that checks the Signer's files.
func (s *Signer) PublicKey() (PublicKey, error) {
	key, err := s.private()
	if err != nil {
		return nil, err
	}
	return PublicKey(key.Public().(ed25519.PublicKey)), nil
}

// A PublicKey is an Ed25519 key.
type PublicKey []byte

// ParsePublicKey reads what [PublicKey.PEM] wrote.
func ParsePublicKey(text []byte) (PublicKey, error) {
	if key := parse[ed25519.PublicKey](text, x509.ParsePKIXPublicKey); key != nil {
		return PublicKey(key), nil
	}
	return nil, errors.New(`it is not an Ed25519 public key in PEM, which starts with "-----BEGIN PUBLIC KEY-----"`)
}

// PEM returns the key as OpenSSL writes it.
func (k PublicKey) PEM() string {
	der, _ := x509.MarshalPKIXPublicKey(ed25519.PublicKey(k)) // it fails only for other types
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}))
}

// FingerprintPrefix starts every fingerprint.
const FingerprintPrefix = "SHA256:"

// Fingerprint returns a name for the key that people can compare.
func (k PublicKey) Fingerprint() string {
	sum := sha256.Sum256(k)
	return FingerprintPrefix + base64.RawStdEncoding.EncodeToString(sum[:])
}
