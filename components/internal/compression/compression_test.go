package compression

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os/exec"
	"strconv"
	"testing"

	"github.com/klauspost/compress/snappy"
)

var roomy = Memory{Window: 32 << 20, Reserve: func(n int64) error {
	if n > 8<<20 {
		return errors.New("no room")
	}
	return nil
}}

func sample(lines int) (text []byte) {
	for i := range lines {
		text = append(strconv.AppendInt(text, int64(i*i), 10), " pallets\n"...)
	}
	return text
}

func pack(t testing.TB, f *Format, level int, data []byte) []byte {
	var out bytes.Buffer
	w, err := f.NewWriter(&out, level)
	if err == nil {
		_, err = w.Write(data)
	}
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(f.Name, err)
	}
	return out.Bytes()
}

func unpack(f *Format, data []byte) ([]byte, error) {
	var out bytes.Buffer
	err := f.Decompress(&out, bytes.NewReader(data), roomy)
	return out.Bytes(), err
}

func eachReadable(t *testing.T, test func(t *testing.T, f *Format)) {
	for _, f := range Formats {
		if f.Readable() {
			t.Run(f.Name, func(t *testing.T) { test(t, f) })
		}
	}
}

func TestRoundTripsWithReusedWriters(t *testing.T) {
	eachReadable(t, func(t *testing.T, f *Format) {
		for _, level := range []int{0, 1, 9} {
			for _, data := range [][]byte{nil, sample(1), sample(6000), nil} {
				packed := pack(t, f, level, data)
				if got, err := unpack(f, packed); err != nil || len(packed) == 0 || !bytes.Equal(got, data) {
					t.Errorf("level %d: %d bytes came back as %d from %d: %v", level, len(data), len(got), len(packed), err)
				}
			}
		}
	})
}

func TestAStreamThatIsCutShortFails(t *testing.T) {
	eachReadable(t, func(t *testing.T, f *Format) {
		data := sample(12)
		packed := pack(t, f, 0, data)
		headerOnly := map[string]int{"snappy": len(snappyJavaHeader), "snappy framed": 10}[f.Name] // these mark no end
		for n := 1; n < len(packed); n++ {
			if got, err := unpack(f, packed[:n]); err == nil && n != headerOnly && !bytes.Equal(got, data) {
				t.Errorf("%d of %d bytes gave %d of %d, and no error", n, len(packed), len(got), len(data))
			}
		}
	})
}

func TestNothingAfterTheFirstStreamIsDropped(t *testing.T) {
	eachReadable(t, func(t *testing.T, f *Format) {
		got, err := unpack(f, append(pack(t, f, 1, []byte("ebb ")), pack(t, f, 1, []byte("flow"))...))
		if single := f.Name == "deflate" || f.Name == "lzma" || f.Name == "brotli"; single != (err != nil) || !single && string(got) != "ebb flow" {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestTheUsualToolsAgree(t *testing.T) {
	for name, tool := range map[string]string{"gzip": "gzip", "bzip2": "bzip2", "xz-lzma2": "xz", "lzma": "lzma", "lz4-framed": "lz4", "zstd": "zstd"} {
		t.Run(name, func(t *testing.T) {
			if _, err := exec.LookPath(tool); err != nil {
				t.Skip(tool, "is not installed")
			}
			through := func(flags string, data []byte) []byte {
				cmd := exec.Command(tool, flags)
				cmd.Stdin = bytes.NewReader(data)
				out, err := cmd.Output()
				if err != nil {
					t.Fatal(err)
				}
				return out
			}
			for _, data := range [][]byte{nil, sample(9000)} {
				if got, err := unpack(Named(name), through("-c", data)); err != nil || !bytes.Equal(got, data) {
					t.Errorf("reading its output: %v", err)
				}
				if !bytes.Equal(through("-dc", pack(t, Named(name), 1, data)), data) {
					t.Error("it reads our output differently")
				}
			}
		})
	}
}

func TestAWindowPastTheLimitIsRefused(t *testing.T) {
	for _, name := range []string{"xz-lzma2", "lzma", "zstd"} {
		packed := pack(t, Named(name), 1, sample(20000))
		if err := Named(name).Decompress(io.Discard, bytes.NewReader(packed), Memory{Window: 64 << 10}); !errors.Is(err, ErrWindow) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestHadoopBlocksStateBothLengths(t *testing.T) {
	data := sample(4000)
	var got []byte
	for rest := pack(t, Named("snappy-hadoop"), 1, data); len(rest) > 0; {
		size, end := binary.BigEndian.Uint32(rest), 8+binary.BigEndian.Uint32(rest[4:])
		block, err := snappy.Decode(nil, rest[8:end])
		if err != nil || len(block) != int(size) {
			t.Fatalf("a block of %d bytes says %d: %v", len(block), size, err)
		}
		got, rest = append(got, block...), rest[end:]
	}
	if !bytes.Equal(got, data) {
		t.Error("the blocks hold something else")
	}
}

func FuzzSnappyJava(f *testing.F) {
	format := Named("snappy")
	f.Add(pack(f, format, 1, sample(20)))
	f.Add(snappy.Encode(nil, sample(20)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, err := unpack(format, data); err == nil && len(got) > 32*len(data) {
			t.Errorf("%d bytes gave %d", len(data), len(got))
		}
		if got, err := unpack(format, pack(t, format, 1, data)); err != nil || !bytes.Equal(got, data) {
			t.Errorf("it does not come back: %v", err)
		}
	})
}
