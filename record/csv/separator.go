package csv

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"millrace/record"
)

// separators are those that a file may turn out to have, the likeliest first.
var separators = []string{",", ";", "\t", "|"}

const sampleRows = 100

// settleSeparator consumes a "sep=;" line, and gives the dialect a separator if it has none.
// Fields is the number of values that a row should have, or 0 if the first row tells.
func (s *scanner) settleSeparator(fields int) error {
	d := s.dialect
	declared := s.takeSepLine()
	var err error
	switch {
	case declared != "" && d.Separator != "" && declared != d.Separator:
		return record.At(1, 0, fmt.Errorf("the file declares the separator %q, but the reader is set to %q", declared, d.Separator))
	case d.Separator != "":
		return nil
	case declared != "":
		d.Separator = declared
	default:
		if d.Separator, err = s.findSeparator(fields); err != nil {
			return record.At(s.nextLine, 0, err)
		}
	}
	s.use(d)
	return d.Check()
}

// takeSepLine consumes the line by which a spreadsheet names the separator, and returns that separator.
func (s *scanner) takeSepLine() string {
	rest, quoted := bytes.CutPrefix(s.buf, []byte(`"`))
	if len(rest) < len("sep=;") || !bytes.EqualFold(rest[:len("sep=")], []byte("sep=")) {
		return ""
	}
	rest = rest[len("sep="):]
	r, size := utf8.DecodeRune(rest)
	if rest = rest[size:]; quoted {
		rest = bytes.TrimPrefix(rest, []byte(`"`))
	}
	end := s.lineEnd(rest)
	if r == '\r' || r == '\n' || end == 0 && len(rest) > 0 {
		return ""
	}
	s.pos, s.nextLine = len(s.buf)-len(rest)+end, 2
	return string(r)
}

// findSeparator picks the one separator that gives the first rows a table's shape, and a comma if none does.
func (s *scanner) findSeparator(fields int) (string, error) {
	if fields == 1 || s.plainlyCommas() {
		return ",", nil
	}
	var fitting, ragged []string
	var titled string
	for _, sep := range separators {
		widths := s.sample(sep)
		if len(widths) == 0 {
			continue
		}
		switch first, rest := widths[0], widths[1:]; {
		case first > 1 && (fields == 0 || first == fields) && allEqual(widths):
			fitting = append(fitting, sep)
		case first > 1 && (sep == "," || len(rest) == 0 || slices.Max(rest) > 1):
			ragged = append(ragged, sep)
		case first == 1 && (sep == ";" || sep == "\t") && tableBelowTitle(rest):
			titled = sep
		}
	}
	switch {
	case len(fitting) > 1 && len(s.sample(fitting[0])) > 1:
		return "", fmt.Errorf(`the values could be separated by %q or by %q. Set "Value Separator"`, fitting[0], fitting[1])
	case len(fitting) > 0:
		return fitting[0], nil
	case len(ragged) > 0:
		return s.widest(ragged), nil
	case titled != "":
		return "", fmt.Errorf(`the first line has one value, but the rows below it are separated by %q. `+
			`Remove any title above the header or, if the file has one column, set "Value Separator" to a comma`, titled)
	}
	return ",", nil
}

// plainlyCommas spares most files the sampling: their first line has commas and no other separator.
func (s *scanner) plainlyCommas() bool {
	line := s.buf[s.pos:]
	if end := bytes.IndexAny(line, "\r\n"); end >= 0 {
		line = line[:end]
	}
	return bytes.IndexByte(line, ',') >= 0 && !bytes.ContainsAny(line, ";\t|") && !startsWith(line, s.dialect.Comment)
}

// widest returns the separator that splits the first row into the most values.
func (s *scanner) widest(candidates []string) string {
	return slices.MaxFunc(candidates, func(a, b string) int { return s.sample(a)[0] - s.sample(b)[0] })
}

// tableBelowTitle reports whether rows of one value are followed by a table and nothing else.
func tableBelowTitle(widths []int) bool {
	start := slices.IndexFunc(widths, func(w int) bool { return w > 1 })
	return start >= 0 && len(widths)-start > max(1, start) && allEqual(widths[start:])
}

func allEqual(widths []int) bool { return slices.Min(widths) == slices.Max(widths) }

// sample returns the number of values in each of the first rows under a separator. Broken quoting ends the
// list: with nothing in the first row, and later with a width that no row has.
// Empty values at the end of a row count only as far as the first row goes.
func (s *scanner) sample(separator string) (widths []int) {
	d := s.dialect
	d.Separator, d.KeepEmptyLines = separator, false
	if d.Check() != nil {
		return nil
	}
	defer s.use(s.dialect)
	s.use(d)
	for text := s.buf[s.pos:]; len(text) > 0 && len(widths) < sampleRows; {
		n, err := s.split(text)
		switch cut := n == len(text) && s.inErr == nil; {
		case cut && len(widths) > 0, err != nil && !cut && len(widths) == 0:
			return widths
		case err != nil && !cut:
			return append(widths, math.MaxInt)
		}
		width := len(s.cells)
		for len(widths) > 0 && width > widths[0] && s.cells[width-1].empty() {
			width--
		}
		if s.row = text; err != nil || !s.blank() {
			widths = append(widths, width)
		}
		text = text[n:]
	}
	return widths
}
