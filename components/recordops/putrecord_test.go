package recordops

import (
	"errors"
	"fmt"
	"testing"

	"millrace/lang/el"
	"millrace/proc"
	"millrace/proc/proctest"
	"millrace/record"
)

// busySink takes nothing, and says what it was given.
type busySink struct{}

func (busySink) Send(_ *proc.Ctx, records record.Reader, _ el.Scope) (string, error) {
	var batch record.Batch
	err := records.Read(&batch)
	return "", proc.Retry(errors.Join(fmt.Errorf("too busy for %d", batch.Len()), err))
}

func init() {
	proc.RegisterService("com.example.BusySink", func(*proc.Spec) proc.Enable[busySink] {
		return func(*proc.Ctx) (busySink, error) { return busySink{}, nil }
	})
}

func TestPutRecordRetriesAndSkipsEmptySets(t *testing.T) {
	proctest.RunScript(t, "retry", `
add reader JsonTreeReader
add sink BusySink
add send PutRecord 'Record Reader=@reader' 'Record Destination Service=@sink'
put send '=[{"a":1},{"a":2}]'
put send =[]
run
want send retry - 'error.message~too busy for 2'
want send success =[]
set send 'Include Zero Record Results=true'
put send =[]
run
want send retry =[] 'error.message~too busy for 0'
`)
}
