package listen

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/net/idna"

	"millrace/vfs"
)

const (
	certificateLifetime = 397 * 24 * time.Hour // the longest that every browser takes
	renewBefore         = 30 * 24 * time.Hour
	retryRenewalAfter   = time.Hour
)

// SelfSignedPath is the file that clients can trust, when the server makes its own certificate.
func SelfSignedPath(dataDir string) string { return filepath.Join(dataDir, "tls", "certificate.pem") }

// selfSigned is a certificate of the server's own making. It answers to any name that a client asks for.
type selfSigned struct {
	certificatePath, keyPath string
	names                    []string
	now                      func() time.Time
	log                      *slog.Logger

	mu      sync.Mutex
	current *tls.Certificate
	tried   time.Time
}

func openSelfSigned(dataDir, host string, now func() time.Time, log *slog.Logger) (*selfSigned, error) {
	path := SelfSignedPath(dataDir)
	s := &selfSigned{certificatePath: path, keyPath: filepath.Join(filepath.Dir(path), "key.pem"), names: ownNames(host), now: now, log: log}
	kept, err := tls.LoadX509KeyPair(s.certificatePath, s.keyPath)
	if errors.Is(err, fs.ErrPermission) {
		return nil, err
	}
	if err == nil {
		if kept.Leaf.CheckSignature(kept.Leaf.SignatureAlgorithm, kept.Leaf.RawTBSCertificate, kept.Leaf.Signature) != nil {
			return nil, fmt.Errorf("%s is not of Millrace's making, and would be overwritten. Keep it elsewhere, and name it with --tls-certificate and --tls-key", path)
		}
		s.current = &kept
		if s.fit() {
			return s, nil
		}
	}
	return s, s.renew()
}

func ownNames(host string) []string {
	names := []string{"localhost", "127.0.0.1", "::1"}
	machine, _ := os.Hostname()
	for _, name := range []string{machine, host} {
		if ip, err := netip.ParseAddr(name); err == nil {
			if ip.IsUnspecified() {
				continue
			}
			name = ip.WithZone("").String()
		} else if name, err = idna.Lookup.ToASCII(name); err != nil {
			continue // no certificate can hold it
		}
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (s *selfSigned) fit() bool {
	leaf, now := s.current.Leaf, s.now()
	return now.After(leaf.NotBefore) && now.Add(renewBefore).Before(leaf.NotAfter) &&
		!slices.ContainsFunc(s.names, func(name string) bool { return leaf.VerifyHostname(name) != nil })
}

func (s *selfSigned) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.now().Sub(s.tried) > retryRenewalAfter && !s.fit() {
		s.tried = s.now()
		if err := s.renew(); err != nil {
			s.log.Error(fmt.Sprintf("Cannot renew the certificate, which expires on %s: %v", s.current.Leaf.NotAfter.Format(time.DateOnly), err))
		}
	}
	return s.current, nil
}

// renew writes two files. A crash between them leaves a pair that does not match, which the next start replaces.
func (s *selfSigned) renew() error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	from := s.now().Add(-24 * time.Hour) // for clients whose clocks are behind
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "localhost", Organization: []string{"Millrace"}, OrganizationalUnit: []string{rand.Text()}},
		NotBefore: from, NotAfter: from.Add(certificateLifetime),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		BasicConstraintsValid: true, // and no CA: whoever trusts it trusts it for these names alone
	}
	for _, name := range s.names {
		if ip, err := netip.ParseAddr(name); err == nil {
			template.IPAddresses = append(template.IPAddresses, ip.AsSlice())
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	certificateDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	certificatePEM, keyPEM := encodePEM("CERTIFICATE", certificateDER), encodePEM("PRIVATE KEY", keyDER)
	made, err := tls.X509KeyPair(certificatePEM, keyPEM)
	if err != nil {
		return err
	}
	if err := vfs.MkdirAll(vfs.OS, filepath.Dir(s.keyPath), 0o700); err != nil {
		return err
	}
	if err := vfs.WriteFile(vfs.OS, s.keyPath, keyPEM, 0o600); err != nil {
		return err
	}
	if err := vfs.WriteFile(vfs.OS, s.certificatePath, certificatePEM, 0o600); err != nil {
		return err
	}
	if s.current != nil {
		s.log.Warn("The server has a new certificate. Clients that trust a copy of the old one need " + s.certificatePath)
	}
	s.current = &made
	return nil
}

func encodePEM(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}
