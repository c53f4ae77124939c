package editlog

import "millrace/internal/flow"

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
	exposed := map[string]flow.KeySet{} // by part
	for _, x := range exposures {
		exposed[x.ID] = exposed[x.ID].With(x.Field)
	}
	return l.rewrite(func(line []byte) ([]byte, error) { return l.concealed(line, exposed) })
}

// concealed returns the same line, unless its edit lays a field bare.
func (l *Log) concealed(line []byte, exposed map[string]flow.KeySet) ([]byte, error) {
	e, ok := decodeLine(line)
	if !ok {
		return line, nil
	}
	changed := false
	for _, c := range e.Changes {
		for i := range c.Fields {
			if f := &c.Fields[i]; !f.Secret && exposed[c.ID].Has(f.Key) {
				f.Secret, changed = true, true
				if err := sealing(l.key).apply(f); err != nil {
					return nil, err
				}
			}
		}
	}
	if !changed {
		return line, nil
	}
	return encodeLine(e)
}
