package xml

import (
	"errors"
	"fmt"
	"strings"

	"millrace/components/xml/xmltree"
	"millrace/lang/memory"
	"millrace/lang/xmlscan"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.EvaluateXPath", evaluateXPath) }

func evaluateXPath(s *proc.Spec) proc.Run {
	const toContent, auto, nodeset = "flowfile-content", "auto-detect", "nodeset"
	s.Doc("Picks values or elements out of an XML document by XPath, into attributes or as the new content.\n\n" +
		"The language is XPath 1.0 under the rules of XPath 3.1, as in NiFi: a function that needs one value fails on several. " +
		"It also has `if`, sequences, `||`, `idiv`, `eq` and its kin, and functions as steps. " +
		"A plain name matches only an element in no namespace; `*:name` matches it in any. The document is held in memory.\n\n" +
		"Arithmetic on a node's text is in doubles, unless `xs:decimal` makes it exact. The functions are `" +
		strings.Join(xmltree.Functions(), "`, `") + "`.").Stable().Pure()
	s.Tags("xml", "extract", "attribute")
	destination := s.Enum("Destination", toContent, "flowfile-attribute").Default(toContent).
		Doc("Where the results go. The content takes exactly one expression.")
	returns := s.Enum("Return Type", auto, nodeset, "string").Default(auto).
		Doc("`nodeset` is the one node selected, as an indented document, and `string` is the text of the first. " +
			"`auto-detect` is `nodeset` for the content and `string` for attributes.")
	allowDTD := s.Bool("Allow DTD").Was("Validate DTD").Default("false").
		Doc("Accept a DOCTYPE, and use the text entities and attribute defaults in it. Nothing external is read, and nothing is validated.")
	paths := proc.DynamicOf(s.Dynamic("An attribute's name, and an XPath expression."), xmltree.Compile)
	matched := s.Rel("matched", "The FlowFile, with the attributes or the new content.")
	unmatched := s.Rel("unmatched", "An expression that must give a node selects none, or there is no expression.")
	s.Failure("failure", "The content is not XML, or an expression that must give one node gives something else.")
	s.Validate(func() error {
		if destination.Get() == toContent && paths.Len() != 1 {
			return fmt.Errorf("the content takes exactly one XPath expression, and there are %d. Add one property, or change %q", paths.Len(), destination.Name())
		}
		return nil
	})

	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		opts := xmlscan.Options{Unbound: true, Budget: &memory.Budget{Reserve: c.Reserve}}
		if allowDTD.Get() {
			opts.Doctype = xmlscan.UseDoctype
		}
		doc, err := xmltree.Read(f.Open(), opts)
		if errors.Is(err, xmlscan.ErrDoctype) {
			return fmt.Errorf("%w. To accept it, set %q to true", err, allowDTD.Name())
		} else if err != nil {
			return err
		}
		replace := destination.Get() == toContent
		wantNode := returns.Get() == nodeset || returns.Get() == auto && replace
		texts := map[string]string{}
		for name, path := range paths.All() {
			result, err := path.Evaluate(c.Context(), doc)
			if err == nil && wantNode && result.Count == 0 {
				f.To(unmatched)
				return nil
			}
			if err == nil {
				texts[name], err = spell(result, wantNode, opts.Budget)
			}
			if err != nil {
				return fmt.Errorf("%q is %s: %w", name, proc.Quote(path.String()), err)
			}
		}
		if len(texts) == 0 {
			f.To(unmatched)
			return nil
		}
		f.To(matched)
		for name, text := range texts {
			if replace {
				return f.WriteFrom(strings.NewReader(text))
			}
			f.Set(name, text)
		}
		return nil
	})
}

func spell(result xmltree.Result, asNode bool, budget *memory.Budget) (string, error) {
	const hint = `. For its text, set "Return Type" to "string"`
	switch {
	case !asNode:
		text := result.String()
		return text, budget.Charge(len(text))
	case result.Node == nil:
		return "", errors.New("it gives a value, not a node" + hint)
	case result.Count > 1:
		return "", errors.New("it selects several nodes, where there must be one")
	}
	out := chargedText{budget: budget}
	err := result.Node.Write(&out)
	if errors.Is(err, xmltree.ErrAttribute) {
		err = fmt.Errorf("%w"+hint, err)
	}
	return out.text.String(), err
}

// chargedText collects text that indentation can make far longer than its document.
type chargedText struct {
	text   strings.Builder
	budget *memory.Budget
}

func (t *chargedText) Write(p []byte) (int, error) {
	if err := t.budget.Charge(len(p)); err != nil {
		return 0, err
	}
	return t.text.Write(p)
}
