//go:build linux || darwin

package tests

import (
	"archive/zip"
	"bufio"
	"compress/flate"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const largestRSS = 150e6

// runLarge has write make one input file, and the real binary take it through some stages. It returns the output folder.
func runLarge(t *testing.T, name string, write func(io.Writer), stages ...stage) (out string) {
	if os.Getenv("MILLRACE_TEST_LARGE") != "1" {
		t.Skip(`"make test-large" runs this`)
	}
	dir := t.TempDir()
	in, out := filepath.Join(dir, "in"), filepath.Join(dir, "out")
	must(t, os.Mkdir(in, 0o755))
	file, err := os.Create(filepath.Join(in, name))
	must(t, err)
	w := bufio.NewWriterSize(file, 1<<20)
	write(w)
	must(t, errors.Join(w.Flush(), file.Sync(), file.Close()))

	flow := append(pipeline{{name: "get", kind: "GetFile", properties: settings("Input Directory=" + in)}}, stages...)
	flow = append(flow, stage{name: "put", kind: "PutFile", properties: settings("Directory=" + out)})
	command := exec.Command(binary(t), "run", flow.save(t), "--data", filepath.Join(dir, "data"), "--until-idle")
	began := time.Now()
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	state := command.ProcessState
	rss := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" {
		rss *= 1024
	}
	t.Logf("peak RSS %.0f MB; %.1f s, with %.1f s of CPU", float64(rss)/1e6, time.Since(began).Seconds(), (state.UserTime() + state.SystemTime()).Seconds())
	if rss >= largestRSS {
		t.Errorf("it needs %d bytes of memory", rss)
	}
	return out
}

func TestLargeZip(t *testing.T) {
	// The first entry cannot be compressed, so its size and the others' offsets need 64 bits.
	entries := []struct {
		name string
		size int64
		from io.Reader
	}{
		{"noise.bin", 4<<30 + 12345, rand.NewChaCha8([32]byte{})},
		{"orders.csv", 1 << 30, &orderLines{}},
		{"last.txt", 4, strings.NewReader("last")},
	}
	sums := map[string]string{}
	out := runLarge(t, "large.zip", func(w io.Writer) {
		archive := zip.NewWriter(w)
		archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
		for _, e := range entries {
			entry, err := archive.Create(e.name)
			must(t, err)
			sums[e.name] = sumOf(t, io.TeeReader(io.LimitReader(e.from, e.size), entry))
		}
		must(t, archive.Close())
	}, stage{name: "unpack", kind: "UnpackContent", properties: settings("Packaging Format=zip")})

	if names := namesIn(t, out); len(names) != len(entries) {
		t.Errorf("it wrote %q", names)
	}
	for name, want := range sums {
		file, err := os.Open(filepath.Join(out, name))
		must(t, err)
		if sumOf(t, file) != want {
			t.Errorf("%s is not as it was packed", name)
		}
		must(t, file.Close())
	}
}

func sumOf(t *testing.T, r io.Reader) string {
	sum := sha256.New()
	_, err := io.Copy(sum, r)
	must(t, err)
	return string(sum.Sum(nil))
}

type largeOrder struct {
	ID       int64   `json:"id"`
	Customer string  `json:"customer"`
	Quantity int64   `json:"quantity"`
	Price    float64 `json:"price"`
	Paid     bool    `json:"paid"`
	Note     string  `json:"note"`
}

func nthOrder(n int64) largeOrder {
	return largeOrder{n, fmt.Sprint("Zoë ", n%9973), n % 50, float64(n%100_000) + 0.25, n%3 == 0, "leave it at the door, ring twice and wait for an answer"}
}

// orderLines is an endless CSV without a header.
type orderLines struct {
	rows int64
	rest []byte
}

func (o *orderLines) line() []byte {
	r := nthOrder(o.rows)
	o.rows++
	return fmt.Appendf(nil, "%d,%s,%d,%v,%t,%q\n", r.ID, r.Customer, r.Quantity, r.Price, r.Paid, r.Note)
}

func (o *orderLines) Read(p []byte) (int, error) {
	for len(o.rest) < len(p) {
		o.rest = append(o.rest, o.line()...)
	}
	n := copy(p, o.rest)
	o.rest = append(o.rest[:0], o.rest[n:]...)
	return n, nil
}

func TestLargeCSV(t *testing.T) {
	var orders orderLines
	out := runLarge(t, "orders", func(w io.Writer) {
		for line, size := []byte("id,customer,quantity,price,paid,note\n"), 0; ; line = orders.line() {
			_, _ = w.Write(line) // runLarge's Flush returns its error
			if size += len(line); size >= 2<<30 {
				return
			}
		}
	},
		stage{name: "reader", kind: "CSVReader"}, stage{name: "writer", kind: "JsonRecordSetWriter"},
		stage{name: "convert", kind: "ConvertRecord", properties: settings("Record Reader=reader", "Record Writer=writer")})

	file, err := os.Open(filepath.Join(out, "orders"))
	must(t, err)
	defer file.Close()
	decoder := jsontext.NewDecoder(bufio.NewReaderSize(file, 1<<20), json.RejectUnknownMembers(true))
	wantToken := func(kind jsontext.Kind) {
		if token, err := decoder.ReadToken(); err != nil || token.Kind() != kind {
			t.Fatalf("got %v and %v, want %v", token, err, kind)
		}
	}
	wantToken('[')
	for n := range orders.rows {
		var got largeOrder
		if err := json.UnmarshalDecode(decoder, &got); err != nil || got != nthOrder(n) {
			t.Fatalf("row %d is %+v: %v", n, got, err)
		}
	}
	wantToken(']')
	t.Logf("%d rows", orders.rows)
}
