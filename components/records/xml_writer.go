package records

import (
	"fmt"
	"io"

	"millrace/lang/el"
	"millrace/proc"
	"millrace/record"
	"millrace/record/xml"
)

func init() { proc.RegisterService("org.apache.nifi.xml.XMLRecordSetWriter", xmlWriter) }

func xmlWriter(s *proc.Spec) proc.Enable[record.Writing] {
	const asWrapper, forElements, unwrapped = "use-property-as-wrapper", "use-property-for-elements", "no-wrapping"
	s.Doc("Writes records as XML, with an element for each field.").Stable().Pure()
	s.Tags("xml", "record", "writer")
	w := declareWriting(s)
	dates := declareDateFormats(s)
	nulls := s.Enum("Suppress Null Values", "never-suppress", "always-suppress", "suppress-missing").Was("suppress_nulls").
		Default("never-suppress").Doc("Which null fields to leave out: none, all, or those that the input did not have. The rest are empty elements.")
	pretty := s.Bool("Pretty Print XML").Was("pretty_print_xml").Default("false").Doc("Break lines and indent.")
	bare := s.Bool("Omit XML Declaration").Was("omit_xml_declaration").Default("false").Doc("Start with the root element.")
	root := s.String("Name of Root Tag").Was("root_tag_name").Optional().Doc("The element round the records. Without one, a second record fails.")
	name := s.String("Name of Record Tag").Was("record_tag_name").Optional().Doc("Each record's element. Without one, it has the schema's name.")
	wrapping := s.Enum("Wrap Elements of Arrays", asWrapper, forElements, unwrapped).Was("array_wrapping").Default(unwrapped).
		Doc("Whether \"Array Tag Name\" goes round an array's elements, or names them while the field's name goes round; or the field is just repeated.")
	arrayTag := s.String("Array Tag Name").Was("array_tag_name").Optional().Doc("The name by which arrays are wrapped.")
	charset := s.Charset("Character Set").Default("UTF-8").Doc("That of the output. A character that it lacks becomes a reference, such as `&#8364;`.")
	s.Validate(func() error {
		if wrapping.Get() != unwrapped && !arrayTag.IsSet() {
			return fmt.Errorf("%q is required when %q is %q", arrayTag.Name(), wrapping.Name(), wrapping.Get())
		}
		return nil
	})

	w.encode = func(dst io.Writer, schema *record.Schema, _ el.Scope) (encoder, string, error) {
		opts := xml.WriteOptions{
			Formats: dates.get(), Nulls: nullModes[nulls.Get()], Root: root.Get(), Record: name.Get(),
			Pretty: pretty.Get(), OmitDeclaration: bare.Get(), Charset: charset.Get(),
		}
		switch wrapping.Get() {
		case asWrapper:
			opts.ArrayWrapper = arrayTag.Get()
		case forElements:
			opts.ArrayItem = arrayTag.Get()
		}
		out, err := xml.NewWriter(dst, schema, opts)
		return out, "application/xml", err
	}
	return enable[record.Writing](w)
}
