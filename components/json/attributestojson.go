package json

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"millrace/lang/javaregex"
	"millrace/lang/javastring"
	"millrace/lang/jsontree"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.AttributesToJSON", attributesToJSON) }

func attributesToJSON(s *proc.Spec) proc.Run {
	const nested = "NESTED"
	s.Doc("Writes a FlowFile's attributes as a JSON object, into an attribute or as the new content.").Stable().Pure()
	s.Tags("metadata", "serialize")
	list := proc.Parsed(s, "Attributes List", parseNames).Optional().
		Doc("Names with commas between them. They are written in the order that NiFi gives them, which is not the list's. " +
			"With neither a list nor a regular expression, all attributes are written.")
	pattern := proc.Parsed(s, "Attributes Regular Expression", javaregex.Compile).Was("attributes-to-json-regex").Optional().Env().
		Doc("Adds the attributes whose whole names match.")
	destination := s.Enum("Destination", toAttribute, toContent).Default(toAttribute).Doc("Where the JSON goes.")
	core := s.Bool("Include Core Attributes").Default("true").
		Doc("Whether all attributes take in `" + strings.Join(proc.CoreAttributes(), "`, `") + "`.")
	nulls := s.Bool("Null Value").Default("false").Doc("Write a listed attribute that is missing as null, and not as an empty string.")
	strategy := s.Enum("JSON Handling Strategy", "ESCAPED", nested).Default("ESCAPED").
		Doc("With `NESTED`, a value in `{}` or `[]` is read as JSON. Otherwise every value is a string.")
	pretty := s.Bool("Pretty Print").Default("false").When(destination.Is(toContent)).Doc("Indent the JSON.")
	success := s.Rel("success", "The FlowFile, with the JSON.")
	s.Failure("failure", "A value that is to be nested is not valid JSON.")
	attribute := s.Writes("JSONAttributes", "The JSON, if that is its destination.")
	mimeType := s.Writes("mime.type", "`application/json`, if the content is replaced.")
	spaces := declareWorkspaces(s, nil)

	// unlisted returns the names that are chosen by something other than the list.
	unlisted := func(f *proc.File) (names []string, err error) {
		if list.Get() != nil && !pattern.IsSet() {
			return nil, nil
		}
		for _, name := range f.AttrNames() {
			chosen := core.Get() || !slices.Contains(proc.CoreAttributes(), name)
			if pattern.IsSet() {
				if chosen, err = pattern.Get().Matches(name); err != nil {
					return nil, fmt.Errorf("%q, on %s: %w", pattern.Name(), proc.Quote(name), err)
				}
			}
			if chosen {
				names = append(names, name)
			}
		}
		return names, nil
	}

	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		w := spaces.take(c)
		defer w.release()
		others, err := unlisted(f)
		if err != nil {
			return err
		}
		object := jsontree.NewObject()
		for _, name := range slices.Concat(list.Get(), others) {
			text, present := f.Lookup(name)
			value := jsontree.NewString(text)
			if !present && nulls.Get() {
				value = jsontree.NewNull()
			} else if strategy.Get() == nested && isBracketed(text) {
				if value, err = jsontree.ParseAll(javastring.Trim(text), w.opts); err != nil {
					return fmt.Errorf("the attribute %q is %s: %w", name, proc.Quote(text), err)
				}
			}
			object.Put(name, value)
		}
		if f.To(success); destination.Get() == toAttribute {
			text, err := w.encode(jsontree.Format{}, object)
			f.Set(attribute, string(text))
			return err
		}
		text, err := w.encode(jsontree.Format{Pretty: pretty.Get(), Escape: jsontree.EscapeAstral}, object)
		if err != nil {
			return err
		}
		return f.Set(mimeType, "application/json").WriteBytes(text)
	})
}

func isBracketed(text string) bool {
	text = javastring.Trim(text)
	return strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}") || strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]")
}

// parseNames returns a list's names in the order of a Java HashSet made for it, on which the columns of a flow's output may depend.
func parseNames(text string) ([]string, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	parts, names := strings.FieldsFunc(text, func(r rune) bool { return r == ',' }), []string{}
	for _, part := range parts {
		if name := javastring.Trim(part); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	buckets := 1
	for buckets < len(parts) || buckets*3/4 < len(names) {
		buckets *= 2
	}
	bucket := func(name string) (hash uint32) {
		for _, unit := range utf16.Encode([]rune(name)) {
			hash = 31*hash + uint32(unit)
		}
		return (hash ^ hash>>16) % uint32(buckets)
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(bucket(a), bucket(b)) })
	return names, nil
}
