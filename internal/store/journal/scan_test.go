package journal

import (
	"bytes"
	"slices"
	"testing"

	"millrace/internal/store/layout"
)

// segmentOf spells a segment: "" is a mark, and anything else a frame.
func segmentOf(payloads ...string) []byte {
	data, seq := appendFrame(layout.Header(kind), 77, 0, nil), uint64(0)
	for _, p := range payloads {
		if p != "" {
			seq++
		}
		data = appendFrame(data, 77, seq, []byte(p))
	}
	return data
}

func TestTornOrDamaged(t *testing.T) {
	forgedMark := string(appendFrame(nil, 78, 9, nil))
	for name, c := range map[string]struct {
		payloads       []string
		sealed, damage bool
		want           int
	}{
		"the last frame is torn":           {[]string{"one", "", "BAD"}, false, false, 1},
		"frames after a torn one are cut":  {[]string{"one", "", "BAD", "three"}, false, false, 1},
		"a mark after it makes it damage":  {[]string{"one", "BAD", "three", ""}, false, true, 2},
		"so does a later segment":          {[]string{"one", "BAD", "three"}, true, true, 2},
		"data cannot pass for such a mark": {[]string{"one", "", "BAD" + forgedMark}, false, false, 1},
	} {
		s := scan("path", bytes.Replace(segmentOf(c.payloads...), []byte("BAD"), []byte("???"), 1), c.sealed)
		if len(s.Frames) != c.want || (s.Damage != nil) != c.damage {
			t.Errorf("%s: %d frames, damage %v", name, len(s.Frames), s.Damage)
		}
	}
}

func TestEveryFlippedBitIsFoundAndMended(t *testing.T) {
	whole := segmentOf("one", "", "the second", "3", "")
	for bit := 8 * layout.HeaderSize; bit < 8*(len(whole)-markSize); bit++ {
		data := slices.Clone(whole)
		data[bit/8] ^= 1 << (bit % 8)
		if s := scan("path", data, false); len(s.Damage) != 1 || len(s.Frames) != 3 || string(s.Frames[1].Payload) != "the second" {
			t.Fatalf("bit %d: %+v", bit, s)
		}
	}
}

func FuzzScan(f *testing.F) {
	f.Add(segmentOf("one", "", "two"), false)
	f.Fuzz(func(t *testing.T, data []byte, sealed bool) {
		if s := scan("path", data, sealed); s.end > s.size {
			t.Errorf("it ends at %d of %d", s.end, s.size)
		}
	})
}

func TestFlippedBitIsMendedWithNoMarkAfterIt(t *testing.T) {
	whole := segmentOf("one", "", "two")
	for bit := 8 * (len(whole) - markSize - len("two")); bit < 8*len(whole); bit++ {
		data := slices.Concat(whole, make([]byte, 100))
		data[bit/8] ^= 1 << (bit % 8)
		if s := scan("path", data, true); len(s.Damage) != 1 || len(s.Frames) != 2 || string(s.Frames[1].Payload) != "two" {
			t.Fatalf("bit %d: %+v", bit, s)
		}
	}
}

func TestWorseDamageIsNotTakenForAFlippedBit(t *testing.T) {
	data := segmentOf("pay 100", "")
	frame := data[layout.HeaderSize+markSize : len(data)-markSize]
	copy(frame[headerSize:], "pay 999")
	layout.AppendSum(frame[:len(frame)-layout.SumSize], 0)
	frame[headerSize] ^= 1
	if s := scan("path", data, false); len(s.Damage) != 1 || len(s.Frames) != 0 {
		t.Errorf("it is read as %+v", s)
	}
}

func TestBadFirstSectorCostsOnlyItsOwnFrames(t *testing.T) {
	data := segmentOf(string(make([]byte, 600)), "two", "", "three", "")
	clear(data[:512])
	if s := scan("path", data, false); len(s.Damage) != 1 || len(s.Frames) != 2 {
		t.Errorf("it is read as %+v", s)
	}
}

func TestALastMarkThatIsOneBitOffIsTornAndNoDamage(t *testing.T) {
	data := segmentOf("flushed", "")
	data[len(data)-1] ^= 1 // as when a power cut leaves a zero in place of a last byte of 1
	for _, sealed := range []bool{false, true} {
		if s := scan("segment", data, sealed); len(s.Damage) > 0 || len(s.Frames) != 1 {
			t.Errorf("sealed %v: %d frames, and the damage %v", sealed, len(s.Frames), s.Damage)
		}
	}
}
