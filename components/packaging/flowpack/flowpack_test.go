package flowpack

import (
	"bytes"
	"io"
	"maps"
	"reflect"
	"strings"
	"testing"
)

type flowFile struct {
	attributes map[string]string
	content    string
}

func pack(t testing.TB, v Version, files ...flowFile) []byte {
	var b bytes.Buffer
	for _, f := range files {
		if err := v.Write(&b, f.attributes, strings.NewReader(f.content), int64(len(f.content))); err != nil {
			t.Fatal(err)
		}
	}
	return b.Bytes()
}

func unpack(v Version, data []byte) (files []flowFile, _ error) {
	for e, err := range v.Read(bytes.NewReader(data), int64(len(data))) {
		if err != nil {
			return nil, err
		}
		files = append(files, flowFile{e.Attributes, string(data[e.Offset:][:e.Size])})
	}
	return files, nil
}

var small = flowFile{map[string]string{"k": "é"}, "one"}

func TestLayout(t *testing.T) {
	if got, want := string(pack(t, V3, small)), "NiFiFF3\x00\x01\x00\x01k\x00\x02é\x00\x00\x00\x00\x00\x00\x00\x03one"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRoundTrip(t *testing.T) {
	odd := flowFile{map[string]string{"a\n<b>": " \"&\r\n\t ", "empty": "", "long": strings.Repeat("x", longLength)}, ""}
	for v, want := range map[Version][]flowFile{V1: {odd}, V2: {small, odd}, V3: {odd, small}} {
		if got, err := unpack(v, pack(t, v, want...)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("version %d: %v", v, err)
		}
	}
}

func TestCutShort(t *testing.T) {
	for _, v := range []Version{V1, V2, V3} {
		data := pack(t, v, small)
		for n := 1; n < bytes.LastIndex(data, []byte(small.content))+len(small.content); n++ {
			if _, err := unpack(v, data[:n]); err == nil {
				t.Errorf("version %d was read although cut to %d bytes", v, n)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	huge := flowFile{map[string]string{"k": strings.Repeat("x", MaxAttributeBytes)}, ""}
	for want, data := range map[string][]byte{
		"FlowFile 2 of the package, from byte 27: it does not start with": append(pack(t, V3, small), "NiFiFF9"...),
		"has no attributes": []byte("NiFiFF3\x00\x00"),
		"not UTF-8":         []byte("NiFiFF3\x00\x01\x00\x01\xff"),
		"unexpected EOF":    []byte("NiFiFF3\x00\x01\xff\xff\x7f\xff\xff\xff"),
		"past the limit":    pack(t, V3, huge),
	} {
		if _, err := unpack(V3, data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if err := V1.Write(io.Discard, map[string]string{"k": "\x00"}, strings.NewReader(""), 0); err == nil {
		t.Error("version 1 took a character that XML cannot hold")
	}
}

func FuzzRead(f *testing.F) {
	for _, v := range []Version{V1, V2, V3} {
		f.Add(pack(f, v, small))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, v := range []Version{V1, V2, V3} {
			files, _ := unpack(v, data)
			for _, want := range files {
				if len(want.attributes) == 0 {
					continue // which only version 1 can hold
				}
				got, err := unpack(V3, pack(t, V3, want))
				if err != nil || got[0].content != want.content || !maps.Equal(got[0].attributes, want.attributes) {
					t.Errorf("version %d does not survive repacking: %v", v, err)
				}
			}
		}
	})
}
