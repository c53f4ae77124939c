package json

import (
	"millrace/lang/jsontree"
	"millrace/proc"
)

const nullWord = "the string 'null'"

// results spells what a JSON path selects: a scalar as bare text, and anything else as JSON.
type results struct{ null *proc.Prop[string] }

func declareResults(s *proc.Spec) results {
	return results{s.Enum("Null Value Representation", "empty string", nullWord).Default("empty string").
		Doc("What a null becomes, when it is all that is selected.")}
}

func (r results) scalar(v *jsontree.Value) string {
	if v.Kind == jsontree.Null && r.null.Get() != nullWord {
		return ""
	}
	return v.String()
}

func (r results) attribute(w *workspace, v *jsontree.Value) (string, error) {
	if !v.IsContainer() {
		return r.scalar(v), nil
	}
	text, err := w.encode(jsontree.Format{}, v)
	return string(text), err
}

func (r results) write(w *workspace, v *jsontree.Value, to *proc.File) error {
	if !v.IsContainer() {
		w.out = append(w.out[:0], r.scalar(v)...)
	} else if _, err := w.encode(jsontree.Format{}, v); err != nil {
		return err
	}
	return to.WriteBytes(w.out)
}
