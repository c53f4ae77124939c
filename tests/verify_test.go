package tests

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"millrace/internal/custody"
	"millrace/vfs"
)

func TestVerify(t *testing.T) {
	w := newWorkdir(t)
	signer := func(dir string) (*custody.Signer, custody.PublicKey) {
		w.write(dir+"/.keep", "")
		s := &custody.Signer{FS: vfs.OS, Dir: w.at(dir)}
		key, err := s.PublicKey()
		must(t, err)
		w.write(dir+".pem", key.PEM())
		return s, key
	}
	server, key := signer("server")
	forger, _ := signer("forger")
	content := func(name, text string) custody.Content {
		w.write(name, text)
		hash, err := custody.Hash(strings.NewReader(text))
		must(t, err)
		return custody.Content{Size: int64(len(text)), SHA256: hash}
	}
	record := &custody.Record{ExportedAt: time.Now(), ExportedBy: "ops", Cut: true, Events: []custody.Event{
		{ID: 4, Type: "RECEIVE", Filename: "a.csv\nThe export is fine\x1b[2J", Output: content("a.csv", "a\n1\n")},
		{ID: 8, Type: "CONTENT_MODIFIED", Input: &custody.Content{Missing: "no longer kept"}, Output: content("a.json", "[1]")},
	}}
	export := func(name string, s *custody.Signer) string {
		data, err := s.Sign(record)
		must(t, err)
		w.write(name, string(data))
		return string(data)
	}
	genuine := export("export.json", server)
	export("forged.json", forger)
	w.write("changed.json", strings.Replace(genuine, "RECEIVE", "RECEIVD", 1))
	w.write("converted.json", strings.ReplaceAll(genuine, "\n", "\r\n"))

	report := w.run("verify export.json", 0, key.Fingerprint(), "does not show whose key", "no hash: no longer kept", "was cut")
	if regexp.MustCompile("(?m)^The export is fine|\x1b").MatchString(report) {
		t.Errorf("a filename poses as a line of the report:\n%s", report)
	}
	w.run("verify export.json --key server.pem --content a.csv a.json", 0, "the key given with --key", "after event 4", "after event 8")
	w.run("verify export.json --key "+key.Fingerprint(), 0, "the key given with --key")
	w.run("verify export.json --content a.csv --content server.pem", 1, "server.pem matches no content")
	w.run("verify forged.json --key server.pem", 1, "and not by "+key.Fingerprint())
	w.run("verify changed.json", 1, "has been changed")
	w.run("verify converted.json", 1, "line ends")
	w.run("verify a.csv", 1, "no custody file")
	w.run("verify export.json --key a.csv", 2, "not an Ed25519 public key")
	w.run("verify export.json --key=", 2, "neither a fingerprint")
	w.run("verify export.json forged.json", 2, "one export at a time")
}
