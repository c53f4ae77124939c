package proc

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding"

	"millrace/lang/charset"
	"millrace/lang/units"
)

// String declares a text property.
func (s *Spec) String(name string) *Prop[string] { return Parsed(s, name, parseString) }

// Int declares a whole number.
func (s *Spec) Int(name string) *Prop[int] { return Parsed(s, name, parseInt) }

// Duration declares a time period such as "30 sec".
func (s *Spec) Duration(name string) *Prop[time.Duration] {
	return Parsed(s, name, units.ParseDuration)
}

// Size declares a number of bytes such as "10 MB".
func (s *Spec) Size(name string) *Prop[int64] { return Parsed(s, name, units.ParseSize) }

// Charset declares a character set, by Java's names.
func (s *Spec) Charset(name string) *Prop[encoding.Encoding] { return Parsed(s, name, charset.Lookup) }

// Bool declares a property that is "true" or "false".
func (s *Spec) Bool(name string) *Prop[bool] {
	h := Parsed(s, name, parseBool)
	h.p.Values, h.p.isBool = []string{"true", "false"}, true
	return h
}

// Enum declares a property that has one of the values, as flows store them.
func (s *Spec) Enum(name string, values ...string) *Prop[string] {
	return Parsed(s, name, func(text string) (string, error) {
		if !slices.Contains(values, text) {
			return "", fmt.Errorf(`which is not one of "%s"`, strings.Join(values, `", "`))
		}
		return text, nil
	}).Offers(values...)
}

// Offers lists the values that a form shows to choose from. The property's parser still decides what is valid.
func (h *Prop[T]) Offers(values ...string) *Prop[T] { h.p.Values = values; return h }

// AtLeast is a check for [Prop.Check].
func AtLeast[T cmp.Ordered](least T) func(T) error {
	return func(v T) error {
		if v < least {
			return fmt.Errorf("which is less than %v", least)
		}
		return nil
	}
}

// AtMost is a check for [Prop.Check].
func AtMost[T cmp.Ordered](most T) func(T) error {
	return func(v T) error {
		if v > most {
			return fmt.Errorf("which is more than %v", most)
		}
		return nil
	}
}

func parseString(text string) (string, error) { return text, nil }

func parseInt(text string) (int, error) {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, errors.New("which is too large")
	case err != nil:
		return 0, errors.New("which is not a whole number")
	}
	return n, nil
}

func parseBool(text string) (bool, error) {
	text = strings.TrimSpace(text)
	if isTrue := strings.EqualFold(text, "true"); isTrue || strings.EqualFold(text, "false") {
		return isTrue, nil
	}
	return false, errors.New(`which is neither "true" nor "false"`)
}
