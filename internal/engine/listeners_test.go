package engine_test

import (
	"strings"
	"testing"
	"time"

	"millrace/proc"
)

// An ear is a listener to which the test pushes.
type ear struct {
	c     *proc.Ctx
	inbox chan proc.Staged
}

func newEar(r *rig) *ear {
	e := &ear{inbox: make(chan proc.Staged, 10)}
	r.add("p", func(s *proc.Spec) proc.Run {
		ok := s.Rel("ok", "")
		proc.Open(s, func(c *proc.Ctx) (any, error) {
			e.c = c
			c.Note("Listening on " + c.ListenHost())
			return nil, nil
		})
		return proc.Listen(func(c *proc.Ctx, out *proc.Out) error {
			select {
			case body := <-e.inbox:
				c.AfterCommit(body.Release)
				return out.New().To(ok).SetStaged(body)
			default:
				return nil
			}
		})
	})
	return e
}

func (e *ear) push(r *rig, text string) {
	body, err := e.c.Stage(strings.NewReader(text), 4)
	r.check(err)
	e.inbox <- body
	e.c.Wake()
	r.advance(0)
}

func TestAListenerRunsOnlyWhenWoken(t *testing.T) {
	r := newRig(t)
	e := newEar(r)
	r.connect("out", "p", "ok", "end")
	r.apply()
	r.advance(time.Minute)
	equal(t, "runs", r.status("p").Runs, int64(0))
	equal(t, "note", r.e.Activity("p").Note, "Listening on 127.0.0.1")

	bodies := []string{"tiny", "small", strings.Repeat("large", 50_000)}
	for _, body := range bodies {
		e.push(r, body)
	}
	r.restart()
	r.wantCount("out", len(bodies))
	for i, record := range r.list("out") {
		equal(t, "content", r.content(record), bodies[i])
	}
}

func TestAListenerIsHeldBackUntilItStops(t *testing.T) {
	r := newRig(t)
	e := newEar(r)
	r.connect("out", "p", "ok", "end").MaxCount = new(int64(1))
	r.apply()
	equal(t, "held back", e.c.HeldBack(), false)
	for range 3 {
		e.push(r, "a")
	}
	equal(t, "held back", e.c.HeldBack(), true)
	r.wantCount("out", 1)
	r.restart()
	r.wantCount("out", 3)
	equal(t, "note", r.e.Activity("p").Note, "")
}
