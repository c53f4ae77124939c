package records

import (
	"fmt"
	"io"
	"math"

	"millrace/proc"
	"millrace/record"
	"millrace/record/json"
)

func init() { proc.RegisterService("org.apache.nifi.json.JsonTreeReader", jsonTreeReader) }

func jsonTreeReader(s *proc.Spec) proc.Enable[record.Reading] {
	s.Doc("Reads records from JSON objects: one, an array of them, or one after another.").Stable().Pure()
	s.Tags("json", "jsonl", "record", "reader", "parse")
	tree := declareTreeReading(s)
	lenient := declareLeniency(s)
	dates := declareDateFormats(s)

	return enable[record.Reading](reading(func(src record.Source) (record.Reader, error) {
		opts, open, err := tree.forFile(src)
		if err != nil {
			return nil, err
		}
		opts.Formats, opts.Lenient = dates.get(), lenient()
		return json.NewReader(open, opts)
	}))
}

func declareMaxString(s *proc.Spec) func() int {
	maxString := s.Size("Max String Length").Default("20 MB").Check(proc.AtLeast[int64](1)).
		Doc("The most characters that a string may have.")
	return func() int { return int(min(maxString.Get(), math.MaxInt32)) }
}

func declareLeniency(s *proc.Spec) func() bool {
	const standard, lenient = "STANDARD", "LENIENT"
	parsing := s.Enum("Parsing Strategy", standard, lenient).Default(standard).
		Doc("LENIENT also accepts comments, single quotes, bare names, stray commas, control characters in strings, and numbers such as +1 and 01.")
	s.Migrate(func(properties map[string]string) {
		replaceFlag(properties, "Allow Comments", parsing.Name(), lenient, standard)
	})
	return func() bool { return parsing.Get() == lenient }
}

// treeReading is the group of properties that the readers of JSON and YAML trees share.
type treeReading struct {
	access         *schemaAccess
	cache          inferenceCache
	field, applies *proc.Prop[string]
	maxString      func() int
}

const wholeDocument = "WHOLE_JSON"

func declareTreeReading(s *proc.Spec) treeReading {
	const atRoot, atField, selectedPart = "ROOT_NODE", "NESTED_FIELD", "SELECTED_PART"
	access := declareSchemaAccess(s, schemaInferred, schemaInferred, schemaByName, schemaByText, schemaByReference)
	cache := declareInferenceCache(s, access)
	start := s.Enum("Starting Field Strategy", atRoot, atField).Was("starting-field-strategy").Default(atRoot).
		Doc("Whether the records are at the top of the document, or inside one of its fields.")
	field := s.String("Starting Field Name").Was("starting-field-name").Optional().When(start.Is(atField)).
		Doc("The field, at any depth, whose value is a record or an array of records.")
	applies := s.Enum("Schema Application Strategy", wholeDocument, selectedPart).Was("schema-application-strategy").
		Default(selectedPart).When(start.Is(atField), access.strategy.Is(schemaByName, schemaByReference, schemaByText)).
		Doc("Whether the schema describes the whole document, or the records in the starting field.")
	s.Validate(func() error {
		if start.Get() == atField && !field.IsSet() {
			return fmt.Errorf("%q is required when %q is %q", field.Name(), start.Name(), atField)
		}
		return nil
	})
	return treeReading{access, cache, field, applies, declareMaxString(s)}
}

func (t treeReading) forFile(src record.Source) (json.ReadOptions, func() *io.SectionReader, error) {
	schema, open, err := t.access.forReading(src)
	if schema != nil && t.applies.Get() == wholeDocument {
		schema, err = schemaOfField(schema, t.field.Get())
	}
	if schema == nil {
		schema = t.cache.lookup(src)
	}
	return json.ReadOptions{Schema: schema, StartField: t.field.Get(), MaxString: t.maxString(), Keep: record.Keeping(src)}, open, err
}

// schemaOfField returns the schema of the records in the shallowest field of this name.
func schemaOfField(root *record.Schema, name string) (*record.Schema, error) {
	seen := map[*record.Schema]bool{root: true}
	for queue := []*record.Schema{root}; len(queue) > 0; queue = queue[1:] {
		fields := queue[0].Fields()
		if i := queue[0].Index(name); i >= 0 {
			if schema := recordsIn(fields[i].Type); schema != nil {
				return schema, nil
			}
			return nil, fmt.Errorf("the starting field %q is of type %v in the schema, so it holds no records", name, fields[i].Type)
		}
		for _, f := range fields {
			if schema := recordsIn(f.Type); schema != nil && !seen[schema] {
				seen[schema], queue = true, append(queue, schema)
			}
		}
	}
	return nil, fmt.Errorf(`the schema has no field %q. If it describes the records themselves, set "Schema Application Strategy" to SELECTED_PART`, name)
}

// recordsIn returns the schema of a record type, or of the records in an array; otherwise nil.
func recordsIn(t *record.Type) *record.Schema {
	if array := t.Member(record.KindArray); array != nil {
		return recordsIn(array.Elem)
	}
	if r := t.Member(record.KindRecord); r != nil {
		return r.Schema
	}
	return nil
}
