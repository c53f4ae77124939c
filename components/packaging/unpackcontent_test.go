package packaging

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"io"
	"strconv"
	"strings"
	"testing"

	"millrace/proc/proctest"
)

func unpacked(t *testing.T, format, filter string, archive []byte) map[string][]proctest.FlowFile {
	flow := proctest.New(t)
	flow.Add("unpack", "UnpackContent", map[string]string{"Packaging Format": format, "File Filter": filter})
	flow.Put("unpack", proctest.FlowFile{Content: archive})
	flow.Run()
	return flow.Outputs("unpack")
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// More entries than a session keeps in memory still leave in order, all with the count, or not at all.
func TestManyEntries(t *testing.T) {
	const entries = 10_000
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for i := 1; i <= entries; i++ {
		entry, err := w.Create(strconv.Itoa(i))
		check(t, err)
		_, err = io.WriteString(entry, strconv.Itoa(i))
		check(t, err)
	}
	check(t, w.Close())
	files := unpacked(t, "zip", ".*", b.Bytes())["success"]
	if len(files) != entries {
		t.Fatalf("%d FlowFiles", len(files))
	}
	for i, f := range files {
		if n := strconv.Itoa(i + 1); string(f.Content) != n || f.Attributes["fragment.index"] != n || f.Attributes["fragment.count"] != "10000" {
			t.Fatalf("FlowFile %s is %q", n, f)
		}
	}
	const crcOffset = 16
	b.Bytes()[bytes.LastIndex(b.Bytes(), []byte("PK\x01\x02"))+crcOffset]++
	if out := unpacked(t, "zip", ".*", b.Bytes()); len(out) != 1 || len(out["failure"]) != 1 {
		t.Errorf("with a damaged last entry, %d FlowFiles succeeded and %d failed", len(out["success"]), len(out["failure"]))
	}
}

// tarOf takes "name=content" for a file and "name>target" for a hard link.
func tarOf(t *testing.T, entries ...string) []byte {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for _, entry := range entries {
		name, content, _ := strings.Cut(entry, "=")
		h := &tar.Header{Name: name, Size: int64(len(content))}
		if name, target, ok := strings.Cut(entry, ">"); ok {
			h = &tar.Header{Name: name, Linkname: target, Typeflag: tar.TypeLink}
		}
		check(t, w.WriteHeader(h))
		_, err := io.WriteString(w, content)
		check(t, err)
	}
	check(t, w.Close())
	return b.Bytes()
}

func TestTar(t *testing.T) {
	for want, archive := range map[string][]byte{
		"keep=1 keep2=2":              tarOf(t, "a=1", "keep>a", "a=2", "b>a", "keep2>b"),
		"._keep=mine keep=1":          tarOf(t, "d/._keep=\x00\x05\x16\x07", "._keep=mine", "keep=1"),
		`hard link to "gone"`:         tarOf(t, "keep>gone"),
		"its name is not UTF-8":       tarOf(t, "keep\xe9=1"),
		"it has no file name":         tarOf(t, "keep/.=1"),
		"ends in the middle of it":    tarOf(t, "keep=123")[:514],
		`after the entry "keep"`:      tarOf(t, "keep=1", "keep2=2")[:1100],
		"it is not a tar archive. If": []byte("words"),
	} {
		out := unpacked(t, "tar", "keep", archive)
		var got []string
		for _, f := range out["success"] {
			got = append(got, f.Attributes["filename"]+"="+string(f.Content))
		}
		failed := len(out["failure"]) == 1 && strings.Contains(out["failure"][0].Attributes["error.message"], want)
		if !failed && strings.Join(got, " ") != want {
			t.Errorf("got %q and failures %.200q, want %q", got, out["failure"], want)
		}
	}
}
