package caching

import (
	"fmt"
	"strconv"
	"time"

	"millrace/proc"
	"millrace/service/cache"
)

func init() { proc.Register("org.apache.nifi.processors.standard.Wait", wait) }

const startAttribute, counterPrefix = "wait.start.timestamp", "wait.counter."

// waitSettings are Wait's properties and relationships.
type waitSettings struct {
	id, counter            *proc.PerFile[string]
	target, release        *proc.PerFile[int]
	buffer                 *proc.Prop[int]
	expiration, penalty    *proc.Prop[time.Duration]
	service                *proc.Service[cache.Atomic]
	copyMode, mode         *proc.Prop[string]
	success, wait, expired *proc.Rel
}

func wait(s *proc.Spec) proc.Run {
	s.Doc("Keeps FlowFiles back until Notify has signalled for them, or until they expire.\n\n" +
		"Connect wait back to this processor. A FlowFile takes that loop once, and then rests in it until its signal comes, so waiting adds nothing to the history. " +
		"If the loop passes other processors, it goes round once a second. Stop the processor to empty the loop.\n\n" +
		"A run until idle leaves those that still wait for the next run.").Stable().Pure()
	s.Tags("signal", "hold", "gate", "barrier", "synchronize", "cache")
	w := &waitSettings{}
	w.id = s.String("Release Signal Identifier").Was("release-signal-id").Doc("The signal's key in the cache.").PerFile()
	w.target = s.Int("Target Signal Count").Was("target-signal-count").Default("1").Check(proc.AtLeast(0)).Doc("The count that the signal must reach.").PerFile()
	w.counter = s.String("Signal Counter Name").Was("signal-counter-name").Optional().Doc("The counter that must reach it. Without one, the total of all does.").PerFile()
	w.buffer = s.Int("Wait Buffer Count").Was("wait-buffer-count").Default("1").Check(proc.AtLeast(1)).
		Doc("How many FlowFiles with one signal are decided on together, by the target of the first.")
	w.release = s.Int("Releasable FlowFile Count").Was("releasable-flowfile-count").Default("1").Check(proc.AtLeast(0)).
		Doc("How many FlowFiles go each time that the target is reached, which uses that count up. 0 lets all go for as long as it is reached.").PerFile()
	w.expiration = s.Duration("Expiration Duration").Was("expiration-duration").Default("10 min").Doc("How long a FlowFile waits at most.")
	w.service = proc.Use[cache.Atomic](s, cacheProperty).Was("distributed-cache-service").Doc("The cache that Notify writes to.")
	w.copyMode = s.Enum("Attribute Copy Mode", "replace", "keeporiginal").Was("attribute-copy-mode").Default("keeporiginal").
		Doc("Whether the signal's attributes replace those that the FlowFile has.")
	w.mode = s.Enum("Wait Mode", "wait", "keep").Was("wait-mode").Default("wait").
		Doc("Whether a FlowFile that must wait goes to wait, or is kept unchanged in its queue, where it pushes back. The time of a kept one counts afresh after a restart.")
	w.penalty = s.Duration("Wait Penalty Duration").Was("wait-penalty-duration").Optional().
		Doc("How long a signal is not looked at again after it has let no FlowFile go.")
	w.success = s.Rel("success", "A FlowFile whose signal has come.")
	w.wait = s.Rel("wait", "A FlowFile whose signal has not.")
	w.expired = s.Rel("expired", "A FlowFile that has waited too long.")
	s.Failure("failure", "A FlowFile that has no signal identifier, or whose counts are no numbers.").Penalizes()
	s.Writes(startAttribute, "When it first went to wait, in epoch milliseconds. It is removed when the waiting ends.")
	s.Writes(counterPrefix+"<name>", "Each of the signal's counters, before the FlowFile used any of it; and as "+counterPrefix+"total, their sum.")
	room := proc.Open(s, func(*proc.Ctx) (*waitingRoom, error) {
		return &waitingRoom{waitSettings: w, byID: map[string]*line{}}, nil
	})
	return proc.Manual(func(c *proc.Ctx, q *proc.Queue) error { return room.Get().run(c, q) })
}

// A waiter is a FlowFile in Wait's hands: one that this run has taken, or one that is held.
type waiter struct {
	file *proc.File
	held *proc.Held

	began    time.Time
	moveOn   time.Time // when it is to go to wait; zero if it rests here
	badStart error
	need     need
	badNeed  error // counts only once there is a signal, as in NiFi
}

// newWaiter reads what a FlowFile waits for.
func (w *waitSettings) newWaiter(c *proc.Ctx, f *proc.File, now time.Time) (id string, wt *waiter, err error) {
	if id, err = keyFor(w.id, f); err != nil {
		return "", nil, err
	}
	wt = &waiter{file: f, began: now}
	text, returning := f.Lookup(startAttribute)
	if returning {
		if millis, err := strconv.ParseInt(text, 10, 64); err == nil {
			wt.began = time.UnixMilli(millis)
		} else {
			wt.badStart = fmt.Errorf("Its %s is %s, which is not a time in milliseconds", startAttribute, proc.Quote(text))
		}
	}
	if w.mode.Get() == "wait" {
		wt.moveOn = c.Loop(w.wait).NextRound(now, returning)
	}
	wt.need, wt.badNeed = w.needOf(f)
	return id, wt, nil
}

func (w *waitSettings) needOf(f *proc.File) (need, error) {
	counter, err := w.counter.For(f)
	if err != nil {
		return need{}, err
	}
	target, err := w.target.For(f)
	if err != nil {
		return need{}, err
	}
	release, err := w.release.For(f)
	return need{counter, int64(target), int64(release)}, err
}

func (w *waitSettings) expiry(wt *waiter) time.Time {
	return wt.began.Add(w.expiration.Get()).Add(time.Millisecond)
}

// send routes a FlowFile with what its signal said, if it had one.
func (w *waitSettings) send(f *proc.File, v verdict, began time.Time) {
	if v.err != nil {
		f.Fail(v.err)
	} else {
		f.To(v.to)
	}
	if v.to == w.wait {
		f.SetInt(startAttribute, began.UnixMilli())
	} else {
		f.Remove(startAttribute)
	}
	if v.signal == nil {
		return
	}
	for name, value := range v.signal.Attributes {
		if _, has := f.Lookup(name); !has || w.copyMode.Get() == "replace" {
			f.Set(name, value)
		}
	}
	for name, count := range v.signal.Counts {
		f.SetInt(counterPrefix+name, count)
	}
	f.SetInt(counterPrefix+"total", v.signal.count(""))
}
