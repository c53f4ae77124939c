package record

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Limits that every format observes.
const (
	MaxFields       = 100_000   // columns of a row, or fields of an inferred schema at all levels
	MaxDepth        = 1000      // levels of nesting
	MaxRecordBytes  = 512 << 20 // memory that one record may take
	MaxNumberLength = 1000      // characters of a number, and the size of its exponent
)

// MaxRecordValues is how many values fit in the memory of one record.
const MaxRecordValues = MaxRecordBytes / 48

// ErrTooLarge reports a record that needs more than MaxRecordBytes.
var ErrTooLarge = fmt.Errorf("the record needs more than %d MB of memory", MaxRecordBytes>>20)

// Error is a fault in the data, with its place.
type Error struct {
	Line  int    // in the source, from 1; 0 if unknown
	Row   int    // the record's number, from 1; shown if Line is unknown
	Field string // a path such as items[2].qty; empty if the fault is not in one field
	Err   error  // the cause, which quotes the value
}

func (e *Error) Error() string {
	var place []string
	if e.Line > 0 {
		place = append(place, "line "+strconv.Itoa(e.Line))
	} else if e.Row > 0 {
		place = append(place, "record "+strconv.Itoa(e.Row))
	}
	if e.Field != "" {
		place = append(place, "field "+Quote(e.Field))
	}
	if place == nil {
		return e.Err.Error()
	}
	return strings.Join(place, ", ") + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

func asError(err error) *Error {
	var e *Error
	if errors.As(err, &e) && error(e) == err { //nolint:errorlint // text wrapped round a place must stay
		placed := *e
		return &placed
	}
	return &Error{Err: err}
}

// At places err on a line, or failing that at a record's number. Either may be 0.
func At(line, row int, err error) error {
	e := asError(err)
	e.Line, e.Row = line, row
	return e
}

// InField places err in a field, or below it if err already names one.
func InField(name string, err error) error {
	e := asError(err)
	if e.Field != "" && e.Field[0] != '[' {
		name += "."
	}
	e.Field = name + e.Field
	return e
}

// InElement places err in element i of an array.
func InElement(i int, err error) error { return InField("["+strconv.Itoa(i)+"]", err) }

// Quote quotes data for a message, cut short if it is long.
func Quote(s string) string { return strconv.Quote(shorten(s)) }

func shorten(s string) string {
	const most = 80
	if len(s) <= most {
		return s
	}
	end := most
	for end > most-utf8.UTFMax && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + "…"
}
