package text

import (
	"errors"
	"fmt"
	"strings"

	"millrace/lang/units"
)

// maxOpenQuote bounds a row that a stray quote would otherwise stretch to the end of the content.
const maxOpenQuote = 16 << 20

// csvRows reads rows as ValidateCsv understands them, which is not as a record reader does:
// a quote opens or closes anywhere in a cell, and a row's text is kept as it was written.
type csvRows struct {
	lines            lineReader
	delimiter, quote string
	mostLines        int
	keeps            int  // how many cells are kept; the rest are only counted
	marked           bool // the content starts with a byte order mark

	// The row in hand.
	text      []byte // without its last line end
	firstLine int64
	width     int
	malformed error
	values    []byte // its cells, end to end
	ends      []int
	joined    string
}

func (r *csvRows) cell(i int) string {
	if i == 0 {
		return r.joined[:r.ends[0]]
	}
	return r.joined[r.ends[i-1]:r.ends[i]]
}

func (r *csvRows) next() (bool, error) {
	r.text, r.values, r.ends, r.width, r.malformed = r.text[:0], r.values[:0], r.ends[:0], 0, nil
	for quoted, openLines := false, 0; r.malformed == nil; {
		line, err := r.lines.next()
		if err != nil || line == "" && !quoted {
			return false, err
		}
		if r.lines.number == 1 && line != "" {
			line, r.marked = strings.CutPrefix(line, byteOrderMark)
		}
		text, end := cutLineEnd(line)
		if !quoted {
			if r.firstLine = r.lines.number; text == "" {
				continue
			}
		}
		r.text = append(r.text, text...)
		var opened bool
		if quoted, opened = r.split(text, quoted); !quoted {
			r.endCell()
			r.joined = string(r.values)
			break
		}
		if openLines++; opened {
			openLines = 1
		}
		r.text, r.values = append(r.text, end...), append(r.values, '\n')
		switch {
		case r.lines.atEnd():
			r.malformed = errors.New("a quote is never closed")
		case openLines == r.mostLines:
			r.malformed = fmt.Errorf(`a quote is not closed within %s ("Max Lines Per Row")`, units.Plural(int64(openLines), "line"))
		case len(r.text) > maxOpenQuote:
			r.malformed = fmt.Errorf("a quote is not closed within %s", units.FormatSize(maxOpenQuote))
		}
	}
	return true, nil
}

// split takes in one line. It says whether that ends inside quotes, and whether it has opened any.
func (r *csvRows) split(text string, quoted bool) (stillQuoted, opened bool) {
	for text != "" {
		size := 1
		switch {
		case text[0] == r.quote[0] && strings.HasPrefix(text, r.quote):
			if size = len(r.quote); quoted && strings.HasPrefix(text[size:], r.quote) {
				r.values, size = append(r.values, r.quote...), 2*size
			} else {
				quoted, opened = !quoted, opened || !quoted
			}
		case text[0] == r.delimiter[0] && !quoted && strings.HasPrefix(text, r.delimiter):
			size = len(r.delimiter)
			r.endCell()
		default:
			r.values = append(r.values, text[0])
		}
		text = text[size:]
	}
	return quoted, opened
}

func (r *csvRows) endCell() {
	if r.width++; r.width <= r.keeps {
		r.ends = append(r.ends, len(r.values))
	}
}
