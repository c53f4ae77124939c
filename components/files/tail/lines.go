package tail

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"millrace/lang/javaregex"
)

// Lines says which part of a file's new bytes is complete.
type Lines struct {
	BufferSize int
	StopAtNUL  bool
	// With Start, a line that matches it and those after it are one message, which the next such line completes.
	Start      *javaregex.Regexp
	MaxMessage int64
}

var errNUL = errors.New("it has a NUL character, so the line will be read again later")

// complete returns how many bytes of r may be taken. If the file is finished, the last line needs no end.
// With errNUL, the count is still good.
func (l Lines) complete(r io.Reader, buffer []byte, finished bool) (cut int64, _ error) {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(buffer, len(buffer))
	ended := false // whether the piece is the last of its line
	scanner.Split(func(data []byte, atEOF bool) (n int, _ []byte, _ error) {
		if n, ended = nextPiece(data, atEOF || len(data) == len(buffer)); n == 0 {
			return 0, nil, nil
		}
		return n, data[:n], nil
	})
	var allowance javaregex.Allowance
	var lineStart, at int64
	opens := false // whether the line starts a message
	for scanner.Scan() {
		piece := scanner.Bytes()
		if l.StopAtNUL && bytes.IndexByte(piece, 0) >= 0 {
			return cut, errNUL
		}
		if l.Start != nil && at == lineStart {
			match, err := l.Start.FindMatch(string(bytes.TrimSuffix(piece, []byte("\n"))))
			if err = errors.Join(err, allowance.Passed(len(piece))); err != nil {
				return 0, err
			}
			opens = match != nil && match[0] == 0
		}
		if at += int64(len(piece)); !ended {
			continue
		}
		if l.Start == nil {
			cut = at
		} else if opens || lineStart-cut >= l.MaxMessage {
			cut = lineStart
		}
		lineStart = at
	}
	if finished {
		cut = at
	}
	return cut, scanner.Err()
}

// nextPiece returns the length of the first line. If that has no end yet it is 0, unless no more data fits or comes.
func nextPiece(data []byte, full bool) (n int, ended bool) {
	i := bytes.IndexAny(data, "\r\n")
	switch {
	case i >= 0 && data[i] == '\n':
		return i + 1, true
	case i >= 0 && i+1 < len(data):
		if data[i+1] == '\n' {
			i++
		}
		return i + 1, true
	case !full:
		return 0, false
	case i > 0:
		return i, false // a line feed may yet follow the carriage return
	}
	return len(data), false
}
