package attributes

import (
	"testing"

	"millrace/lang/el"
	"millrace/proc"
	"millrace/proc/proctest"
)

// countAllocations stands in for UpdateAttribute, and reports what its plain path allocates.
func countAllocations(s *proc.Spec) proc.Run {
	u := &updater{success: s.Rel("success", "Every FlowFile.")}
	for name, text := range map[string]string{"fixed": "north", "copied": "${filename}"} {
		template, err := el.Compile(text, nil)
		if err != nil {
			panic(err)
		}
		u.basic.sets = append(u.basic.sets, assignment{name, template.Eval})
	}
	return proc.Each(func(c *proc.Ctx, f *proc.File) (err error) {
		var w update
		allocations := testing.AllocsPerRun(100, func() { err = u.run(c, &w, f.Stay()) })
		f.SetInt("allocations", int64(allocations))
		return err
	})
}

func init() { proc.Register("test.CountAllocations", countAllocations) }

func TestPlainUpdateAllocatesNothing(t *testing.T) {
	proctest.RunScript(t, t.Name(), `
		add update CountAllocations
		put update =x
		run
		want update success =x fixed=north copied=input allocations=0`)
}
