package flowpack

import (
	"archive/tar"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

const (
	attributesEntry = "flowfile.attributes"
	contentEntry    = "flowfile.content"
	xmlProlog       = xml.Header + `<!DOCTYPE properties SYSTEM "http://java.sun.com/dtd/properties.dtd">` + "\n"
)

type properties struct {
	XMLName xml.Name   `xml:"properties"`
	Entries []property `xml:"entry"`
}

type property struct {
	Key   string `xml:"key,attr"`
	Value string `xml:",chardata"`
}

func readTarEntry(in *io.SectionReader) (e Entry, err error) {
	archive := tar.NewReader(in)
	size, err := nextNamed(archive, attributesEntry)
	if err != nil {
		return e, err
	}
	if size > MaxAttributeBytes {
		return e, errTooLarge
	}
	var doc properties
	if err := xml.NewDecoder(archive).Decode(&doc); err != nil {
		return e, fmt.Errorf("its attributes cannot be read: %w", err)
	}
	if len(doc.Entries) > MaxAttributes {
		return e, errTooLarge
	}
	e.Attributes = make(map[string]string, len(doc.Entries))
	for _, p := range doc.Entries {
		e.Attributes[p.Key] = p.Value
	}
	if e.Size, err = nextNamed(archive, contentEntry); err != nil {
		return e, err
	}
	e.Offset = position(in)
	if _, err := archive.Next(); err == nil {
		return e, errors.New("the tar has more than two entries")
	} else if !errors.Is(err, io.EOF) {
		return e, err
	}
	return e, skipPadding(in)
}

// skipPadding moves to the end, or to the next tar: NiFi's MergeContent writes one for each FlowFile, end to end.
func skipPadding(in *io.SectionReader) error {
	for block := make([]byte, 512); ; {
		n, err := in.Read(block)
		if rest := bytes.TrimLeft(block[:n], "\x00"); len(rest) > 0 {
			_, err = in.Seek(-int64(n), io.SeekCurrent)
			return err
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func nextNamed(archive *tar.Reader, name string) (size int64, err error) {
	h, err := archive.Next()
	if err != nil {
		return 0, err
	}
	if h.Name != name || h.Typeflag != tar.TypeReg {
		return 0, fmt.Errorf("the tar has %.100q where the file %q belongs", h.Name, name)
	}
	return h.Size, nil
}

func writeTarEntry(w io.Writer, attributes map[string]string, content io.Reader, size int64) error {
	var doc properties
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		if strings.ContainsFunc(name+attributes[name], outsideXML) {
			return fmt.Errorf("the attribute %.100q holds a control character, which a package of version 1 cannot carry", name)
		}
		doc.Entries = append(doc.Entries, property{name, attributes[name]})
	}
	text := bytes.NewBufferString(xmlProlog)
	if err := xml.NewEncoder(text).Encode(doc); err != nil {
		return err
	}
	archive := tar.NewWriter(w)
	if err := addFile(archive, attributesEntry, text, int64(text.Len())); err != nil {
		return err
	}
	if err := addFile(archive, contentEntry, content, size); err != nil {
		return err
	}
	return archive.Close()
}

func outsideXML(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
}

func addFile(archive *tar.Writer, name string, content io.Reader, size int64) error {
	if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: size}); err != nil {
		return err
	}
	_, err := io.CopyN(archive, content, size)
	return err
}
