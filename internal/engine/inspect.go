package engine

import (
	"slices"

	"millrace/flowfile"
	"millrace/internal/store/frame"
)

// List returns the FlowFiles of a connection that no task has, in the order in which they would leave if none were penalized.
// It reads the whole queue into memory.
func (e *Engine) List(id string) ([]*flowfile.Record, error) {
	e.mu.Lock()
	q := e.queues[id]
	if q == nil {
		e.mu.Unlock()
		return nil, nil
	}
	records, pages, order := slices.Concat(q.ready, q.penalized), slices.Concat(q.pages, q.coldPages), q.order
	if q.to != nil {
		for r := range q.to.held {
			if r.Queue == id {
				records = append(records, r)
			}
		}
	}
	e.mu.Unlock()
	for _, p := range pages {
		more, err := e.store.ReadPage(p)
		if err != nil {
			return nil, err
		}
		records = append(records, more...)
	}
	slices.SortFunc(records, order.compare)
	return records, nil
}

// Put commits a new FlowFile straight into a connection.
func (e *Engine) Put(id string, attributes map[string]string, content []byte) error {
	tx := e.store.Begin(&frame.Step{ID: id, Name: "Put by hand", Type: "Connection", Node: e.cfg.Node})
	defer tx.Abort()
	w := tx.NewWriter()
	_, _ = w.Write(content) // Finish returns its error
	claim, err := w.Finish()
	if err != nil {
		return err
	}
	now, attrs := e.cfg.Clock.Now().UnixMilli(), flowfile.NewAttrs(attributes)
	r := &flowfile.Record{UUID: flowfile.NewUUID(), Attrs: attrs, Content: claim, Queue: id, Entered: now, LineageStart: now}
	if _, err := tx.Commit([]flowfile.Change{{Next: r, Edits: attrs.Sorted(), Origin: flowfile.Created}}, nil, nil); err != nil {
		return err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	q := e.queue(id)
	q.arrive([]*flowfile.Record{r}, nil, now)
	e.watchExpiry(q, now)
	e.feed(q.to)
	e.swapOut(q)
	return nil
}
