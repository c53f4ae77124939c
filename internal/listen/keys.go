package listen

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"
)

// A Format is how a store of keys or certificates is written.
type Format string

// The formats, by NiFi's names.
const (
	PKCS12 Format = "PKCS12"
	JKS    Format = "JKS"
	PEM    Format = "PEM"
)

// ParseFormat reads a format's name. Its error continues a sentence that ends with the text.
func ParseFormat(text string) (Format, error) {
	if f := Format(strings.ToUpper(text)); f == PKCS12 || f == JKS || f == PEM {
		return f, nil
	}
	return "", errors.New(`which is not PKCS12, JKS or PEM. "keytool -importkeystore" converts a store to PKCS12`)
}

// A Store is a file of keys or certificates.
type Store struct {
	Path, Password string
	Format         Format // if empty, the file's extension decides
}

func (s Store) format() Format {
	byExtension := map[string]Format{".jks": JKS, ".pem": PEM, ".crt": PEM}
	return cmp.Or(s.Format, byExtension[strings.ToLower(filepath.Ext(s.Path))], PKCS12)
}

// Keys say where the server's certificate comes from: two PEM files, a keystore, or with neither, its own making.
type Keys struct {
	Certificate, Key string
	Keystore         Store
	KeyPassword      string // of the key in a JKS, if it is not the store's
	Truststore       Store  // who may issue the certificates that clients present
}

// SelfSigned reports whether the server makes its own certificate.
func (k Keys) SelfSigned() bool { return k.Certificate == "" && k.Key == "" && k.Keystore.Path == "" }

// Config reads the keys, or makes them in the data folder, for a server that listens on host.
func (k Keys) Config(dataDir, host string, log *slog.Logger) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if k.Truststore.Path != "" {
		issuers, err := k.Truststore.issuers()
		if err != nil {
			return nil, fmt.Errorf("cannot read the truststore %s as %s: %w", k.Truststore.Path, k.Truststore.format(), err)
		}
		config.ClientCAs, config.ClientAuth = issuers, tls.VerifyClientCertIfGiven
	}
	if k.SelfSigned() {
		own, err := openSelfSigned(dataDir, host, time.Now, log)
		if err != nil {
			return nil, fmt.Errorf("cannot make a certificate: %w", err)
		}
		config.GetCertificate = own.get
		return config, nil
	}
	pair, err := k.pair()
	if err != nil {
		return nil, err
	}
	if time.Until(pair.Leaf.NotAfter) < renewBefore {
		log.Warn(fmt.Sprintf("The certificate in %s is valid only until %s. Replace it, and restart", cmp.Or(k.Certificate, k.Keystore.Path), pair.Leaf.NotAfter.Format(time.DateOnly)))
	}
	config.Certificates = []tls.Certificate{pair}
	return config, nil
}

func (k Keys) pair() (pair tls.Certificate, err error) {
	switch {
	case k.Certificate == "" && k.Key == "":
		var all []byte
		if all, err = k.Keystore.keyAndChain(k.KeyPassword); err == nil {
			pair, err = tls.X509KeyPair(all, all)
		}
		if err != nil {
			err = fmt.Errorf("cannot read the keystore %s as %s: %w", k.Keystore.Path, k.Keystore.format(), err)
		}
	case k.Certificate == "" || k.Key == "":
		err = errors.New("a PEM certificate and its key go together. Set both --tls-certificate and --tls-key")
	default:
		if pair, err = tls.LoadX509KeyPair(k.Certificate, k.Key); err != nil {
			err = fmt.Errorf("cannot read the certificate %s with the key %s, which must be PEM and not encrypted: %w", k.Certificate, k.Key, err)
		}
	}
	return pair, err
}

// keyAndChain returns PEM, so that one function checks for every format that key and certificate belong together.
func (s Store) keyAndChain(keyPassword string) ([]byte, error) {
	data, err := os.ReadFile(s.Path)
	if err != nil || s.format() == PEM {
		return data, err
	}
	if s.format() == PKCS12 {
		key, leaf, chain, err := pkcs12.DecodeChain(data, s.Password)
		if err != nil {
			return nil, err
		}
		der, err := x509.MarshalPKCS8PrivateKey(key)
		return append(encodePEM("PRIVATE KEY", der), encodeCertificates(append([]*x509.Certificate{leaf}, chain...))...), err
	}
	store, err := s.loadJKS(data)
	if err != nil {
		return nil, err
	}
	aliases := slices.DeleteFunc(store.Aliases(), func(alias string) bool { return !store.IsPrivateKeyEntry(alias) })
	if len(aliases) != 1 {
		return nil, fmt.Errorf("it holds %d private keys, and must hold one", len(aliases))
	}
	entry, err := store.GetPrivateKeyEntry(aliases[0], []byte(cmp.Or(keyPassword, s.Password)))
	if err != nil {
		return nil, fmt.Errorf("%w. Check the key's password", err)
	}
	all := encodePEM("PRIVATE KEY", entry.PrivateKey)
	for _, c := range entry.CertificateChain {
		all = append(all, encodePEM("CERTIFICATE", c.Content)...)
	}
	return all, nil
}

func (s Store) issuers() (*x509.CertPool, error) {
	data, err := os.ReadFile(s.Path)
	if err != nil {
		return nil, err
	}
	switch s.format() {
	case PKCS12:
		certificates, err := pkcs12.DecodeTrustStore(data, s.Password)
		if err != nil {
			return nil, err
		}
		data = encodeCertificates(certificates)
	case JKS:
		store, err := s.loadJKS(data)
		if err != nil {
			return nil, err
		}
		data = nil
		for _, alias := range store.Aliases() {
			if entry, err := store.GetTrustedCertificateEntry(alias); err == nil {
				data = append(data, encodePEM("CERTIFICATE", entry.Certificate.Content)...)
			}
		}
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(data) {
		return nil, errors.New("it holds no certificate")
	}
	return pool, nil
}

func (s Store) loadJKS(data []byte) (keystore.KeyStore, error) {
	store := keystore.New()
	if err := store.Load(bytes.NewReader(data), []byte(s.Password)); err != nil {
		return store, fmt.Errorf("%w. Check its password and type: keytool writes PKCS12 unless told otherwise, whatever the file's name", err)
	}
	return store, nil
}

func encodeCertificates(certificates []*x509.Certificate) (all []byte) {
	for _, c := range certificates {
		all = append(all, encodePEM("CERTIFICATE", c.Raw)...)
	}
	return all
}
