// Package logs reads records from lines of text: by Grok expressions, and as syslog messages.
package logs

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"millrace/lang/charset"
	"millrace/record"
)

// MaxMessage is the most text that one line may have, or one message with the lines that continue it.
const MaxMessage = 16 << 20

// rawField holds a message as it was read.
const rawField = "_raw"

var errLongMessage = fmt.Errorf("a message is longer than %d MB", MaxMessage>>20)

// lines reads lines that end in LF, CRLF or CR.
type lines struct {
	scanner *bufio.Scanner
	number  int // of the last one
}

func newLines(content *io.SectionReader, enc encoding.Encoding) (*lines, error) {
	text, err := charset.Decode(content, enc)
	if err != nil {
		return nil, err
	}
	l := &lines{scanner: bufio.NewScanner(text)}
	l.scanner.Buffer(nil, MaxMessage)
	l.scanner.Split(splitLine)
	return l, nil
}

func splitLine(data []byte, atEOF bool) (advance int, line []byte, _ error) {
	switch end := bytes.IndexAny(data, "\r\n"); {
	case end < 0 && atEOF && len(data) > 0:
		return len(data), data, nil
	case end < 0, data[end] == '\r' && end+1 == len(data) && !atEOF:
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	default:
		return end + 1, data[:end], nil
	}
}

// next returns a line, or io.EOF.
func (l *lines) next() (string, error) {
	l.number++
	more := l.scanner.Scan()
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return "", record.At(l.number, 0, errLongMessage)
	case !more && err != nil:
		return "", record.At(l.number, 0, err)
	case !more:
		return "", io.EOF
	case !utf8.Valid(l.scanner.Bytes()):
		return "", record.At(l.number, 0, record.BadValue(l.scanner.Text(), "is not UTF-8"))
	}
	return l.scanner.Text(), nil
}

// keep copies text into a batch, which then knows how much its rows hold.
func keep(b *record.Batch, text string) record.Value {
	return record.TextValue(b.Copy(record.StringValue(text).Bytes()))
}

func stringFields(names ...string) []record.Field {
	fields := make([]record.Field, len(names))
	for i, name := range names {
		fields[i] = record.Field{Name: name, Type: record.TypeOf(record.KindString)}
	}
	return fields
}
