package caching

import (
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"

	"millrace/lang/javastring"
	"millrace/proc"
	"millrace/service/cache"
)

func init() {
	proc.Register("org.apache.nifi.processors.standard.FetchDistributedMapCache", fetchMapCache)
}

// longestAttribute is how long a fetched attribute may be unless a length is set.
const longestAttribute = 1 << 20

// A fetcher holds FetchDistributedMapCache's settings.
type fetcher struct {
	id, attribute *proc.PerFile[string]
	length        *proc.Prop[int]
	charset       *proc.Prop[encoding.Encoding]
}

func fetchMapCache(s *proc.Spec) proc.Run {
	s.Doc("Looks a key up in a map cache, and makes its value the FlowFile's content or an attribute.").Stable().Pure()
	s.Tags("cache", "get", "lookup", "enrich", "key", "value")
	var p fetcher
	p.id = s.String("Cache Entry Identifier").Default("${hash.value}").Doc("The key, or several with commas between them, which need an attribute to go to.").PerFile()
	service := proc.Use[cache.Map](s, cacheProperty).Doc("The cache.")
	p.attribute = s.String("Put Cache Value In Attribute").Optional().
		Doc("The attribute that gets the value, in place of the content. With several keys, each gets this name, a dot and the key.").PerFile()
	p.length = s.Int("Max Length To Put In Attribute").FaultyDefault("256").Check(proc.AtLeast(1)).
		Doc("Cut a value for an attribute to this many characters. Without it nothing is cut, and a value of more than 1 MB fails.")
	p.charset = s.Charset("Character Set").Default("UTF-8").Optional().Doc("The character set of a value that becomes an attribute.")
	success := s.Rel("success", "The FlowFile, with the value.")
	notFound := s.Rel("not-found", "The FlowFile, unchanged, if the cache lacks any of its keys.")
	s.Failure("failure", "A FlowFile that has no key, unchanged.").Penalizes()
	s.Validate(func() error {
		if list, constant := p.id.Constant(); constant && strings.Contains(list, ",") && !p.attribute.IsSet() {
			return p.errSeveral(list)
		}
		return nil
	})

	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		keys, err := p.keys(f)
		if err != nil {
			return err
		}
		values := make([]string, len(keys))
		for i, key := range keys {
			var found bool
			if values[i], found, err = service.Get().Get(c, key); err != nil {
				return err
			} else if !found {
				f.To(notFound)
				return nil
			}
		}
		if f.To(success); p.attribute.IsSet() {
			return p.setAttributes(f, keys, values)
		}
		return f.Write(func(w io.Writer) error { _, err := io.WriteString(w, values[0]); return err })
	})
}

func (p *fetcher) errSeveral(list string) error {
	return fmt.Errorf("%q is %s, which names several keys. Set %q", p.id.Name(), proc.Quote(list), p.attribute.Name())
}

func (p *fetcher) keys(f *proc.File) ([]string, error) {
	list, err := keyFor(p.id, f)
	if err != nil {
		return nil, err
	}
	keys := strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
	if len(keys) <= 1 {
		return []string{list}, nil // as it was put, with any spaces
	}
	for i := range keys {
		if keys[i] = javastring.Trim(keys[i]); keys[i] == "" {
			return nil, fmt.Errorf("%q is %s, in which key %d is empty", p.id.Name(), proc.Quote(list), i+1)
		}
	}
	if !p.attribute.IsSet() {
		return nil, p.errSeveral(list)
	}
	return keys, nil
}

func (p *fetcher) setAttributes(f *proc.File, keys, values []string) error {
	name, err := keyFor(p.attribute, f)
	if err != nil {
		return err
	}
	for i, key := range keys {
		text, err := p.charset.Get().NewDecoder().String(values[i])
		switch {
		case err != nil:
			return fmt.Errorf("The value of %s is not text in the %q: %w", proc.Quote(key), p.charset.Name(), err)
		case p.length.IsSet() && javastring.Length(text) > p.length.Get():
			text = strings.Clone(javastring.Slice(text, 0, p.length.Get()))
		case !p.length.IsSet() && len(text) > longestAttribute:
			return fmt.Errorf("The value of %s is over 1 MB, too long for an attribute. Fetch it as content, or set %q", proc.Quote(key), p.length.Name())
		}
		if len(keys) > 1 {
			f.Set(name+"."+key, text)
		} else {
			f.Set(name, text)
		}
	}
	return nil
}
