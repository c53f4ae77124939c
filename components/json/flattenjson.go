package json

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"millrace/components/json/flatten"
	"millrace/lang/jsontree"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.FlattenJson", flattenJSON) }

func flattenJSON(s *proc.Spec) proc.Run {
	const unflatten = "unflatten"
	s.Doc("Turns nested JSON objects into one whose names are paths, such as `address.city`, or the other way round.").Stable().Pure()
	s.Tags("unflatten", "nested", "unnest")
	separator := s.String("Separator").Was("flatten-json-separator").Default(".").Check(checkSeparator).
		Doc("The character between the names in a path.").PerFile()
	mode := s.Enum("Flatten Mode", flatten.Normal, flatten.KeepArrays, flatten.DotNotation, flatten.KeepPrimitiveArrays).
		Was("flatten-mode").Default(flatten.KeepArrays).
		Doc("`normal` spells an element `a[0]`, and `dot notation` spells it `a.0`. The others keep all arrays, or those of scalars, as values.")
	unquoted := s.Bool("Ignore Reserved Characters").Was("ignore-reserved-characters").Default("false").
		Doc("Write a name that has the separator or a bracket in it as it is, and not like `[\"a.b\"]`.")
	direction := s.Enum("Return Type", "flatten", unflatten).Was("flatten-json-return-type").Default("flatten").Doc("The direction.")
	charset := s.Charset("Character Set").Was("flatten-json-character-set").Default("UTF-8").Doc("Of the input and the output.")
	pretty := s.Bool("Pretty Print JSON").Was("flatten-json-pretty-print-json").Default("false").Doc("Indent the result.")
	success := s.Rel("success", "The FlowFile, with the new content.")
	s.Failure("failure", "The content is not JSON, or two values would get one place.")
	spaces := declareWorkspaces(s, nil)

	return proc.Each(func(c *proc.Ctx, f *proc.File) (err error) {
		w := spaces.take(c)
		defer w.release()
		style := flatten.Style{Mode: mode.Get(), Unquoted: unquoted.Get(), Budget: &w.budget}
		if style.Separator, err = separator.For(f); err != nil {
			return err
		}
		w.charset = charset.Get()
		doc, err := w.document(f)
		format, empty := jsontree.Format{Pretty: pretty.Get()}, errors.Is(err, jsontree.ErrEmpty)
		switch f.To(success); {
		case empty && direction.Get() == unflatten:
			return nil
		case empty:
			doc, err = jsontree.NewNull(), nil
		case err != nil:
		case direction.Get() == unflatten:
			doc, err = style.Unflatten(doc)
		default:
			format.Escape, format.EscapeSlash = jsontree.EscapeASCII, true
			doc, err = style.Flatten(doc)
		}
		if err != nil {
			return err
		}
		text, err := w.encode(format, doc)
		if err != nil {
			return err
		}
		if text, err = w.charset.NewEncoder().Bytes(text); err != nil {
			return fmt.Errorf("the result has a character that %q cannot write", charset.Name())
		}
		return f.WriteBytes(text)
	})
}

func checkSeparator(text string) error {
	if utf8.RuneCountInString(text) != 1 || text[0] <= ' ' || strings.ContainsAny(text, `"[]`) {
		return errors.New("which is not one character other than a space, a quote or a bracket")
	}
	return nil
}
