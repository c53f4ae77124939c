package recordops

import (
	"testing"

	_ "millrace/components/lookups"
	"millrace/proc/proctest"
)

func TestScripts(t *testing.T) { proctest.Run(t, "testdata/*/*.txtar") }
