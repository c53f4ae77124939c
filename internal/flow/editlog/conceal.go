package editlog

import (
	"bytes"
	"slices"

	"millrace/internal/flow"
)

// An Exposure is a field that has become a secret, and whose earlier values the log has in plain text.
type Exposure struct {
	ID    string   `json:"id"` // of its part
	Field flow.Key `json:"field"`
}

// Exposures returns those that the edit brings to light.
func (e *Edit) Exposures() (found []Exposure) {
	for _, c := range e.Changes {
		for _, key := range c.NewSecrets() {
			found = append(found, Exposure{c.ID, key})
		}
	}
	return found
}

// Conceal seals the values of some fields in all edits, one file at a time. A damaged line stays as it is.
// There must be no edits after the snapshot.
func (l *Log) Conceal(exposures []Exposure) error {
	exposed := map[string][]flow.Key{}
	for _, x := range exposures {
		exposed[x.ID] = append(exposed[x.ID], x.Field)
	}
	for _, first := range l.firsts {
		s, err := readSegment(l.fsys, l.dir, first)
		if err != nil {
			return err
		}
		before := slices.Clone(s.lines)
		for i := range s.lines {
			if e, damage := s.edit(i); damage == nil {
				if s.lines[i], err = l.concealed(e, s.lines[i], exposed); err != nil {
					return err
				}
			}
		}
		if !slices.EqualFunc(before, s.lines, bytes.Equal) {
			if err := writeSegment(l.fsys, l.dir, first, s.lines); err != nil {
				return err
			}
		}
	}
	return nil
}

// concealed returns the line of an edit, which is the one that it has unless that lays a field bare.
func (l *Log) concealed(e *Edit, line []byte, exposed map[string][]flow.Key) ([]byte, error) {
	changed := false
	for _, c := range e.Changes {
		for i, f := range c.Fields {
			if f.Secret || !slices.ContainsFunc(exposed[c.ID], f.Is) {
				continue
			}
			f.Secret, changed = true, true
			sealed, err := seal(l.key, []flow.Change{{Fields: []flow.Field{f}}})
			if err != nil {
				return nil, err
			}
			c.Fields[i] = sealed[0].Fields[0]
		}
	}
	if !changed {
		return line, nil
	}
	return encodeLine(e)
}
