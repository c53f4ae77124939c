package json

import (
	"errors"
	"fmt"

	"millrace/lang/jsonpath"
	"millrace/lang/jsontree"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.SplitJson", splitJSON) }

func splitJSON(s *proc.Spec) proc.Run {
	s.Doc("Makes a FlowFile of each element of a JSON array.\n\n" +
		"A document of any size takes the memory of one element, as long as the path is made of names, `*`, indexes and slices that count " +
		"from the start, and filters on arrays that do not use `$`. From any other step on, the value is held whole.").Stable().Pure()
	s.Tags("array", "jsonpath", "explode")
	path := proc.Parsed(s, "JsonPath Expression", jsonpath.Compile).
		Doc("A JSON path to an array, such as `$.orders`, or to its elements, such as `$.orders[*]`.")
	results := declareResults(s)
	spaces := declareWorkspaces(s, declareMaxString(s))
	split := s.Rel("split", "Each element: an array or object as JSON, and a scalar as bare text.")
	original := s.Rel("original", "The FlowFile that was split.")
	s.Failure("failure", "The content is not JSON, or the path leads to no array.")
	numbering := s.Fragments(0)

	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		w := spaces.take(c)
		defer w.release()
		w.open(f)
		pieces := numbering.Of(f)
		err := path.Get().Each(&w.Decoder, func(v *jsontree.Value) error {
			if err := c.Context().Err(); err != nil {
				return err
			}
			return results.write(w, v, pieces.Add(f.Child(proc.Content{})).To(split))
		})
		switch {
		case errors.Is(err, jsonpath.ErrNotFound), errors.Is(err, jsonpath.ErrNotArray):
			return fmt.Errorf("%q is %s: %w", path.Name(), proc.Quote(path.Get().String()), err)
		case err == nil:
			err = w.End()
		}
		if err != nil {
			return w.explain(f, err)
		}
		pieces.Finish().To(original)
		return nil
	})
}
