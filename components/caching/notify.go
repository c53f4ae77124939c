package caching

import (
	"cmp"

	"millrace/lang/javaregex"
	"millrace/proc"
	"millrace/service/cache"
)

func init() { proc.Register("org.apache.nifi.processors.standard.Notify", notify) }

// A notifier holds Notify's settings.
type notifier struct {
	id, counter *proc.PerFile[string]
	delta       *proc.PerFile[int]
	service     *proc.Service[cache.Atomic]
	copied      *proc.Prop[*javaregex.Regexp]
}

func notify(s *proc.Spec) proc.Run {
	s.Doc("Counts a signal in a map cache, which lets the FlowFiles go that a Wait keeps for it.").Stable().Pure()
	s.Tags("signal", "release", "gate", "synchronize", "cache")
	var n notifier
	n.id = s.String("Release Signal Identifier").Was("release-signal-id").Doc("The signal's key in the cache.").PerFile()
	n.counter = s.String("Signal Counter Name").Was("signal-counter-name").Default(defaultCounter).
		Doc("Which of the signal's counters to add to, such as one for successes and one for failures.").PerFile()
	n.delta = s.Int("Signal Counter Delta").Was("signal-counter-delta").Default("1").Doc("How much to add. 0 sets the counter back to 0, which closes a gate.").PerFile()
	buffer := s.Int("Signal Buffer Count").Was("signal-buffer-count").Default("1").Check(proc.AtLeast(1)).
		Doc("How many FlowFiles one run takes. At 1, batching is automatic.")
	n.service = proc.Use[cache.Atomic](s, cacheProperty).Was("distributed-cache-service").Doc("The cache that Wait looks in.")
	n.copied = proc.Parsed(s, "Attribute Cache Regular Expression", javaregex.Compile).Was("attribute-cache-regex").Optional().
		Doc("The attributes whose whole names match go with the signal, and Wait copies them.")
	success := s.Rel("success", "The FlowFile, once its signal is counted.")
	s.Failure("failure", "A FlowFile that has no signal identifier, or whose delta is no number.")
	notified := s.Writes("notified", "Whether the signal was counted: true or false.")

	size := func() int {
		if buffer.Get() == 1 {
			return proc.Auto()
		}
		return buffer.Get()
	}
	return proc.Batch(size, func(c *proc.Ctx, files []*proc.File) error {
		for _, f := range files {
			switch err := n.signal(c, f); {
			case err == nil:
				f.To(success).Set(notified, "true")
			case proc.IsRetry(err) || c.Context().Err() != nil:
				return err
			default:
				f.Fail(err)
				f.Set(notified, "false")
			}
		}
		return nil
	})
}

func (n *notifier) signal(c *proc.Ctx, f *proc.File) error {
	id, err := keyFor(n.id, f)
	if err != nil {
		return err
	}
	counter, err := n.counter.For(f)
	if err != nil {
		return err
	}
	delta, err := n.delta.For(f)
	if err != nil {
		return err
	}
	counter = cmp.Or(counter, defaultCounter)
	return n.service.Get().Update(c, id, func(e cache.Entry) (cache.Entry, error) {
		sig, err := decodeSignal(id, e)
		if err != nil {
			return e, err
		}
		if sig == nil {
			sig = newSignal()
		}
		if sig.Counts[counter] += int64(delta); delta == 0 {
			sig.Counts[counter] = 0
		}
		if err := n.copyAttributes(f, sig); err != nil {
			return e, err
		}
		return sig.entry()
	})
}

func (n *notifier) copyAttributes(f *proc.File, sig *signal) error {
	if !n.copied.IsSet() {
		return nil
	}
	for _, name := range f.AttrNames() {
		if matches, err := n.copied.Get().Matches(name); err != nil {
			return err
		} else if matches && name != "uuid" {
			sig.Attributes[name] = f.Get(name)
		}
	}
	return nil
}
