package javanum

import "testing"

func TestRandomIsJavas(t *testing.T) {
	r := NewRandom(42)
	for i, want := range []int64{0, 3, 8, 4, 0, 5, 5, 8, 9, 3} {
		if got := r.Below(10); got != want {
			t.Errorf("number %d is %d, want %d", i, got, want)
		}
	}
}
