package mimeinfo

import (
	"strings"
	"testing"

	"github.com/gabriel-vasile/mimetype"
)

func define(parts string) string {
	return `<mime-info><mime-type type="x/y">` + parts + `</mime-type></mime-info>`
}

func magic(matches string) string { return define("<magic>" + matches + "</magic>") }

func TestPresetNamesWhatTheLibraryReports(t *testing.T) {
	for name := range Preset().library {
		if m := mimetype.Lookup(name); m == nil || m.String() != name {
			t.Errorf("the library no longer reports %s", name)
		}
	}
}

func TestMatches(t *testing.T) {
	for _, c := range []struct{ match, fits, misses string }{
		{`<match value="ab" offset="1:2"/>`, "..ab", "...ab"},
		{`<match value="\x01\12\n\ \\é"/>`, "\x01\n\n \\\xe9", "\x01"},
		{`<match value="AB" type="stringignorecase"/>`, "aB", "aC"},
		{`<match value="ab" type="unicodeLE"/>`, "a\x00b\x00", "\x00a\x00b"},
		{`<match value="0x0102" type="little32"/>`, "\x02\x01\x00\x00", "\x02\x01"},
		{`<match value="0402" type="big16"/>`, "\x01\x02", "\x02\x01"},
		{`<match value="0x4041" mask="0xf0ff"/>`, "OA", "OB"},
		{`<match value="\\d+\xff" type="regex" offset="1"/>`, "\xe912\xff", "ab12\xff"},
		{`<match minShouldMatch="2"><match value="a"/><match value="b" offset="1"/><match value="c" offset="2"/></match>`, "a.c", "a.."},
	} {
		s, err := Parse(magic(c.match), false)
		if err != nil {
			t.Fatal(c.match, err)
		}
		for content, want := range map[string]bool{c.fits: true, c.misses: false} {
			if got, err := s.Detect([]byte(content), ""); err != nil || (got == "x/y") != want {
				t.Errorf("%s on %q: %s, %v", c.match, content, got, err)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, config := range map[string]string{
		"not XML":                       "<mime-info>",
		"root element":                  "<types/>",
		"not a media type":              `<mime-info><mime-type type="csv"/></mime-info>`,
		"<treemagic> is not supported":  define("<treemagic/>"),
		`"weight" of <glob>`:            define(`<glob pattern="*.a" weight="9"/>`),
		`the type "x/y": the priority`:  define(`<magic priority="high"/>`),
		`type "float" is not supported`: magic(`<match value="1" type="float"/>`),
		"past the 65536 bytes":          magic(`<match value="a" offset="70000"/>`),
		"incomplete escape":             magic(`<match value="\x1"/>`),
		"minShouldMatch":                magic(`<match minShouldMatch="2"><match value="a"/></match>`),
	} {
		if _, err := Parse(config, true); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCycleOfParents(t *testing.T) {
	s, err := Parse(define(`<sub-class-of type="x/y"/><glob pattern="*.y"/>`), true)
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := s.Detect([]byte("words"), "a.y"); got != plainText {
		t.Errorf("got %s", got)
	}
}

func TestCharset(t *testing.T) {
	ascii := func(n int) string { return strings.Repeat("a", n) }
	for i, c := range []struct{ text, want string }{
		{ascii(3 * HeadSize), "ISO-8859-1"},
		{ascii(3*HeadSize-1) + "é", "UTF-8"},
		{"a" + strings.Repeat("é", HeadSize), "UTF-8"},
		{ascii(2*HeadSize) + "\x93a\x94", "windows-1252"},
		{"caf\xe9", "ISO-8859-1"},
		{"5 \xa4", "ISO-8859-15"},
		{strings.Repeat("\xcf\xf0\xe8\xe2\xe5\xf2 ", 9), ""},
	} {
		if got, err := Charset([]byte(c.text[:min(len(c.text), HeadSize)]), strings.NewReader(c.text)); got != c.want || err != nil {
			t.Errorf("case %d: got %q, %v, want %q", i, got, err, c.want)
		}
	}
}

func FuzzDetect(f *testing.F) {
	f.Add(magic(`<match value="\x01a" mask="0xff0f" offset="0:3"><match type="big16" value="0x12"/></match>`), []byte("\x01a"), "a.csv")
	f.Add(define(`<glob pattern="a?*"/><root-XML localName="a"/>`), []byte(`<?xml version="1.0"?><a/>`), "ab")
	f.Fuzz(func(t *testing.T, config string, head []byte, name string) {
		s, err := Parse(config, false)
		if err != nil {
			s = Preset()
		}
		if got, err := s.Detect(head, name); err == nil && !strings.Contains(got, "/") {
			t.Errorf("got %q", got)
		}
	})
}

func BenchmarkDetect(b *testing.B) {
	head := []byte(strings.Repeat("2024-03-03T10:11:12,north,12.5\n", 2000))
	for b.Loop() {
		if _, err := Preset().Detect(head, "gauge.csv"); err != nil {
			b.Fatal(err)
		}
	}
}
