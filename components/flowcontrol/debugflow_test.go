package flowcontrol

import (
	"testing"

	"millrace/proc/proctest"
)

func TestDebugFlowWritesContentAndState(t *testing.T) {
	f := proctest.New(t)
	f.Add("in", "UpdateAttribute", nil)
	f.Add("debug", "DebugFlow", map[string]string{"Write Iterations": "2", "Content Size": "10 B"})
	f.Connect("in", "success", "debug")
	for _, entries := range []string{"5", "2"} {
		f.Set("debug", map[string]string{"Generate State Entries": entries})
		f.Put("in", proctest.FlowFile{})
		f.Run()
	}
	if out := f.Output("debug", "success"); len(out) != 2 || len(out[0].Content) != 10 {
		t.Errorf("got %v", out)
	}
	if state := f.State("debug"); len(state) != 2 || state["debug_state_key_00001"] == "" {
		t.Errorf("the state is %v", state)
	}
}
