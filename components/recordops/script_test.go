package recordops

import (
	"testing"

	_ "millrace/components/lookups"
	_ "millrace/components/records"
	"millrace/proc/proctest"
)

func TestScripts(t *testing.T) { proctest.Run(t, "testdata/*/*.txtar") }
