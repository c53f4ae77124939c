package caching

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"millrace/lang/charset"
	"millrace/proc"
	"millrace/record"
	"millrace/service/cache"
	"millrace/service/lookup"
)

func init() {
	proc.RegisterService("org.apache.nifi.lookup.DistributedMapCacheLookupService", mapCacheLookup)
}

var lookupKeys = []string{"key"}

func mapCacheLookup(s *proc.Spec) proc.Enable[*cacheLookup] {
	s.Doc("Looks a key up in a map cache, such as one that PutDistributedMapCache fills. An empty value counts as none.").Stable().Pure()
	s.Tags("enrich", "MapCacheLookupService", "key", "value").LookupKeys(lookupKeys...)
	l := &cacheLookup{
		cache: proc.Use[cache.Map](s, cacheProperty).Was("distributed-map-cache-service").Doc("Holds the values."),
		charset: s.Enum("Character Encoding", "UTF-8", "US-ASCII", "ISO-8859-1", "UTF-16", "UTF-16LE", "UTF-16BE").Was("character-encoding").Default("UTF-8").
			Doc("How the cache's keys and values are encoded. A value that is not valid in it fails the lookup."),
	}
	return func(*proc.Ctx) (_ *cacheLookup, err error) {
		enabled := *l
		enabled.encoding, err = charset.Lookup(l.charset.Get())
		return &enabled, err
	}
}

type cacheLookup struct {
	cache    *proc.Service[cache.Map]
	charset  *proc.Prop[string]
	encoding encoding.Encoding
}

func (*cacheLookup) RequiredKeys() []string { return lookupKeys }

func (l *cacheLookup) LookupString(c *proc.Ctx, at lookup.Keys) (string, bool, error) {
	key, given := at.Text(lookupKeys[0])
	encoded, encodable := l.encode(key)
	if !given || !encodable {
		return "", false, nil
	}
	stored, _, err := l.cache.Get().Get(c, encoded)
	if stored == "" || err != nil {
		return "", false, l.cache.Blame(err)
	}
	value, err := l.encoding.NewDecoder().String(stored)
	if err == nil && strings.ContainsRune(value, utf8.RuneError) { // either in the data, or put for bytes that mean nothing
		if again, _ := l.encode(value); again != stored {
			err = charset.ErrUndecodable
		}
	}
	if err != nil {
		return "", false, fmt.Errorf("the cached value of %s is not valid %s. Check %q", proc.Quote(key), l.charset.Get(), l.charset.Name())
	}
	return value, true, nil
}

func (l *cacheLookup) encode(text string) (string, bool) {
	encoded, err := l.encoding.NewEncoder().String(text)
	return encoded, err == nil
}

func (l *cacheLookup) Lookup(c *proc.Ctx, at lookup.Keys) (record.Value, bool, error) {
	value, found, err := l.LookupString(c, at)
	return record.StringValue(value), found, err
}
