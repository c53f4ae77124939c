// Package keystore reads keys and certificates from PKCS12, JKS and PEM files.
package keystore

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"

	jks "github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"
)

// A Format is how a store is written. As in Java, either of PKCS12 and JKS reads the other too:
// keytool writes PKCS12 whatever the file's name, so many flows name the wrong one.
type Format string

// The formats, by NiFi's names.
const (
	PKCS12 Format = "PKCS12"
	JKS    Format = "JKS"
	PEM    Format = "PEM"
)

// A Store is the content of a file, and what is needed to read it.
type Store struct {
	Data     []byte
	Format   Format
	Password string
}

func (s Store) isJKS() bool { return bytes.HasPrefix(s.Data, []byte{0xFE, 0xED, 0xFE, 0xED}) }

// pem returns the data without the byte order mark that some editors add.
func (s Store) pem() []byte { return bytes.ReplaceAll(s.Data, []byte("\uFEFF"), nil) }

// KeyPair returns the store's one private key with its certificates. keyPassword is empty if it is the store's.
func (s Store) KeyPair(keyPassword string) (tls.Certificate, error) {
	var all []byte // as PEM, so that one function checks for every format that key and certificate belong together
	var err error
	switch keyPassword = cmp.Or(keyPassword, s.Password); {
	case s.Format == PEM:
		if all = s.pem(); bytes.Contains(all, []byte("BEGIN ENCRYPTED PRIVATE KEY")) || bytes.Contains(all, []byte("4,ENCRYPTED")) {
			err = errors.New(`its key is encrypted. Decrypt it, or make a PKCS12 store of it with "openssl pkcs12 -export"`)
		}
	case s.isJKS():
		all, err = s.jksKey(keyPassword)
	case keyPassword != s.Password:
		err = errors.New("the key of a PKCS12 store cannot have a password of its own")
	default:
		all, err = s.pkcs12Key()
	}
	if err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(all, all)
}

func (s Store) pkcs12Key() ([]byte, error) {
	key, first, rest, err := pkcs12.DecodeChain(s.Data, s.Password)
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	all := encode("PRIVATE KEY", der)
	// A store may list trusted certificates before the key's own.
	var others []byte
	signer, _ := key.(crypto.Signer)
	for _, c := range append([]*x509.Certificate{first}, rest...) {
		if public, ok := c.PublicKey.(interface{ Equal(crypto.PublicKey) bool }); ok && signer != nil && public.Equal(signer.Public()) {
			all = append(all, encode("CERTIFICATE", c.Raw)...)
		} else {
			others = append(others, encode("CERTIFICATE", c.Raw)...)
		}
	}
	return append(all, others...), err
}

func (s Store) jksKey(keyPassword string) ([]byte, error) {
	store, err := s.loadJKS()
	if err != nil {
		return nil, err
	}
	aliases := slices.DeleteFunc(store.Aliases(), func(alias string) bool { return !store.IsPrivateKeyEntry(alias) })
	if len(aliases) != 1 {
		return nil, fmt.Errorf("it holds %d private keys, and must hold one", len(aliases))
	}
	entry, err := store.GetPrivateKeyEntry(aliases[0], []byte(keyPassword))
	if err != nil {
		return nil, fmt.Errorf("%w. Check the key's password", err)
	}
	all := encode("PRIVATE KEY", entry.PrivateKey)
	for _, c := range entry.CertificateChain {
		all = append(all, encode("CERTIFICATE", c.Content)...)
	}
	return all, nil
}

// Trusted returns the store's certificates. Those that come with a key count too, since one file often serves as both stores.
func (s Store) Trusted() (*x509.CertPool, error) {
	var all []byte
	var err error
	switch {
	case s.Format == PEM:
		all = s.pem()
	case s.isJKS():
		all, err = s.jksTrusted()
	default:
		all, err = s.pkcs12Trusted()
	}
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(all) {
		return nil, errors.New("it holds no certificate")
	}
	return pool, nil
}

func (s Store) pkcs12Trusted() (all []byte, err error) {
	certificates, err := pkcs12.DecodeTrustStore(s.Data, s.Password)
	if err != nil {
		_, first, rest, withKey := pkcs12.DecodeChain(s.Data, s.Password)
		if withKey != nil {
			return nil, err
		}
		certificates = append(rest, first)
	}
	for _, c := range certificates {
		all = append(all, encode("CERTIFICATE", c.Raw)...)
	}
	return all, nil
}

func (s Store) jksTrusted() (all []byte, err error) {
	store, err := s.loadJKS()
	if err != nil {
		return nil, err
	}
	for _, alias := range store.Aliases() {
		if entry, err := store.GetTrustedCertificateEntry(alias); err == nil {
			all = append(all, encode("CERTIFICATE", entry.Certificate.Content)...)
		} else if chain, err := store.GetPrivateKeyEntryCertificateChain(alias); err == nil && len(chain) > 0 {
			all = append(all, encode("CERTIFICATE", chain[0].Content)...)
		}
	}
	return all, nil
}

func (s Store) loadJKS() (jks.KeyStore, error) {
	store := jks.New()
	if err := store.Load(bytes.NewReader(s.Data), []byte(s.Password)); err != nil {
		return store, fmt.Errorf("%w. Check its password", err)
	}
	return store, nil
}

func encode(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}
