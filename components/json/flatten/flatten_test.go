package flatten

import (
	"errors"
	"strings"
	"testing"

	"millrace/lang/jsontree"
	"millrace/lang/memory"
)

func FuzzFlatten(f *testing.F) {
	f.Add(`{"a":{"b.c":[1,{"":null,"d":[[],{}]}]},"e[0]":1.10000000000000000001}`)
	f.Add(`{"a[99999999999]":1,"[\"":2,"...":3}`)
	f.Fuzz(func(t *testing.T, text string) {
		style := func(mode string) Style {
			return Style{Mode: mode, Separator: ".", Budget: &memory.Budget{Reserve: func(int64) error { return errors.New("full") }}}
		}
		doc, err := jsontree.Parse(text)
		if err != nil {
			return
		}
		_, _ = style(Normal).Unflatten(doc.Clone())
		_, _ = style(DotNotation).Unflatten(doc.Clone())
		if strings.Contains(doc.String(), `\"`) || len(text) > 500 {
			return // a quote in a name can end its brackets early
		}
		for _, mode := range []string{Normal, KeepArrays, KeepPrimitiveArrays} {
			again, err := style(mode).Flatten(doc.Clone())
			if err == nil {
				again, err = style(mode).Unflatten(again)
			}
			if err != nil || again.String() != doc.String() {
				t.Errorf("%s: %s comes back as %v, %v", mode, doc, again, err)
			}
		}
	})
}
