package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"millrace/internal/engine"
	"millrace/proc"
)

func TestEveryErrorOfAFloodIsCounted(t *testing.T) {
	r := newRig(t)
	r.between(each(func(_ *proc.Ctx, f *proc.File) error {
		name := f.Get("filename")
		if name == "7" {
			return errBroken
		}
		return fmt.Errorf("/in/%s.csv line %s: %q is not an int", name, name, `a "b" `+strings.Repeat("x", len(name)))
	}), "ok", "failure")
	r.put("in", numbers(500)...)
	r.apply()
	all := r.e.TakeIncidents()
	slices.SortFunc(all, func(a, b engine.Incident) int { return int(a.Count - b.Count) })
	equal(t, "counts", []any{len(all), all[0].Count, all[1].Count}, "[2 1 499]")
	equal(t, "message", all[1].Message, `/in/499.csv line 499: "a \"b\" xxx" is not an int. Sent to failure unchanged`)
	equal(t, "links", len(all[1].FlowFiles), engine.LinksKept)
	equal(t, "latest", all[1].FlowFiles[engine.LinksKept-1], engine.Link{UUID: r.list("failure")[499].UUID, Filename: "499", Queue: "failure"})
	equal(t, "taken again", len(r.e.TakeIncidents()), 0)
}

func TestKindsOfIncidentAreBounded(t *testing.T) {
	r := newRig(t)
	r.between(each(func(c *proc.Ctx, f *proc.File) error {
		c.Log(proc.Info, "no incident")
		c.Log(proc.Warn, f.Get("filename")+" "+strings.Repeat("é", engine.MaxMessage))
		return nil
	}), "ok", "failure").BulletinLevel = "INFO"
	for i := range 100 {
		r.put("in", strings.Repeat("a", i+1))
	}
	r.apply()
	var total int64
	all := r.e.TakeIncidents()
	for _, incident := range all {
		if total += incident.Count; len(incident.Message) > engine.MaxMessage+len("…") {
			t.Errorf("a message has %d bytes", len(incident.Message))
		}
	}
	equal(t, "kinds and count", []any{len(all), total}, []any{engine.KindsKept + 1, 100})
}

func TestAQueueTellsItsTrafficAndItsLongestWait(t *testing.T) {
	for _, prioritizers := range [][]string{nil, {"org.apache.nifi.prioritizer.NewestFlowFileFirstPrioritizer"}} {
		r := newRig(t)
		r.between(each(func(_ *proc.Ctx, f *proc.File) error {
			if f.Sent("test:out"); f.Get("filename") == "first" {
				f.Fetched("test:in")
			}
			return nil
		}), "ok", "failure")
		r.connection("ok").Prioritizers = prioritizers
		r.put("in", "first")
		r.apply()
		r.advance(time.Minute)
		r.put("in", numbers(100)...)
		r.advance(0)
		all := engine.Amount{Count: 101, Bytes: 195}
		equal(t, "in", []any{r.queue("in").In, r.queue("in").Out, r.queue("in").WaitingSince.IsZero()}, []any{all, all, true})
		equal(t, "ok", []any{r.queue("ok").In, r.queue("ok").Out, r.queue("ok").WaitingSince.UTC()}, []any{all, engine.Amount{}, epoch})
		equal(t, "edge", []any{r.status("p").Received, r.status("p").Sent}, "[{1 5} {100 190}]")

		r.restart()
		r.apply()
		equal(t, "recovered", []any{r.queue("ok").In, r.queue("ok").WaitingSince.UTC()}, []any{engine.Amount{}, epoch})
	}
}
