package record

import (
	"io"

	"millrace/lang/el"
)

// Source is a FlowFile as a reader sees it: attributes, and content that can be opened many times.
type Source interface {
	el.Scope
	// Open returns the content from its start. Reads fail if the content is damaged.
	Open() *io.SectionReader
}

// Reading is the service behind a "Record Reader" property. It is safe for concurrent use.
type Reading interface {
	// NewReader settles the schema, which may take a pass over the content.
	NewReader(src Source) (Reader, error)
}

// Reader reads the records of one FlowFile.
type Reader interface {
	Schema() *Schema
	// Read resets b and fills it with at least one row, or returns io.EOF and no rows.
	Read(b *Batch) error
	// Close releases the reader. The last batch stays valid.
	Close() error
}

// Writing is the service behind a "Record Writer" property. It is safe for concurrent use.
type Writing interface {
	// Schema returns the schema to write with, for a FlowFile whose records were read with the schema read.
	Schema(attrs el.Scope, read *Schema) (*Schema, error)
	// NewWriter starts a set of records with a schema that Schema returned.
	NewWriter(w io.Writer, schema *Schema, attrs el.Scope) (Writer, error)
}

// Writer writes one set of records. It buffers, so writing a row at a time is cheap.
type Writer interface {
	// Write writes rows of any schema, matching their fields to its own by name. It keeps none of them.
	Write(rows []Record) error
	// Close ends the set and flushes it. It does not close the io.Writer.
	Close() error
	// MimeType returns the media type of the output. It may be called after Close.
	MimeType() string
	// Attributes returns what the schema write strategy adds to the FlowFile, often nil. The caller must not
	// change the map. It may be called after Close.
	Attributes() map[string]string
}

// Registry is the service behind a "Schema Registry" property.
type Registry interface {
	// Schema returns the schema that id names, with its ID filled in.
	Schema(id SchemaID) (*Schema, error)
}

// CacheAttribute is the attribute that carries a Cache's key from a writer to the next reader.
const CacheAttribute = "schema.cache.identifier"

// Cache is the service behind the "Schema Cache" and "Schema Inference Cache" properties.
type Cache interface {
	CacheSchema(s *Schema) (key string)
	CachedSchema(key string) (*Schema, bool)
}

// ReferenceReader is the service behind a "Schema Reference Reader" property.
type ReferenceReader interface {
	// ReadReference returns the schema that a FlowFile names, and how many leading bytes of content that took.
	ReadReference(src Source) (id SchemaID, headerLen int64, err error)
}

// ReferenceWriter is the service behind a "Schema Reference Writer" property.
type ReferenceWriter interface {
	// Reference returns the bytes to put before the records, and the attributes, that name s.
	Reference(s *Schema) (header []byte, attrs map[string]string, err error)
}

// Framing is an optional interface of a Writer whose format puts something round a set, such as JSON's array.
type Framing interface {
	// OmitFrame makes the Writer write one record by itself. It must be called before Write.
	OmitFrame()
}

// OmitFrame calls w's [Framing.OmitFrame], if it has one.
func OmitFrame(w any) {
	if f, ok := w.(Framing); ok {
		f.OmitFrame()
	}
}

// Reserve draws on the memory budget for as long as src is being read, if src offers a way to.
// A reader asks before it holds something as large as the content.
func Reserve(src Source, bytes int64) error {
	if budget, ok := src.(interface{ Reserve(bytes int64) error }); ok {
		return budget.Reserve(bytes)
	}
	return nil
}
