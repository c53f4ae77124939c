package record

import (
	"errors"
	"strconv"
	"strings"
)

// A Place is where in the data a fault is. Zero parts are unknown. The tags name its stored form.
type Place struct {
	Sheet string `json:"sheet,omitzero"`
	Line  int    `json:"line,omitzero"` // or the row of a sheet
	Row   int    `json:"record,omitzero"`
	Field string `json:"field,omitzero"`
	Value string `json:"value,omitzero"`
}

// A Locator is an error that knows part of its Place.
type Locator interface {
	Locate(*Place)
}

// PlaceOf asks each Locator in err's chain, so that a person can be led to the fault without reading its message.
func PlaceOf(err error) Place {
	if _, ok := errors.AsType[locatedError](err); !ok {
		return Place{} // without an allocation
	}
	var p Place
	for ; err != nil; err = errors.Unwrap(err) {
		if l, ok := err.(Locator); ok {
			l.Locate(&p)
		}
	}
	return p
}

type locatedError interface {
	error
	Locator
}

// Locate implements Locator.
func (e *Error) Locate(p *Place) {
	if p.Line == 0 && p.Row == 0 {
		p.Line, p.Row = e.Line, e.Row
	}
	if p.Field == "" {
		p.Field = e.Field
	}
}

// BadValue returns an error whose message is the value, quoted, and then a complaint such as "is not a number".
func BadValue(value, complaint string) error {
	return &badValue{strings.Clone(shorten(value)), complaint}
}

type badValue struct{ value, complaint string }

func (e *badValue) Error() string   { return strconv.Quote(e.value) + " " + e.complaint }
func (e *badValue) Locate(p *Place) { p.Value = e.value }
