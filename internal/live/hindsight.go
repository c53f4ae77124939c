package live

import (
	"iter"

	"millrace/internal/flow"
	"millrace/internal/flow/editlog"
	"millrace/lang/el"
)

// A hindsight knows which properties have turned out to be secrets, so that the values they had before are not shown either.
// A property is set in plain text while its type is missing, or before its code calls it sensitive.
type hindsight struct {
	now    *flow.Parts
	secret map[property]bool // those that the edits read so far have touched
}

type property struct{ id, name string }

func (f *Flow) hindsight() hindsight { return hindsight{f.View().Parts, map[property]bool{}} }

// read takes edits from the newest down, and marks the fields of those properties in them as secret.
func (h hindsight) read(e *editlog.Edit) {
	for _, change := range e.Changes {
		for i, field := range change.Fields {
			if field.Name != flow.PropertiesField || field.Item == nil {
				continue
			}
			at, c := property{change.ID, *field.Item}, flow.ConfigOf(h.now.Get(change.ID))
			h.secret[at] = h.secret[at] || field.Secret || c != nil && c.IsSecret(at.name)
			change.Fields[i].Secret = h.secret[at]
		}
	}
}

// mark makes them sensitive in the version before the edits that it has read. One that uses parameters would be invalid then.
func (h hindsight) mark(d *flow.Draft) {
	for at, secret := range h.secret {
		c := flow.ConfigOf(d.Get(at.id))
		if !secret || c == nil || c.Properties[at.name] == nil || c.Descriptors[at.name].Sensitive || len(el.ParamRefs(*c.Properties[at.name])) > 0 {
			continue
		}
		if c = flow.ConfigOf(flow.Edit(d, d.Get(at.id))); c.Descriptors == nil {
			c.Descriptors = map[string]flow.Descriptor{}
		}
		descriptor := c.Descriptors[at.name]
		descriptor.Sensitive = true
		c.Descriptors[at.name] = descriptor
	}
}

// Edits yields the edits that are kept, from a number down. Their changes hold secrets, which are marked
// also where they became that only later.
func (f *Flow) Edits(from uint64) iter.Seq2[*editlog.Edit, error] {
	return func(yield func(*editlog.Edit, error) bool) {
		h := f.hindsight()
		if last := f.View().Number; from < last {
			for e, err := range f.log.Backward(last) {
				if err != nil || e.Number <= from { // what lies before damage can still be read
					break
				}
				h.read(e)
			}
		}
		for e, err := range f.log.Backward(from) {
			if err == nil {
				h.read(e)
			}
			if !yield(e, err) {
				return
			}
		}
	}
}

// conceal encrypts on disk the earlier values of what some edits have made a secret. The snapshot lists those fields until
// that is done, so after an error or a crash it is tried again. The caller has the turn.
func (f *Flow) conceal(edits ...*editlog.Edit) {
	for _, e := range edits {
		f.exposures = append(f.exposures, e.Exposures()...)
	}
	if len(f.exposures) == 0 {
		return
	}
	err := f.save()
	if err == nil {
		err = f.log.Conceal(f.exposures)
	}
	if err == nil {
		f.exposures = nil
		err = f.save()
	}
	if err != nil {
		f.cfg.Log.Warn("The earlier values of a new secret cannot be encrypted yet. The next edit or start tries again: " + err.Error())
	}
}
