package json

import (
	"errors"
	"fmt"

	"millrace/components/json/schema"
	"millrace/proc"
)

func init() {
	proc.RegisterService("org.apache.nifi.schemaregistry.services.StandardJsonSchemaRegistry", standardJSONSchemaRegistry)
}

func declareSchemaVersion(s *proc.Spec) *proc.Prop[string] {
	return s.Enum("JSON Schema Version", schema.Versions...).Default(schema.Versions[len(schema.Versions)-1]).
		Doc("The draft of a schema that names none in `$schema`. Up to draft 7 a `format` is checked; from 2019-09 on it is a note.")
}

func standardJSONSchemaRegistry(s *proc.Spec) proc.Enable[schema.Registry] {
	s.Doc("Holds JSON Schemas by name, one in each added property. A schema can refer only to its own parts.").Stable().Pure()
	s.Tags("validate", "contract")
	version := declareSchemaVersion(s)
	texts := s.Dynamic("A schema's name, and its text.").Strings()
	schemas := schemasByName{}
	s.Validate(func() error {
		if texts.Len() == 0 {
			return errors.New("it holds no schema. Add a property for each")
		}
		var problems []error
		for name, text := range texts.All() {
			var err error
			if schemas[name], err = schema.Compile(schema.Source{Text: text, Version: version.Get()}); err != nil {
				problems = append(problems, fmt.Errorf("%q cannot be used: %w", name, err))
			}
		}
		return errors.Join(problems...)
	})
	return func(*proc.Ctx) (schema.Registry, error) { return schemas, nil }
}

type schemasByName map[string]*schema.Schema

func (m schemasByName) JSONSchema(name string) (*schema.Schema, error) {
	if found := m[name]; found != nil {
		return found, nil
	}
	return nil, fmt.Errorf("the schema registry has no schema named %s", proc.Quote(name))
}
