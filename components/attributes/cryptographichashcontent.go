package attributes

import (
	"encoding/hex"
	"fmt"
	"hash"

	"golang.org/x/crypto/blake2b"

	"millrace/lang/digest"
	"millrace/proc"
)

func init() {
	proc.Register("org.apache.nifi.processors.standard.CryptographicHashContent", cryptographicHashContent)
}

var blake2Sizes = map[string]int{"BLAKE2-160": 20, "BLAKE2-256": 32, "BLAKE2-384": 48, "BLAKE2-512": 64}

func cryptographicHashContent(s *proc.Spec) proc.Run {
	s.Doc("Puts a hash of the content in an attribute.").Stable().Pure()
	s.Tags("checksum", "digest", "sha256", "md5", "blake2", "fingerprint")
	refuseEmpty := s.Bool("Fail When Content Empty").Was("fail_when_empty").Default("false").Doc("Send an empty FlowFile to failure.")
	algorithm := s.Enum("Hash Algorithm", "MD2", "MD5", "SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512", "SHA-512/224", "SHA-512/256",
		"SHA3-224", "SHA3-256", "SHA3-384", "SHA3-512", "BLAKE2-160", "BLAKE2-256", "BLAKE2-384", "BLAKE2-512").
		Was("hash_algorithm").Default("SHA-256").Doc("BLAKE2 is BLAKE2b. MD2, MD5 and SHA-1 show accidents, but not forgery.")
	success := s.Rel("success", "The FlowFile, with its hash.")
	s.Failure("failure", "The content is empty, and may not be.")
	s.Writes("content_<algorithm>", "The hash in small hexadecimal digits, under a name such as `content_SHA-256`.")
	type hasher struct {
		hash.Hash
		attribute string
		sum       [64]byte
	}
	hashers := proc.PerTask[hasher](s)

	return proc.Each(func(c *proc.Ctx, f *proc.File) (err error) {
		if f.Size() == 0 && refuseEmpty.Get() {
			return fmt.Errorf("it is empty, and %q is true", refuseEmpty.Name())
		}
		h := hashers.For(c)
		if h.Hash == nil {
			if h.Hash, err = newHash(algorithm.Get()); err != nil {
				return err
			}
			h.attribute = "content_" + algorithm.Get()
		}
		h.Reset()
		if _, err := f.Content().WriteTo(h); err != nil {
			return err
		}
		f.To(success).Set(h.attribute, hex.EncodeToString(h.Sum(h.sum[:0])))
		return nil
	})
}

func newHash(name string) (hash.Hash, error) {
	if size, ok := blake2Sizes[name]; ok {
		return blake2b.New(size, nil)
	}
	create, err := digest.Lookup(name)
	if err != nil {
		return nil, err
	}
	return create(), nil
}
