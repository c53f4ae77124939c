package engine

import (
	"bytes"
	"context"
	"io"
	"math"

	"millrace/flowfile"
	"millrace/internal/store/frame"
	"millrace/internal/store/provenance"
)

// List returns the FlowFiles of a connection that no task has, in the order in which they would leave if none were penalized.
// It reads the whole queue into memory.
func (e *Engine) List(id string) (records []*flowfile.Record, err error) {
	for after := Cursor(""); ; {
		listing, err := e.Browse(context.Background(), id, after, math.MaxInt32, nil)
		if err != nil {
			return nil, err
		}
		for _, f := range listing.Files {
			records = append(records, f.Record)
		}
		if after = listing.Next; after == "" {
			return records, nil
		}
	}
}

// Put commits a new FlowFile straight into a connection.
func (e *Engine) Put(id string, attributes map[string]string, content []byte) error {
	now := e.cfg.Clock.Now().UnixMilli()
	r := &flowfile.Record{UUID: flowfile.NewUUID(), Attrs: flowfile.NewAttrs(attributes), Entered: now, LineageStart: now}
	return e.PutCopy(id, r, bytes.NewReader(content))
}

// PutCopy is Put for a FlowFile with the uuid, attributes and dates of one that this engine has never had.
func (e *Engine) PutCopy(id string, of *flowfile.Record, content io.Reader) error {
	next := flowfile.Moved(of, id).Next
	step := &frame.Step{ID: id, Name: "Put by hand", Type: provenance.ConnectionType, Node: e.cfg.Node}
	return e.insert(step, flowfile.Change{Next: next, Edits: next.Attrs.Sorted(), Origin: flowfile.Created}, content)
}

// Rehearsal returns the configuration of an engine that runs until idle on a store of its own, and whose components
// see this host as this engine's do.
func (e *Engine) Rehearsal() Config {
	return Config{HostFS: e.cfg.HostFS, OwnPaths: e.ownPaths, Clock: e.cfg.Clock, Node: e.cfg.Node, UntilIdle: true, sharedFrom: e.store}
}
