package caching

import (
	"testing"

	_ "millrace/components/attributes"
	"millrace/proc/proctest"
)

func TestScripts(t *testing.T) { proctest.Run(t, "testdata/*/*.txtar") }
