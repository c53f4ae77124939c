package caching

import (
	"errors"
	"fmt"

	"millrace/lang/units"
	"millrace/proc"
	"millrace/service/cache"
)

func init() { proc.Register("org.apache.nifi.processors.standard.PutDistributedMapCache", putMapCache) }

func putMapCache(s *proc.Spec) proc.Run {
	const replace, keepOriginal = "replace", "keeporiginal"
	s.Doc("Puts a FlowFile's content into a map cache, for FetchDistributedMapCache or a lookup to read.").Stable().Pure()
	s.Tags("cache", "store", "remember", "key", "value")
	id := s.String("Cache Entry Identifier").Doc("The key.").PerFile()
	service := proc.Use[cache.Map](s, cacheProperty).Doc("The cache.")
	strategy := s.Enum("Cache Update Strategy", replace, keepOriginal).Was("Cache update strategy").Default(replace).
		Doc("Whether a value that the key has already is replaced, or kept so that the FlowFile goes to failure.")
	limit := s.Size("Max Cache Size").Was("Max cache entry size").Default("1 MB").Optional().Doc("A larger FlowFile goes to failure.")
	success := s.Rel("success", "The FlowFile, once its content is in the cache.")
	failure := s.Failure("failure", "A FlowFile that has no key, is empty or too large, or whose key is taken and kept.")
	cached := s.Writes("cached", "true, or false if the key was taken and kept.")

	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		key, err := keyFor(id, f)
		switch {
		case err != nil:
			f.Fail(err)
			f.Penalize()
			return nil
		case f.Size() == 0:
			return errors.New("It is empty, so there is nothing to cache")
		case f.Size() > limit.Get():
			return fmt.Errorf("It has %s, which is more than the %q of %s", units.FormatSize(f.Size()), limit.Name(), units.FormatSize(limit.Get()))
		}
		value, err := f.Bytes()
		taken := false
		if err == nil && strategy.Get() == replace {
			err = service.Get().Put(c, key, string(value))
		} else if err == nil {
			_, taken, err = service.Get().PutIfAbsent(c, key, string(value))
		}
		switch {
		case err != nil:
			return err
		case taken:
			f.FailTo(failure, fmt.Errorf("The cache has a value for %s already, and keeps it", proc.Quote(key)))
			f.Set(cached, "false")
		default:
			f.To(success).Set(cached, "true")
		}
		return nil
	})
}
