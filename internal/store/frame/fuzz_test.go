package frame

import (
	"reflect"
	"testing"

	"millrace/flowfile"
	"millrace/internal/store/content"
)

func sample() *Frame {
	attrs := flowfile.NewAttrs(map[string]string{"filename": "a", "empty": ""})
	base := &flowfile.Record{UUID: flowfile.UUID{1}, Attrs: attrs, Queue: "in", Seq: 3, Content: flowfile.Claim{Segment: 2, Blob: 32, BlobLen: 9, Len: 9}}
	edits := []flowfile.Edit{{Name: "filename", Value: "\xff\x00"}, {Name: "empty", Remove: true}}
	child := &flowfile.Record{UUID: flowfile.UUID{2}, Attrs: attrs.With(edits), Queue: "out", Seq: 7, Queued: 50, Entered: 40, LineageStart: -1, Content: flowfile.InlineClaim("hi")}
	return &Frame{
		Time: 50, Seq: 7, Next: 9, Step: &Step{ID: "s", Name: "Step", Type: "T", Node: "n", Groups: []Group{{"g", "Group"}}},
		Changes: []flowfile.Change{{
			Base: base, Next: child, Edits: edits, Origin: flowfile.Joined, Parents: []flowfile.UUID{{1}, {9}},
			Transit: flowfile.Sent, Expired: true, Relationship: "r", URI: "u", Details: "d",
		}},
		Puts: []Put{{"t", "k", "1", Add}}, Commits: 4, Late: edits, SwappedIn: 6,
		Spilled: []*Page{{ID: 8, Queue: "out", Count: 1, Bytes: 2, Oldest: 40, First: child, Order: "o", SeqBase: 8, Late: edits, Extents: []content.Extent{{Segment: 1, From: 2, To: 5}}}},
	}
}

func TestFrameRoundTrip(t *testing.T) {
	got, err := NewDecoder().Frame(new(Encoder).Frame(sample(), 1))
	if err != nil || !reflect.DeepEqual(got, sample()) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func FuzzDecode(f *testing.F) {
	s := sample()
	f.Add(new(Encoder).Frame(s, 1))
	f.Add(new(Encoder).Checkpoint(&Checkpoint{Records: []*flowfile.Record{s.Changes[0].Base}, Pages: s.Spilled, Tables: map[string]map[string]string{"t": {"k": "v"}}}))
	f.Add(new(Encoder).Records([]*flowfile.Record{s.Changes[0].Base, s.Changes[0].Next}))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = NewDecoder().Frame(data)
		_, _ = DecodeCheckpoint(data)
		if records, err := DecodeRecords(data); err == nil {
			if again, err := DecodeRecords(new(Encoder).Records(records)); err != nil || len(again) != len(records) {
				t.Errorf("what was read does not survive another round: %v", err)
			}
		}
	})
}
