package packaging

import (
	"archive/tar"
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/flate"

	"millrace/components/packaging/flowpack"
	"millrace/proc"
	"millrace/record/avro"
)

// The values of "Merge Format".
const (
	asConcatenation = "Binary Concatenation"
	asTar           = "TAR"
	asZip           = "ZIP"
	asStreamV3      = "FlowFile Stream, v3"
	asStreamV2      = "FlowFile Stream, v2"
	asTarV1         = "FlowFile Tar, v1"
	asAvro          = "Avro"
)

// A mergeFormat is something that MergeContent can make of a bin.
type mergeFormat struct {
	extension string
	mediaType func(files []*proc.File) string
	write     func(m *merging, w io.Writer) error
}

var mergeFormats = map[string]mergeFormat{
	asConcatenation: {"", commonMediaType, (*merging).concatenate},
	asTar:           {".tar", always("application/tar"), (*merging).tar},
	asZip:           {".zip", always("application/zip"), (*merging).zip},
	asStreamV3:      packageFormat(flowpack.V3),
	asStreamV2:      packageFormat(flowpack.V2),
	asTarV1:         packageFormat(flowpack.V1),
	asAvro:          {".avro", always(avro.MediaType), (*merging).avro},
}

func always(mediaType string) func([]*proc.File) string {
	return func([]*proc.File) string { return mediaType }
}

func commonMediaType(files []*proc.File) string {
	first, ok := files[0].Lookup(mimeTypeAttribute)
	if !ok || slices.ContainsFunc(files, func(f *proc.File) bool { return f.Get(mimeTypeAttribute) != first }) {
		return octetStream
	}
	return first
}

func packageFormat(v flowpack.Version) mergeFormat {
	return mergeFormat{".pkg", always(v.MediaType()), func(m *merging, w io.Writer) error { return writePackage(w, v, m.files) }}
}

// A merging is one bin being written.
type merging struct {
	*merger
	c       *proc.Ctx
	files   []*proc.File
	leftOut []leftOut
}

type leftOut struct {
	file *proc.File
	why  error
}

func (m *merging) concatenate(w io.Writer) error {
	header, demarcator, footer, err := m.delimiters.of(m.c, m.files[0])
	if err != nil {
		return err
	}
	before := header
	for _, f := range m.files {
		if _, err := w.Write(before); err != nil {
			return err
		}
		if _, err := f.Content().WriteTo(w); err != nil {
			return err
		}
		before = demarcator
	}
	_, err = w.Write(footer)
	return err
}

// addEntries calls add for each FlowFile that has a name fit for an archive, and copies its content to what that returns.
func (m *merging) addEntries(uniqueNames bool, add func(f *proc.File, name string) (io.Writer, error)) error {
	const longestName = 1<<16 - 1 // of a zip
	seen := map[string]bool{}
	for _, f := range m.files {
		switch name := m.entryName(f); {
		case name == "" || len(name) > longestName || strings.Contains(name, "\x00"):
			m.leftOut = append(m.leftOut, leftOut{f, errors.New("an entry cannot have that name")})
		case uniqueNames && seen[name]:
			m.leftOut = append(m.leftOut, leftOut{f, errors.New("it has an entry of that name already")})
		default:
			seen[name] = true
			w, err := add(f, name)
			if err == nil {
				_, err = f.Content().WriteTo(w)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *merging) entryName(f *proc.File) string {
	inner, base, _ := splitName(f.Get("filename"))
	if base == "" || base == "." {
		return ""
	}
	if !m.keepPath.Get() {
		return path.Join(inner, base)
	}
	outer, last, _ := splitName(f.Get("path"))
	return path.Join(outer, last, inner, base)
}

func (m *merging) zip(w io.Writer) error {
	level, _ := strconv.Atoi(m.level.Get()) // an enum of digits
	deflater, err := flate.NewWriter(nil, level)
	if err != nil {
		return err
	}
	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { deflater.Reset(w); return deflater, nil })
	if err := m.addEntries(true, func(_ *proc.File, name string) (io.Writer, error) {
		return archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: m.c.Now()})
	}); err != nil {
		return err
	}
	return archive.Close()
}

func (m *merging) tar(w io.Writer) error {
	archive := tar.NewWriter(w)
	if err := m.addEntries(false, func(f *proc.File, name string) (io.Writer, error) {
		modified, err := m.modified(f)
		if err != nil {
			return nil, err
		}
		return archive, archive.WriteHeader(&tar.Header{
			Typeflag: tar.TypeReg, Format: tar.FormatGNU, Name: name, Size: f.Size(), Mode: tarMode(f.Get("tar.permissions")), ModTime: modified,
		})
	}); err != nil {
		return err
	}
	return archive.Close()
}

// tarMode reads three octal digits, or else a decimal number as NiFi does.
func tarMode(text string) int64 {
	if mode, err := strconv.ParseUint(text, 8, 12); err == nil && len(strings.TrimPrefix(text, "0")) <= 3 && len(text) >= 3 {
		return int64(mode)
	}
	if mode, err := strconv.ParseUint(text, 10, 16); err == nil {
		return int64(mode)
	}
	return 0o644
}

func (m *merging) modified(f *proc.File) (time.Time, error) {
	text, err := m.tarTime.For(f)
	if text = strings.TrimSpace(text); err != nil || text == "" {
		return m.c.Now(), err
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	m.c.Warn(fmt.Errorf("%q is %s for %s, which is not a time like 2024-03-03T10:11:12Z. The entry gets the time of the merge",
		m.tarTime.Name(), proc.Quote(text), proc.Quote(f.Get("filename"))))
	return m.c.Now(), nil
}
