// Package nettest has what tests of network components share: certificates, and ports on loopback.
package nettest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"testing"
	"time"
)

// An Authority issues certificates that are good for clients, and for servers on loopback.
type Authority struct {
	tls.Certificate
	t testing.TB
}

// NewAuthority returns one that nothing trusts yet.
func NewAuthority(t testing.TB) *Authority {
	a := &Authority{t: t}
	a.Certificate = a.sign(&x509.Certificate{Subject: pkix.Name{CommonName: "Test CA"}, IsCA: true, BasicConstraintsValid: true})
	return a
}

// Issue returns a key and a certificate for "CN=name, O=Mill".
func (a *Authority) Issue(name string) tls.Certificate {
	return a.sign(&x509.Certificate{
		Subject:  pkix.Name{CommonName: name, Organization: []string{"Mill"}},
		DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	})
}

func (a *Authority) sign(c *x509.Certificate) tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Check(a.t, err)
	c.NotBefore, c.NotAfter = time.Unix(0, 0), time.Now().AddDate(10, 0, 0)
	parent, signer := a.Leaf, a.PrivateKey
	if parent == nil {
		parent, signer = c, key
	}
	der, err := x509.CreateCertificate(rand.Reader, c, parent, key.Public(), signer)
	Check(a.t, err)
	leaf, err := x509.ParseCertificate(der)
	Check(a.t, err)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}
}

// Config trusts the authority, as a client and as a server, and shows a new certificate unless name is empty.
func (a *Authority) Config(name string) *tls.Config {
	pool := x509.NewCertPool()
	pool.AddCert(a.Leaf)
	config := &tls.Config{RootCAs: pool, ClientCAs: pool}
	if name != "" {
		config.Certificates = []tls.Certificate{a.Issue(name)}
	}
	return config
}

// PEM returns a certificate and its key as files hold them.
func (a *Authority) PEM(c tls.Certificate) (certificate, key []byte) {
	der, err := x509.MarshalPKCS8PrivateKey(c.PrivateKey)
	Check(a.t, err)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Leaf.Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
}

// A Flow is the part of a proctest.Flow that is needed here.
type Flow interface {
	Add(name, typeName string, properties map[string]string)
	WriteFile(name string, content []byte, age time.Duration)
	Note(name string) string
}

// AddService adds a StandardSSLContextService that trusts the authority, and has a certificate of the service's name.
func (a *Authority) AddService(f Flow, name string) {
	certificate, key := a.PEM(a.Issue(name))
	issuer, _ := a.PEM(a.Certificate)
	f.WriteFile("/keys/"+name, append(certificate, key...), 0)
	f.WriteFile("/keys/"+name+".ca", issuer, 0)
	f.Add(name, "StandardSSLContextService", map[string]string{
		"Keystore Filename": "/keys/" + name, "Keystore Type": "PEM", "Truststore Filename": "/keys/" + name + ".ca", "Truststore Type": "PEM",
	})
}
