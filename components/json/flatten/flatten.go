// Package flatten turns nested JSON into members whose names are paths, such as a.b[0], and back.
package flatten

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"millrace/lang/jsontree"
	"millrace/lang/memory"
)

type value = jsontree.Value

// The ways to treat arrays, as flows store them.
const (
	Normal              = "normal"
	KeepArrays          = "keep arrays"
	DotNotation         = "dot notation"
	KeepPrimitiveArrays = "keep primitive arrays"
)

// Style says how paths are spelt.
type Style struct {
	Mode      string
	Separator string // one character
	Unquoted  bool   // a name with a separator or a bracket in it is written as it is
	Budget    *memory.Budget
}

// Flatten returns an object with a member for each scalar, empty container and kept array of v. If v is one of those, that is the result.
func (s Style) Flatten(v *value) (*value, error) {
	if !s.opens(v) {
		return v, s.flattenElements(v)
	}
	flat := jsontree.NewObject()
	return flat, s.flattenInto(flat, nil, v)
}

func (s Style) opens(v *value) bool {
	switch {
	case len(v.Items) == 0:
		return false
	case v.Kind == jsontree.Array && s.Mode == KeepPrimitiveArrays:
		return slices.ContainsFunc(v.Items, (*value).IsContainer)
	}
	return v.Kind == jsontree.Object || s.Mode != KeepArrays
}

func (s Style) flattenElements(array *value) (err error) {
	for i := 0; i < len(array.Items) && err == nil; i++ {
		array.Items[i], err = s.Flatten(array.Items[i])
	}
	return err
}

func (s Style) flattenInto(flat *value, path []byte, v *value) error {
	if !s.opens(v) {
		name := string(path)
		if flat.Index(name) >= 0 {
			return fmt.Errorf("two values would get the name %.200q, and one of them would be lost", name)
		}
		if err := s.Budget.Charge(len(name) + jsontree.ValueCost/2); err != nil {
			return err
		}
		flat.Put(name, v)
		return s.flattenElements(v)
	}
	parent := len(path)
	for i, item := range v.Items {
		var err error
		if path, err = s.appendStep(path[:parent], v, i); err == nil {
			err = s.flattenInto(flat, path, item)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s Style) appendStep(path []byte, container *value, i int) ([]byte, error) {
	dotted := s.Mode == DotNotation
	if container.Kind == jsontree.Array && dotted {
		return strconv.AppendInt(append(path, s.Separator...), int64(i), 10), nil
	} else if container.Kind == jsontree.Array {
		return append(strconv.AppendInt(append(path, '['), int64(i), 10), ']'), nil
	}
	name := container.Keys[i]
	separated := !s.Unquoted && strings.Contains(name, s.Separator)
	switch {
	case separated && dotted:
		return nil, fmt.Errorf("the name %.200q has the separator in it, which dot notation cannot spell", name)
	case separated, name == "" && !dotted, !s.Unquoted && strings.ContainsAny(name, "[]"):
		return append(path, `["`+name+`"]`...), nil
	case len(path) > 0:
		path = append(path, s.Separator...)
	}
	return append(path, name...), nil
}
