package engine_test

import (
	"testing"
	"time"

	"millrace/proc"
)

func TestBulletinsGoByTheLevelAndNameTheFlowFile(t *testing.T) {
	for level, want := range map[string]string{"": "warn", "INFO": "info warn", "NONE": ""} {
		r, got := newRig(t), &diary{}
		r.between(each(func(c *proc.Ctx, _ *proc.File) error {
			c.Log(proc.Debug, "debug")
			c.Log(proc.Info, "info")
			c.Log(proc.Warn, "warn")
			return nil
		}), "ok", "failure").BulletinLevel = level
		r.put("in", "a")
		r.apply()
		for _, b := range r.e.Bulletins() {
			got.note(b.Message)
			equal(t, "about", []any{b.ComponentID, b.Filename, b.FlowFile, b.Time}, []any{"p", "a", r.list("ok")[0].UUID, epoch})
		}
		equal(t, "bulletins at level "+level, got, want)
	}
}

func TestAFloodOfErrorsIsCutShortAndPushesOutNoOtherBulletin(t *testing.T) {
	r := newRig(t)
	r.add("quiet", looks(&diary{}, func(c *proc.Ctx) error { c.Log(proc.Warn, "rare"); return nil })).Period = "1 hour"
	r.between(each(func(*proc.Ctx, *proc.File) error { return errBroken }), "ok", "failure")
	r.apply()
	for range 5 {
		r.put("in", numbers(100)...)
		r.advance(time.Second)
	}
	r.wantCount("failure", 500)
	equal(t, "kept", len(r.bulletins("it is broken")), 20)
	r.wantBulletin("(90 errors before this one were not logged)")
	r.wantBulletin("rare")
}
