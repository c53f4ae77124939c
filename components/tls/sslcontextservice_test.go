package tls

import (
	"bytes"
	"crypto/x509"
	"fmt"
	"strings"
	"testing"

	jks "github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"

	_ "millrace/components/http"
	"millrace/components/internal/nettest"
	"millrace/proc/proctest"
)

// The scripts find new PEM files under /keys.
func TestScripts(t *testing.T) {
	nettest.RunScripts(t, func(t testing.TB, name, text string) {
		ca := nettest.NewAuthority(t)
		certificate, key := ca.PEM(ca.Issue("server"))
		issuer, _ := ca.PEM(ca.Certificate)
		proctest.RunScript(t, name, "write /keys/server.crt 1\nwrite /keys/server.key 2\nwrite /keys/ca.crt 3\n"+text+
			fmt.Sprintf("-- 1 --\n%s-- 2 --\n%s-- 3 --\n\uFEFF%s", certificate, key, bytes.ReplaceAll(issuer, []byte("\n"), []byte("\r\n"))))
	}, nil)
}

func stores(t *testing.T) map[string][]byte {
	ca := nettest.NewAuthority(t)
	own, issuers := ca.Issue("own"), []*x509.Certificate{ca.Leaf}
	must := func(data []byte, err error) []byte { nettest.Check(t, err); return data }
	java, javaFile := jks.New(), &bytes.Buffer{}
	nettest.Check(t, java.SetPrivateKeyEntry("own", jks.PrivateKeyEntry{
		PrivateKey: must(x509.MarshalPKCS8PrivateKey(own.PrivateKey)), CertificateChain: []jks.Certificate{{Type: "X509", Content: own.Leaf.Raw}},
	}, []byte("key secret")))
	nettest.Check(t, java.SetTrustedCertificateEntry("ca", jks.TrustedCertificateEntry{Certificate: jks.Certificate{Type: "X509", Content: ca.Leaf.Raw}}))
	nettest.Check(t, java.Store(javaFile, []byte("secret")))
	return map[string][]byte{
		"/both.jks":      javaFile.Bytes(),
		"/both.p12":      must(pkcs12.Modern.Encode(own.PrivateKey, own.Leaf, issuers, "secret")),
		"/reordered.p12": must(pkcs12.LegacyDES.Encode(own.PrivateKey, ca.Leaf, []*x509.Certificate{own.Leaf}, "secret")),
		"/trust.p12":     must(pkcs12.Modern.EncodeTrustStore(issuers, "secret")),
	}
}

// Each service is that of a server which requires a certificate, and of its client.
func TestStores(t *testing.T) {
	files := stores(t)
	for _, c := range []struct{ keys, trust, format, more, trouble string }{
		{"/both.p12", "/trust.p12", "PKCS12", "TLS Protocol=TLSv1.2", ""},
		{"/reordered.p12", "/both.p12", "JKS", "TLS Protocol=TLSv1.3", ""},
		{"/both.jks", "/both.jks", "JKS", "Key Password=key secret", ""},
		{"/both.jks", "/both.jks", "JKS", "Key Password=hunter2", "Check the key's password"},
		{"/both.p12", "/trust.p12", "PKCS12", "Truststore Password=hunter2", `"Truststore Filename" is "/trust.p12", which cannot be read as PKCS12: pkcs12: decryption password incorrect`},
		{"/trust.p12", "/trust.p12", "PKCS12", "TLS Protocol=TLS", "private key missing"},
		{"/both.p12", "", "PKCS12", "TLS Protocol=TLS", "has no truststore"},
		{"", "/trust.p12", "PKCS12", "TLS Protocol=TLS", "has no keystore"},
	} {
		f, port := proctest.New(t), nettest.FreePort(t)
		f.Add("keys", "StandardSSLContextService", nil)
		for kind, path := range map[string]string{"Keystore": c.keys, "Truststore": c.trust} {
			if path != "" {
				f.WriteFile(path, files[path], 0)
				f.Set("keys", map[string]string{kind + " Filename": path, kind + " Type": c.format, kind + " Password": "secret"})
			}
		}
		name, value, _ := strings.Cut(c.more, "=")
		f.Set("keys", map[string]string{name: value})
		f.Add("listen", "ListenHTTP", map[string]string{"Listening Port": port, "SSL Context Service": "@keys", "Client Authentication": "REQUIRED"})
		f.Add("client", "InvokeHTTP", map[string]string{"HTTP URL": "https://127.0.0.1:" + port + "/contentListener/healthcheck", "SSL Context Service": "@keys"})
		f.Schedule("client", "period", "1 min")
		f.Start("listen")
		if log := strings.Join(f.Logs("listen"), "\n"); !strings.Contains(log, c.trouble) || strings.Contains(log, "hunter2") {
			t.Errorf("%v: the log is %s", c, log)
		} else if c.trouble == "" {
			if f.Start(); len(f.Output("client", "Response")) != 1 {
				t.Errorf("%v: %q %q", c, f.Logs("listen"), f.Logs("client"))
			}
		}
		f.Stop()
	}
}
