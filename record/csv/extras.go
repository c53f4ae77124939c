package csv

import (
	"bytes"

	"millrace/record"
)

// noteExtras makes a column of each field that the first row was given beyond the schema's.
func (w *Writer) noteExtras(first *record.Record) {
	if !first.IsGiven() {
		return
	}
	w.extras = map[string]int{}
	for name := range first.Given {
		if _, known := w.extras[string(name)]; !known && w.schema.Index(string(name)) < 0 {
			w.extras[string(name)] = len(w.extras)
		}
	}
}

func (w *Writer) columnNames() []string {
	names := make([]string, w.schema.Len()+len(w.extras))
	for i, f := range w.schema.Fields() {
		names[i] = f.Name
	}
	for name, i := range w.extras {
		names[w.schema.Len()+i] = name
	}
	return names
}

// writeExtras writes those columns, and then any values that had no column in the source either.
func (w *Writer) writeExtras(r *record.Record) error {
	values := make([]record.Value, len(w.extras))
	for name, v := range r.Given {
		if i, ok := w.extras[string(name)]; ok {
			values[i] = v
		} else if bytes.HasPrefix(name, []byte(record.UnnamedPrefix)) && w.schema.Index(string(name)) < 0 {
			values = append(values, v)
		}
	}
	for i, v := range values {
		if err := w.cell(w.schema.Len()+i, v, false); err != nil {
			return err
		}
	}
	return nil
}
