package clock

import (
	"slices"
	"testing"
	"time"
)

func TestFakeCallsBackInOrderAndOnlyWhenStepped(t *testing.T) {
	start := time.Unix(0, 0)
	c := NewFake(start)
	var rang []time.Duration
	ring := func() { rang = append(rang, c.Now().Sub(start)) }
	c.AfterFunc(3, ring)
	c.AfterFunc(9, ring)
	c.AfterFunc(1, func() { c.AfterFunc(1, ring) })
	c.AfterFunc(-1, ring)
	if stop := c.AfterFunc(4, ring); !stop() || stop() || len(rang) > 0 {
		t.Fatalf("a timer must stop once, and none ring yet: %v", rang)
	}
	for c.Step(start.Add(5)) {
	}
	if !slices.Equal(rang, []time.Duration{0, 2, 3}) || c.Now().Sub(start) != 5 {
		t.Errorf("it rang at %v, and stands at %v", rang, c.Now().Sub(start))
	}
}
