package zipfile

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/flate"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
)

const fox = "the quick brown fox jumps over the lazy dog"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fixture(name string) []byte { return must(os.ReadFile("testdata/" + name + ".zip")) }

// build makes an archive of files that are named by their number.
func build(method uint16, contents ...string) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	w.RegisterCompressor(methodZstd, zstd.ZipCompressor())
	for i, content := range contents {
		must(io.WriteString(must(w.CreateHeader(&zip.FileHeader{Name: fmt.Sprint(i), Method: method})), content))
	}
	must(0, w.Close())
	return b.Bytes()
}

// unzip returns each entry as "name=content".
func unzip(data []byte, password string) (files []string, _ error) {
	r := bytes.NewReader(data)
	a, err := Open(r, r, r.Size())
	if err != nil {
		return nil, err
	}
	for e, err := range a.Entries() {
		if err == nil {
			err = e.Locate(time.UTC)
		}
		if err != nil {
			return nil, err
		}
		in, err := e.Open(password)
		if err != nil {
			return nil, err
		}
		content, err := io.ReadAll(io.LimitReader(in, 1<<20))
		if err != nil {
			return nil, err
		}
		files = append(files, e.Name+"="+string(content))
	}
	return files, nil
}

func TestReads(t *testing.T) {
	two := []string{"0=" + fox, "1="}
	for name, c := range map[string]struct {
		data     []byte
		password string
		want     []string
	}{
		"stored":          {build(methodStore, fox, ""), "", two},
		"deflate":         {build(methodDeflate, fox, ""), "", two},
		"zstd":            {build(methodZstd, fox, ""), "", two},
		"self-extracting": {append([]byte("#!/bin/sh\n"+fox), build(methodDeflate, fox, "")...), "", two},
		"padded":          {append(build(methodDeflate, fox, ""), make([]byte, 500)...), "", two},
		"ZipCrypto":       {fixture("zipcrypto"), "sesame", []string{"s.txt=" + strings.Repeat("secret ", 9)}},
		"AES-128":         {fixture("aes128"), "sésame", []string{"s.txt=" + fox}},
		"AES-256":         {fixture("aes256"), "sésame", []string{"s.txt=" + fox}},
	} {
		if got, err := unzip(c.data, c.password); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestZip64Directory(t *testing.T) {
	const entries = 70_000
	if got, err := unzip(build(methodStore, make([]string, entries)...), ""); err != nil || len(got) != entries {
		t.Fatalf("got %d entries, %v", len(got), err)
	}
}

func TestPasswords(t *testing.T) {
	for _, name := range []string{"zipcrypto", "aes256"} {
		for password, want := range map[string]error{"": ErrNoPassword, "barley": ErrWrongPassword} {
			if _, err := unzip(fixture(name), password); !errors.Is(err, want) {
				t.Errorf("%s with %q: %v", name, password, err)
			}
		}
	}
}

func TestDamageIsNeverDelivered(t *testing.T) {
	for password, data := range map[string][]byte{
		"": build(methodDeflate, fox, "two"), "unused": build(methodStore, fox, "two"),
		"sésame": fixture("aes256"), "sesame": fixture("zipcrypto"),
	} {
		want := must(unzip(data, password))
		for i := range data {
			if _, err := unzip(data[:i], password); err == nil {
				t.Errorf("%q: read although cut to %d bytes", password, i)
			}
			flipped := slices.Clone(data)
			flipped[i] ^= 4
			if got, err := unzip(flipped, password); err == nil && !slices.Equal(got, want) {
				t.Errorf("%q: a flip in byte %d gave %q", password, i, got)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	patch := func(data []byte, entry, at int, value uint32) []byte {
		start := bytes.Index(data, []byte(directorySignature)) + entry*(directoryLen+1)
		le.PutUint32(data[start+at:], value)
		return data
	}
	for want, data := range map[string][]byte{
		"overlaps":        patch(build(methodDeflate, fox, fox), 1, 42, 0),
		"larger than":     patch(build(methodDeflate, fox), 0, 24, 3),
		"smaller than":    patch(build(methodDeflate, fox), 0, 24, 300),
		"by method 14":    patch(build(methodDeflate, fox), 0, 10, 14),
		"were joined":     append(build(methodDeflate, "a"), build(methodDeflate, "b")...),
		"not a zip":       []byte(fox),
		"different names": patch(build(methodDeflate, fox, fox), 0, 42, uint32(bytes.LastIndex(build(methodDeflate, fox, fox), []byte(localSignature)))),
	} {
		if _, err := unzip(data, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDeflate64(t *testing.T) {
	// The archive's checksum vouches for the content, which needs far distances.
	got, err := unzip(fixture("deflate64"), "")
	if err != nil || !strings.HasSuffix(got[0], "\x00end") {
		t.Fatal(err)
	}
}

// Deflate that has no match of 258 bytes is Deflate64 too.
func TestDeflate64ReadsEveryKindOfBlock(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, level := range []int{flate.NoCompression, flate.BestSpeed, flate.BestCompression} {
		for _, words := range []int{0, 5, 100_000} {
			var plain, packed bytes.Buffer
			for range words {
				fmt.Fprintln(&plain, random.IntN(5000))
			}
			w := must(flate.NewWriter(&packed, level))
			must(w.Write(plain.Bytes()))
			must(0, w.Close())
			if got, err := io.ReadAll(newInflater64(bufio.NewReader(&packed))); err != nil || !bytes.Equal(got, plain.Bytes()) {
				t.Errorf("level %d, %d words: %v", level, words, err)
			}
		}
	}
}

func FuzzUnzip(f *testing.F) {
	for _, name := range []string{"zipcrypto", "aes128", "deflate64"} {
		f.Add(fixture(name))
	}
	f.Add(build(methodDeflate, fox, ""))
	f.Fuzz(func(t *testing.T, data []byte) {
		if files, err := unzip(data, "sesame"); err == nil && len(files)*(localLen+directoryLen) > len(data) {
			t.Errorf("%d entries from %d bytes", len(files), len(data))
		}
	})
}
