package records

import (
	"errors"
	"fmt"
	"strings"

	"millrace/proc"
	"millrace/record"
)

func init() {
	proc.RegisterService("org.apache.nifi.schemaregistry.services.AvroSchemaRegistry", avroSchemaRegistry)
}

func avroSchemaRegistry(s *proc.Spec) proc.Enable[record.Registry] {
	const validate, none = "VALIDATE", "NONE"
	s.Doc("Holds Avro schemas by name, one in each added property.").Stable().Pure()
	s.Tags("schema", "avro", "registry")
	validation := s.Enum("Validation Strategy", validate, none).Default(validate).
		Doc("Whether names must be Avro names, and defaults must have their fields' types.")
	s.Migrate(func(properties map[string]string) {
		for _, old := range []string{"avro-reg-validated-field-names", "Validate Field Names"} {
			replaceFlag(properties, old, validation.Name(), validate, none)
		}
	})
	texts := s.Dynamic("A schema's name, and its Avro text.").Holds(proc.AvroSchema).Strings()
	schemas := schemasByName{}
	s.Validate(func() error {
		var problems []error
		for name, text := range texts.All() {
			schema, err := parseAvroSchema(text, validation.Get() == validate)
			if err != nil {
				problems = append(problems, fmt.Errorf("%q is %s, %w", name, proc.Quote(text), err))
				continue
			}
			schema.ID, schema.AvroText = record.SchemaID{Name: name}, text
			schemas[name] = schema
		}
		return errors.Join(problems...)
	})
	return enable[record.Registry](schemas)
}

// replaceFlag turns a retired true-or-false property into one of two values of its heir.
// Any other text, such as a parameter, passes to the heir, which says what it accepts.
func replaceFlag(properties map[string]string, old, heir, ifTrue, ifFalse string) {
	value, ok := properties[old]
	if !ok {
		return
	}
	delete(properties, old)
	switch strings.ToLower(value) {
	case "true":
		value = ifTrue
	case "false":
		value = ifFalse
	}
	properties[heir] = value
}

type schemasByName map[string]*record.Schema

func (m schemasByName) Schema(id record.SchemaID) (*record.Schema, error) {
	if schema := m[id.Name]; schema != nil {
		return schema, nil
	}
	if id.Name == "" {
		return nil, errors.New("an AvroSchemaRegistry finds schemas only by name, and the FlowFile gives none")
	}
	return nil, fmt.Errorf("the schema registry has no schema named %s", proc.Quote(id.Name))
}
