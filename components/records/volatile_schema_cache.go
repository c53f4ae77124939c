package records

import (
	"crypto/sha256"
	"encoding/base64"

	"github.com/google/uuid"
	lru "github.com/hashicorp/golang-lru/v2"

	"millrace/proc"
	"millrace/record"
	"millrace/record/avroschema"
)

func init() {
	proc.RegisterService("org.apache.nifi.schema.inference.VolatileSchemaCache", volatileSchemaCache)
}

func volatileSchemaCache(s *proc.Spec) proc.Enable[record.Cache] {
	s.Doc("Keeps writers' schemas in memory, so that the next reader need not infer them. A reader infers one that is no longer there.").Stable().Pure()
	s.Tags("schema", "cache", "inference")
	size := s.Int("Maximum Cache Size").Was("max-cache-size").Default("100").Check(proc.AtLeast(1)).Env().
		Doc("The most schemas to keep. The one unused for longest goes first.")
	return func(*proc.Ctx) (record.Cache, error) {
		schemas, err := lru.New[string, *record.Schema](size.Get())
		return schemaCache{schemas}, err
	}
}

type schemaCache struct {
	schemas *lru.Cache[string, *record.Schema]
}

func (c schemaCache) CacheSchema(s *record.Schema) string {
	sum := sha256.Sum256([]byte(avroschema.Format(s)))
	key := base64.RawStdEncoding.EncodeToString(sum[:])
	if known, ok := c.schemas.Get(key); ok && !known.Equal(s) { // Avro's text does not tell every type apart
		key += "-" + uuid.NewString()
	}
	c.schemas.Add(key, s)
	return key
}

func (c schemaCache) CachedSchema(key string) (*record.Schema, bool) { return c.schemas.Get(key) }
