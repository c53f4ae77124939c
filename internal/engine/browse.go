package engine

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"

	"millrace/flowfile"
	"millrace/internal/refusal"
	"millrace/internal/store/content"
	"millrace/internal/store/frame"
	"millrace/proc"
)

// A Queued is a FlowFile as it was seen in its queue. Of its record, only what never changes may be read.
type Queued struct {
	*flowfile.Record
	Position       int64 // from 1, in the order in which FlowFiles would leave if none were penalized
	PenalizedUntil int64
	Held           bool // the processor after the queue is keeping it for later
}

// A Listing is a stretch of a queue.
type Listing struct {
	Files   []Queued
	Next    Cursor // for the stretch that follows; empty at the end
	Matches int64  // in the whole queue
	Total   Amount // with those that tasks have in hand, which are not listed
}

// A Cursor is a place in a queue, which stays valid while FlowFiles come and go. The empty one is the start.
type Cursor string

// CursorAt returns the place after a FlowFile. It holds all that an ordering looks at.
func CursorAt(r *flowfile.Record) Cursor {
	text := fmt.Sprintf("%d %d", r.Seq, r.LineageStart)
	if priority, ok := r.Attrs.Get("priority"); ok {
		text += "=" + priority
	}
	return Cursor(base64.RawURLEncoding.EncodeToString([]byte(text)))
}

func (c Cursor) record() (*flowfile.Record, error) {
	if c == "" {
		return nil, nil
	}
	text, err := base64.RawURLEncoding.DecodeString(string(c))
	numbers, priority, prioritized := strings.Cut(string(text), "=")
	r := &flowfile.Record{}
	if _, scanErr := fmt.Sscanf(numbers, "%d %d", &r.Seq, &r.LineageStart); err != nil || scanErr != nil {
		return nil, refusal.Invalid("%s is not a place that a listing of a queue gave.", proc.Quote(string(c)))
	}
	if prioritized {
		r.Attrs = flowfile.NewAttrs(map[string]string{"priority": priority})
	}
	return r, nil
}

// A view is a queue at one moment. It is read without mu, since records and pages never change.
type view struct {
	e      *Engine
	order  *ordering
	total  Amount
	memory []Queued
	pages  []viewedPage
}

type viewedPage struct {
	*frame.Page
	penalizedUntil int64
	last           *flowfile.Record // under the view's order; nil until the page has been read
}

// A pageEnd remembers which record leaves a page last, so that paging on need not read all earlier pages again.
type pageEnd struct {
	order string
	last  *flowfile.Record
}

func (e *Engine) view(ctx context.Context, id string) (*view, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	q := e.queues[id]
	if q == nil {
		return &view{e: e, order: orderBy(nil)}, nil
	}
	if err := e.awaitWhole(ctx, q); err != nil {
		return nil, err
	}
	v := &view{e: e, order: q.order, total: q.amount(), memory: make([]Queued, 0, len(q.ready)+len(q.penalized))}
	for _, r := range q.ready {
		v.memory = append(v.memory, Queued{Record: r})
	}
	for _, r := range q.penalized {
		v.memory = append(v.memory, Queued{Record: r, PenalizedUntil: r.PenalizedUntil})
	}
	if q.to != nil {
		for r := range q.to.held {
			if r.Queue == id {
				v.memory = append(v.memory, Queued{Record: r, Held: true})
			}
		}
	}
	for _, p := range slices.Concat(q.pages, q.coldPages) {
		viewed := viewedPage{Page: p, penalizedUntil: p.PenalizedUntil}
		if end := q.ends[p.ID]; end.order == q.order.name {
			viewed.last = end.last
		}
		v.pages = append(v.pages, viewed)
	}
	return v, nil
}

// rememberEnds replaces what the queue knows, so that it forgets the pages that are gone.
func (v *view) rememberEnds(id string) {
	ends := map[uint64]pageEnd{}
	for _, p := range v.pages {
		ends[p.ID] = pageEnd{v.order.name, p.last}
	}
	v.e.mu.Lock()
	defer v.e.mu.Unlock()
	if q := v.e.queues[id]; q != nil {
		q.ends = ends
	}
}

// scan visits, in no order, the FlowFiles in memory and those of each page that skip does not pass over.
func (v *view) scan(ctx context.Context, skip func(*viewedPage) bool, visit func(Queued)) error {
	for _, f := range v.memory {
		visit(f)
	}
	for i := range v.pages {
		p := &v.pages[i]
		if err := ctx.Err(); err != nil {
			return err
		}
		if skip(p) {
			continue
		}
		records, err := v.e.store.ReadPage(p.Page)
		if errors.Is(err, content.ErrGone) && !v.e.hasPage(p.Page) {
			continue // its FlowFiles have moved on, and retention has been quick
		} else if err != nil {
			return err
		}
		p.last = slices.MaxFunc(records, v.order.compare)
		for _, r := range records {
			visit(Queued{Record: r, PenalizedUntil: p.penalizedUntil})
		}
	}
	return nil
}

