package records

import (
	"errors"
	"strings"

	"millrace/lang/memory"
	"millrace/proc"
	"millrace/record"
	"millrace/record/xml"
)

func init() { proc.RegisterService("org.apache.nifi.xml.XMLReader", xmlReader) }

func xmlReader(s *proc.Spec) proc.Enable[record.Reading] {
	s.Doc("Reads records from XML: the root element, or each element in it.").Stable().Pure()
	s.Tags("xml", "record", "reader", "parse")
	access := declareSchemaAccess(s, schemaInferred, schemaByName, schemaByText, schemaByReference, schemaInferred)
	attributes := s.Bool("Parse XML Attributes").Was("parse_xml_attributes").Default("true").Optional().
		When(access.strategy.Is(schemaInferred)).Doc("Make fields of attributes.")
	cache := declareInferenceCache(s, access)
	isArray := proc.Parsed(s, "Expect Records as Array", parseIsArray).Offers("false", "true", "${xml.stream.is.array}").Was("record_format").Default("false").
		Doc("Whether each element in the root is a record, or the root is the only one. The attribute xml.stream.is.array can decide.").PerFile()
	prefix := s.String("Attribute Prefix").Was("attribute_prefix").Optional().Doc("Goes before the name of each field that comes from an attribute.").PerFile()
	content := s.String("Field Name for Content").Was("content_field_name").Optional().
		Doc("The field for the text of an element that has attributes or elements too. Without one, it is named value.").PerFile()
	dates := declareDateFormats(s)

	return enable[record.Reading](reading(func(src record.Source) (record.Reader, error) {
		schema, open, schemaErr := access.forReading(src)
		array, arrayErr := isArray.For(src)
		attributePrefix, prefixErr := prefix.For(src)
		contentField, contentErr := content.For(src)
		if err := errors.Join(schemaErr, arrayErr, prefixErr, contentErr); err != nil {
			return nil, err
		}
		if schema == nil {
			schema = cache.lookup(src)
		}
		return xml.NewReader(open, xml.ReadOptions{
			Schema: schema, Formats: dates.get(), Array: array, Budget: budgetOf(src), Keep: record.Keeping(src),
			Naming: xml.Naming{IgnoreAttributes: !attributes.Get(), AttributePrefix: strings.TrimSpace(attributePrefix), ContentField: strings.TrimSpace(contentField)},
		})
	}))
}

func parseIsArray(text string) (bool, error) {
	answer := strings.ToLower(strings.TrimSpace(text))
	if answer != "true" && answer != "false" {
		return false, errors.New("which is neither true nor false")
	}
	return answer == "true", nil
}

func budgetOf(src record.Source) *memory.Budget { return &memory.Budget{Reserve: reserving(src)} }
