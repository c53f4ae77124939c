package api

import (
	"errors"
	"math"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"millrace/internal/flow"
)

// lenient reads what NiFi reads, and shell scripts and templates therefore send: "3" or 3.0 for a number,
// "true" for a flag, and 3 or true for a text.
var lenient = json.WithUnmarshalers(json.JoinUnmarshalers(
	scalar(func(text string) (string, error) { return text, nil }),
	scalar(strconv.ParseBool),
	scalar(finite),
	scalar(whole[int]), scalar(whole[int32]), scalar(whole[int64]),
	json.UnmarshalFromFunc(readPosition),
))

// errWrongKind quotes no value. decode adds the place.
var errWrongKind = errors.New("wrong kind of value")

// scalar reads a T from the text of a string, number or boolean.
func scalar[T any](parse func(string) (T, error)) *json.Unmarshalers {
	return json.UnmarshalFromFunc(func(d *jsontext.Decoder, into *T) error {
		if kind := d.PeekKind(); kind != '"' && kind != '0' && kind != 't' && kind != 'f' {
			return errors.ErrUnsupported
		}
		token, err := d.ReadToken()
		if err == nil {
			*into, err = parse(token.String())
		}
		return err
	})
}

func finite(text string) (float64, error) {
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
		return 0, errWrongKind
	}
	return f, nil
}

func whole[T int | int32 | int64](text string) (T, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if f, notNumber := finite(text); err != nil && notNumber == nil && f == math.Trunc(f) && math.Abs(f) < 1<<53 {
		n, err = int64(f), nil
	}
	if err != nil || int64(T(n)) != n {
		return 0, errWrongKind
	}
	return T(n), nil
}

// readPosition refuses half a position, which would move a part to an axis.
func readPosition(d *jsontext.Decoder, into *flow.Position) error {
	var given struct {
		X *float64 `json:"x"`
		Y *float64 `json:"y"`
	}
	if err := json.UnmarshalDecode(d, &given); err != nil {
		return err
	}
	if given.X == nil || given.Y == nil {
		return errWrongKind
	}
	*into = flow.Position{X: *given.X, Y: *given.Y}
	return nil
}
