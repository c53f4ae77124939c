package xml

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"millrace/lang/memory"
	"millrace/lang/xmlscan"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.ValidateXml", validateXML) }

var errNoXSD = errors.New("which Millrace cannot check against: it has no XSD validator. Unset it to check only that the XML is well-formed")

func validateXML(s *proc.Spec) proc.Run {
	s.Doc("Checks that XML is well-formed. It cannot check against a schema.\n\n" +
		"A DOCTYPE is passed over, so a document that uses an entity from one is invalid.").Stable().Pure()
	s.Tags("check", "well-formed", "xsd")
	s.String("Schema File").Optional().Env().Check(func(string) error { return errNoXSD }).
		Doc("Must be unset: Millrace has no XSD validator, and will not call a document valid that it has not checked.")
	source := s.String("XML Source Attribute").Optional().Env().Doc("The attribute that holds the XML, if the content does not.")
	valid := s.Rel("valid", "The XML is well-formed.")
	invalid := s.Rel("invalid", "It is not, or is past a limit.")
	reason := s.Writes("validatexml.invalid.error", "The first fault, with its line.")

	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		content := f.Open()
		if source.IsSet() {
			text, ok := f.Lookup(source.Get())
			if !ok {
				f.To(invalid).Set(reason, fmt.Sprintf("there is no attribute %q", source.Get()))
				return nil
			}
			content = io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))
		}
		in, err := xmlscan.New(content, xmlscan.Options{Doctype: xmlscan.SkipDoctype, Budget: &memory.Budget{Reserve: c.Reserve}})
		for err == nil {
			_, err = in.Next()
		}
		switch {
		case errors.Is(err, io.EOF):
			f.To(valid)
		case proc.IsRetry(err), c.Context().Err() != nil:
			return err
		default:
			f.To(invalid).Set(reason, err.Error())
		}
		return nil
	})
}
