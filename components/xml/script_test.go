package xml

import (
	"testing"

	"millrace/proc/proctest"
)

func TestScripts(t *testing.T) { proctest.Run(t, "testdata/*/*.txtar") }
