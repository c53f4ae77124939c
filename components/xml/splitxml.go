package xml

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"millrace/components/xml/xmltree"
	"millrace/lang/memory"
	"millrace/lang/xmlscan"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.SplitXml", splitXML) }

func splitXML(s *proc.Spec) proc.Run {
	s.Doc("Makes a document of each element at one depth of an XML document.\n\n" +
		"Each piece is UTF-8, declares the namespaces that held on it, and has no comments or processing instructions. " +
		"A document of any size takes the memory of its longest tag or text.").Stable().Pure()
	s.Tags("elements", "children")
	depth := s.Int("Split Depth").Default("1").Check(proc.AtLeast(1)).Doc("1 is the root's children, 2 is their children, and so on.")
	split := s.Rel("split", "Each element.")
	original := s.Rel("original", "The FlowFile that was split.")
	s.Failure("failure", "The content is not well-formed XML, or has a DOCTYPE.")
	numbering := s.Fragments(0)
	buffers := proc.PerTask[bufio.Writer](s)

	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		in, err := xmlscan.New(f.Open(), xmlscan.Options{Budget: &memory.Budget{Reserve: c.Reserve}})
		pieces, out := numbering.Of(f), buffers.For(c)
		for err == nil {
			var t *xmlscan.Token
			if t, err = in.Next(); err != nil || t.Kind != xmlscan.Start || in.Depth() <= depth.Get() {
				continue
			}
			if err = c.Context().Err(); err == nil {
				err = pieces.Add(f.Child(proc.Content{})).To(split).Write(func(w io.Writer) error {
					out.Reset(w)
					return copyElement(out, in, t)
				})
			}
		}
		if !errors.Is(err, io.EOF) {
			return err
		}
		pieces.Finish().To(original)
		return nil
	})
}

// A line break or a tab that was written as a reference must stay one, or a reader would turn it into something else.
var (
	markup      = []string{"&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "'", "&apos;", "\r", "&#13;"}
	inText      = strings.NewReplacer(markup...)
	inAttribute = strings.NewReplacer(append(markup, "\n", "&#10;", "\t", "&#9;")...)
)

// copyElement writes the element that t starts as a document.
func copyElement(out *bufio.Writer, in *xmlscan.Scanner, t *xmlscan.Token) (err error) {
	put := func(parts ...string) {
		for _, part := range parts {
			_, _ = out.WriteString(part) // Flush reports a failure
		}
	}
	put(xmltree.Declaration)
	t.Attrs = withInherited(t.Attrs, in.InScope())
	for depth := in.Depth(); err == nil; t, err = in.Next() {
		switch t.Kind {
		case xmlscan.Start:
			put("<", t.Name.String())
			for _, attr := range t.Attrs {
				put(" ", attr.Name.String(), `="`, inAttribute.Replace(attr.Value), `"`)
			}
			put(">")
		case xmlscan.Text:
			put(inText.Replace(string(t.Text)))
		case xmlscan.End:
			if put("</", t.Name.String(), ">"); in.Depth() < depth {
				return out.Flush()
			}
		}
	}
	return err
}

func withInherited(attrs, inScope []xmlscan.Attr) []xmlscan.Attr {
	own := map[string]bool{}
	for _, attr := range attrs {
		if prefix, ok := attr.Declares(); ok {
			own[prefix] = true
		}
	}
	for _, declaration := range inScope {
		if prefix, _ := declaration.Declares(); !own[prefix] {
			attrs = append(attrs, declaration)
		}
	}
	return attrs
}
