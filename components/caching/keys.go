package caching

import (
	"fmt"
	"strings"

	"millrace/proc"
)

const cacheProperty = "Distributed Cache Service"

// keyFor evaluates a property that gives a FlowFile's key in a cache.
func keyFor(p *proc.PerFile[string], f *proc.File) (string, error) {
	key, err := p.For(f)
	if err == nil && strings.TrimSpace(key) == "" {
		err = fmt.Errorf("%q comes out empty. Check the attributes that it uses", p.Name())
	}
	return key, err
}
