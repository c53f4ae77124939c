package lookups

import (
	"errors"
	"time"

	"millrace/components/internal/resource"
	"millrace/proc"
	"millrace/record"
	"millrace/service/lookup"
)

const (
	maxFile = 256 << 20
	// maxVerified is the size up to which a file's content is checked with the flow. That happens at every edit.
	maxVerified = 1 << 20

	reloadDoc = "The file is held in memory. A change to it counts within two seconds. " +
		"While it is missing or cannot be understood, the service warns and answers from what it read last."
)

var oneKey = []string{"key"}

// A table is a lookup service over a map, which is read-only and so needs no lock.
type table func(c *proc.Ctx) map[string]string

func (table) RequiredKeys() []string { return oneKey }

func (t table) LookupString(c *proc.Ctx, at lookup.Keys) (value string, found bool, _ error) {
	if key, ok := at.Text(oneKey[0]); ok {
		value, found = t(c)[key]
	}
	return value, found, nil
}

func (t table) Lookup(c *proc.Ctx, at lookup.Keys) (record.Value, bool, error) {
	value, found, err := t.LookupString(c, at)
	return record.StringValue(value), found, err
}

// fileTable makes a service of what parse finds in a file.
func fileTable[T ~func(*proc.Ctx) map[string]V, V any](s *proc.Spec, path *proc.Prop[string], parse func(*proc.Ctx, []byte) (map[string]V, error)) proc.Enable[T] {
	load := func(c *proc.Ctx, limit int) (pairs map[string]V, err error) {
		data, err := resource.ReadFile(c, path.Get(), limit)
		if err == nil {
			pairs, err = parse(c, data)
		}
		return pairs, resource.About(path, err)
	}
	s.Verify(func(c *proc.Ctx) error {
		if _, err := load(c, maxVerified); !errors.Is(err, resource.ErrTooLarge) {
			return err
		}
		return nil
	})
	return func(c *proc.Ctx) (T, error) {
		watched, err := resource.Watch(c, path.Get(), time.Second, func(c *proc.Ctx) (map[string]V, error) {
			pairs, err := load(c, maxFile)
			if err == nil && len(pairs) == 0 {
				c.Warn(resource.About(path, errors.New("the file has no entries, so no lookup finds anything")))
			}
			return pairs, err
		})
		return watched.Get, err
	}
}
