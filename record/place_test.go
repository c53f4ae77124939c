package record

import (
	"errors"
	"fmt"
	"testing"
)

func TestPlaceOf(t *testing.T) {
	_, bad := new(Converter).Parse([]byte("12a"), TypeOf(KindInt))
	err := fmt.Errorf("reading: %w", At(7, 0, InField("items", InElement(2, InField("qty", bad)))))
	if got, want := PlaceOf(err), (Place{Line: 7, Field: "items[2].qty", Value: "12a"}); got != want {
		t.Errorf("%v is at %+v, want %+v", err, got, want)
	}
	if got := PlaceOf(errors.New("line 3")); got != (Place{}) {
		t.Errorf("a plain error is at %+v", got)
	}
}
