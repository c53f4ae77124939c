package attributes

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"millrace/proc"
)

const maxBuckets = 1_000_000

// A summary describes some values. Two are joined without going back to the values.
type summary struct {
	count   int64
	samples int64 // of the variance: the values, or the sums of subwindows
	sum     float64
	squares float64 // of the samples' distances from their mean
}

func (a summary) join(b summary) summary {
	if a.count == 0 || b.count == 0 {
		return cmp.Or(a, b)
	}
	na, nb := float64(a.samples), float64(b.samples)
	gap := b.sum/nb - a.sum/na
	return summary{a.count + b.count, a.samples + b.samples, a.sum + b.sum, a.squares + b.squares + gap*gap*na*nb/(na+nb)}
}

func (a summary) variance() float64 { return a.squares / float64(max(a.samples-1, 1)) }

// A bucket is the values of one millisecond or subwindow, and one entry of the state.
type bucket struct {
	start int64
	summary
}

const bucketFormat = "count=%d samples=%d sum=%g squares=%g"

func (b bucket) key() string { return strconv.FormatInt(b.start, 10) }

// A window is a queue of buckets, and a copy of the processor's state. It finds their summary in constant time on
// average, and never by subtraction, so a huge value leaves no rounding error behind when it goes.
type window struct {
	length, step int64 // in milliseconds

	loaded bool
	old    []bucket // the newest first, each joined with all those before it here
	recent []bucket // the oldest first
	joined summary  // of recent
	open   bucket   // the newest, which may still grow
}

// forget has the window read the state again, after changes to that were undone.
func (w *window) forget() { *w = window{length: w.length, step: w.step} }

func (w *window) load(state proc.State) error {
	var buckets []bucket
	for key := range state.Keys() {
		var b bucket
		text, _ := state.Get(key)
		if _, err := fmt.Sscanf(key+" "+text, "%d "+bucketFormat, &b.start, &b.count, &b.samples, &b.sum, &b.squares); err != nil {
			return proc.Retry(fmt.Errorf("The state's entry %s cannot be read. Clear the state", proc.Quote(key)))
		}
		buckets = append(buckets, b)
	}
	slices.SortFunc(buckets, func(a, b bucket) int { return cmp.Compare(a.start, b.start) })
	for _, b := range buckets {
		w.push(b)
	}
	w.loaded = true
	return nil
}

func (w *window) push(b bucket) {
	if w.open.count > 0 {
		w.recent, w.joined = append(w.recent, w.open), w.joined.join(w.open.summary)
	}
	w.open = b
}

func (w *window) expire(state proc.State, before int64) {
	for len(w.old)+len(w.recent) > 0 {
		if len(w.old) == 0 {
			var newer summary
			for _, b := range slices.Backward(w.recent) {
				newer = b.join(newer)
				w.old = append(w.old, bucket{b.start, newer})
			}
			w.recent, w.joined = w.recent[:0], summary{}
		}
		oldest := w.old[len(w.old)-1]
		if oldest.start >= before {
			return
		}
		state.Delete(oldest.key())
		w.old = w.old[:len(w.old)-1]
	}
	if w.open.count > 0 && w.open.start < before {
		state.Delete(w.open.key())
		w.open = bucket{}
	}
}

// add puts a value in the window as it is at some time, and returns the summary of all that it then holds.
// An error leaves the window as it was: one that is full has had nothing to expire.
func (w *window) add(state proc.State, now int64, x float64) (all summary, _ error) {
	if !w.loaded {
		if err := w.load(state); err != nil {
			return all, err
		}
	}
	w.expire(state, now-w.length)
	if w.open.count == 0 || now-w.open.start > w.step {
		if len(w.old)+len(w.recent)+1 >= maxBuckets {
			return all, fmt.Errorf(`the window has %d entries, which is the limit. Set "Subwindow Length", or make it longer`, maxBuckets)
		}
		w.push(bucket{start: now})
	}
	b := &w.open
	if b.summary = b.join(summary{count: 1, samples: 1, sum: x}); w.step > 0 {
		b.samples, b.squares = 1, 0
	}
	state.Set(b.key(), fmt.Sprintf(bucketFormat, b.count, b.samples, b.sum, b.squares))
	if len(w.old) > 0 {
		all = w.old[len(w.old)-1].summary
	}
	return all.join(w.joined).join(b.summary), nil
}
