package custody

import (
	"bytes"
	"crypto/ed25519"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const format = "millrace-custody/1"

// A File is a custody file. It is JSON whose last member is a signature of the very bytes before that member,
// so no way of rewriting JSON has to be agreed on, and no byte is outside the check.
type File struct {
	Format    string    `json:"format"`
	PublicKey PublicKey `json:"publicKey"`
	Record
}

const beforeSignature, afterSignature = ",\n  \"signature\": \"", "\"\n}\n"

func trailer(signature []byte) []byte {
	return fmt.Appendf(nil, "%s%x%s", beforeSignature, signature, afterSignature)
}

// Sign returns the custody file of a record.
func (s *Signer) Sign(r *Record) ([]byte, error) {
	key, err := s.private()
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(File{format, PublicKey(key.Public().(ed25519.PublicKey)), *r},
		json.Deterministic(true), jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if err != nil {
		return nil, err
	}
	body = bytes.TrimSuffix(body, []byte("\n}"))
	return append(body, trailer(ed25519.Sign(key, body))...), nil
}

// Open checks that a custody file is as the key in it signed it. Whether that key is to be trusted is for the caller to judge.
func Open(data []byte) (*File, error) {
	var f File
	if err := json.Unmarshal(data, &f, jsontext.AllowDuplicateNames(true)); err != nil {
		return nil, fmt.Errorf("it is no custody file, or has been changed since it was signed: %w", err)
	}
	if f.Format != format {
		return nil, fmt.Errorf("its format is %.40q, and this Millrace checks only %q", f.Format, format)
	}
	if !signed(data, f.PublicKey) {
		if bytes.Contains(data, []byte("\r\n")) {
			return nil, errors.New("it has been changed since it was signed: its line ends have been converted. Copy the original as a binary file")
		}
		return nil, errors.New("it has been changed since it was signed: the signature does not match")
	}
	return &f, nil
}

func signed(data []byte, key PublicKey) bool {
	end := len(data) - len(trailer(make([]byte, ed25519.SignatureSize)))
	if end < 0 || len(key) != ed25519.PublicKeySize {
		return false
	}
	signature, err := hex.DecodeString(string(data[end+len(beforeSignature) : len(data)-len(afterSignature)]))
	return err == nil && bytes.Equal(data[end:], trailer(signature)) && ed25519.Verify(ed25519.PublicKey(key), data[:end], signature)
}