func (e *Engine) hasPage(p *frame.Page) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	q := e.queues[p.Queue]
	return q != nil && (slices.Contains(q.pages, p) || slices.Contains(q.coldPages, p))
}

func (v *view) allUpTo(p *viewedPage, r *flowfile.Record) bool {
	return r != nil && p.last != nil && v.order.compare(p.last, r) <= 0
}

func (v *view) allAfter(p *viewedPage, r *flowfile.Record) bool {
	return r != nil && p.Order == v.order.name && v.order.compare(p.First, r) > 0
}

// MaxListingBytes bounds the attributes of a listing, which has at least one FlowFile.
const MaxListingBytes = 8 << 20

// Browse returns up to limit of a queue's FlowFiles that come after a place and match, and fewer if they are heavy. A nil match takes all.
// It needs memory for one page of the queue at a time, and without a match reads only the pages that it shows.
func (e *Engine) Browse(ctx context.Context, id string, after Cursor, limit int, match func(*flowfile.Record) bool) (*Listing, error) {
	from, err := after.record()
	if err != nil {
		return nil, err
	}
	v, err := e.view(ctx, id)
	if err != nil {
		return nil, err
	}
	defer v.rememberEnds(id)
	listing, first := &Listing{Total: v.total}, firstOf{order: v.order, limit: limit}
	err = v.scan(ctx, func(p *viewedPage) bool {
		skip := match == nil && (v.allUpTo(p, from) || v.allAfter(p, first.bar))
		if skip {
			listing.Matches += p.Count
		}
		return skip
	}, func(f Queued) {
		if match != nil && !match(f.Record) {
			return
		}
		if listing.Matches++; from == nil || v.order.compare(f.Record, from) > 0 {
			first.offer(f)
		}
	})
	if err != nil {
		return nil, err
	}
	first.trim()
	if listing.Files = first.files; first.bar != nil {
		listing.Next = CursorAt(first.files[len(first.files)-1].Record)
	}
	return listing, v.number(ctx, listing.Files)
}

// number gives sorted FlowFiles their positions, by counting those ahead of each.
func (v *view) number(ctx context.Context, files []Queued) error {
	if len(files) == 0 {
		return nil
	}
	place := func(r *flowfile.Record) int {
		return sort.Search(len(files), func(i int) bool { return v.order.compare(r, files[i].Record) <= 0 })
	}
	between := make([]int64, len(files)+1)
	err := v.scan(ctx, func(p *viewedPage) bool {
		if p.last != nil && p.Order == v.order.name && place(p.First) == place(p.last) || v.allUpTo(p, files[0].Record) {
			between[place(p.last)] += p.Count
			return true
		}
		return v.allAfter(p, files[len(files)-1].Record)
	}, func(f Queued) { between[place(f.Record)]++ })
	var position int64
	for i := range files {
		position += between[i]
		files[i].Position = position
	}
	return err
}

// firstOf keeps the first FlowFiles of those that it is offered, as many as a listing holds.
type firstOf struct {
	order *ordering
	limit int
	files []Queued
	bytes int64
	bar   *flowfile.Record // the earliest that has been left out
}

func (k *firstOf) offer(f Queued) {
	if k.bar != nil && k.order.compare(f.Record, k.bar) > 0 {
		return
	}
	if k.files, k.bytes = append(k.files, f), k.bytes+f.Attrs.Size(); len(k.files)/2 > k.limit || k.bytes > 2*MaxListingBytes {
		k.trim()
	}
}

// trim sorts the files, and leaves those that fit.
func (k *firstOf) trim() {
	slices.SortFunc(k.files, func(a, b Queued) int { return k.order.compare(a.Record, b.Record) })
	k.bytes = 0
	for i, f := range k.files {
		if i > 0 && (i >= k.limit || k.bytes+f.Attrs.Size() > MaxListingBytes) {
			k.bar, k.files = f.Record, slices.Delete(k.files, i, len(k.files))
			return
		}
		k.bytes += f.Attrs.Size()
	}
}

// Find returns one FlowFile of a queue, without its position, or nil if it is not there or a task has it in hand.
func (e *Engine) Find(ctx context.Context, id string, uuid flowfile.UUID) (found *Queued, err error) {
	v, err := e.view(ctx, id)
	if err != nil {
		return nil, err
	}
	err = v.scan(ctx, func(*viewedPage) bool { return found != nil }, func(f Queued) {
		if f.UUID == uuid {
			found = &Queued{Record: f.Record, PenalizedUntil: f.PenalizedUntil, Held: f.Held}
		}
	})
	return found, err
}

// Queue returns a queue's status, and whether there is such a queue.
func (e *Engine) Queue(id string) (QueueStatus, bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if q := e.queues[id]; q != nil {
		return q.status(e.cfg.Clock.Now().UnixMilli()), true
	}
	return QueueStatus{}, false
}
