package journal

import (
	"errors"
	"fmt"
	"math"
	"os"

	"millrace/internal/store/layout"
	"millrace/vfs"
)

// Untold is the number of lost frames when nothing is left to count them by.
const Untold = math.MaxUint64

// Replay hands each frame from a position on to apply, and returns where the journal goes on, for [Create].
// It cuts off a torn tail, and makes the rest durable.
//
// Damage goes to damaged, with the number of frames that it cost. If that returns nil, Replay carries on past it.
func Replay(fsys vfs.FS, dir string, from Position, apply func(payload []byte) error, damaged func(d *layout.Damage, lost uint64) error) (Position, error) {
	if err := layout.RemoveUnfinished(fsys, dir, Suffix); err != nil {
		return from, err
	}
	files, err := layout.List(fsys, dir, Suffix)
	if err != nil {
		return from, err
	}
	r := replay{next: from, apply: apply, damaged: damaged}
	var last *Segment
	for i, file := range files {
		if file.Number < from.Segment {
			continue
		}
		if last, err = Read(fsys, dir, file.Number, i < len(files)-1); err != nil {
			return from, err
		}
		if err := r.segment(last); err != nil {
			return from, err
		}
		if r.next.Segment = file.Number; len(last.Frames) > 0 || len(last.Damage) > 0 {
			r.next.Segment++
		}
	}
	switch {
	case last == nil:
		return from, damaged(&layout.Damage{Path: layout.Path(dir, from.Segment, Suffix), Offset: -1, What: "it is missing"}, Untold)
	case last.end == 0:
		return r.next, damaged(&layout.Damage{Path: last.Path, Offset: -1, What: "none of it can be read"}, Untold)
	}
	return r.next, cut(fsys, last)
}

type replay struct {
	next    Position
	apply   func([]byte) error
	damaged func(*layout.Damage, uint64) error
}

func (r *replay) segment(s *Segment) error {
	for _, d := range s.Damage {
		if err := r.damaged(d, 0); err != nil {
			return err
		}
	}
	for _, f := range s.Frames {
		if err := r.reach(s, f.Seq-1); err != nil {
			return err
		}
		r.next.After = f.Seq
		if err := r.apply(f.Payload); err != nil {
			return err
		}
	}
	if s.end == 0 {
		return nil
	}
	return r.reach(s, s.last)
}

// reach checks that no frame up to seq has gone missing.
func (r *replay) reach(s *Segment, seq uint64) error {
	seen := r.next.After
	if r.next.After = seq; seq == seen {
		return nil
	}
	what := fmt.Sprintf("it goes on from frame %d, but the last frame found before that is %d", seq, seen)
	return r.damaged(&layout.Damage{Path: s.Path, Offset: -1, What: what}, seq-min(seq, seen))
}

// cut flushes too, since a process that was killed leaves frames that can be read but are not yet durable.
// It writes them again first: after a failed flush the system still shows them, but no longer means to write them.
func cut(fsys vfs.FS, s *Segment) error {
	f, err := fsys.OpenFile(s.Path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if len(s.Damage) == 0 {
		if _, err = f.WriteAt(s.tail, s.end-int64(len(s.tail))); err == nil && s.end < s.size {
			err = f.Truncate(s.end)
		}
	}
	if err == nil {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}
