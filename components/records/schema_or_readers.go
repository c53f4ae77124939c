package records

import (
	"millrace/lang/el"
	"millrace/proc"
	"millrace/record"
)

// DeclareSchemaOrReaders declares the properties by which a processor has a schema of its own.
// The function that it returns gives nil where the reader's is to be used.
func DeclareSchemaOrReaders(s *proc.Spec) func(el.Scope) (*record.Schema, error) {
	const readers = "reader-schema"
	access := declareSchemaAccess(s, readers, readers, schemaByName, schemaByText)
	access.strategy.WasValue("schema-name-property", schemaByName)
	return access.declared
}
