package flowcontrol

import (
	"fmt"
	"strconv"
	"strings"

	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.RetryFlowFile", retryFlowFile) }

// A retrier holds RetryFlowFile's settings.
type retrier struct {
	attribute, reuse *proc.Prop[string]
	strict           *proc.Prop[bool]
}

func retryFlowFile(s *proc.Spec) proc.Run {
	s.Doc("Counts how often a FlowFile has come round, and lets it try again only so many times. Connect a failure to it, and retry back to the step that failed.").
		Stable().Pure()
	s.Tags("loop", "attempt", "failure", "counter")
	var r retrier
	r.attribute = s.String("Retry Attribute").Was("retry-attribute").Default("flowfile.retries").Env().Doc("The attribute that holds the count.")
	most := s.Int("Maximum Retries").Was("maximum-retries").Default("3").Doc("How many retries a FlowFile gets.").PerFile()
	penalize := s.Bool("Penalize Retries").Was("penalize-retries").Default("true").Doc("Make each retry wait for the penalty duration.")
	r.strict = s.Bool("Fail on Nonnumerical Overwrite").Was("Fail on Non-numerical Overwrite").Default("false").
		Doc("Fail a FlowFile whose attribute holds something other than a number. Otherwise the count replaces it.")
	r.reuse = s.Enum("Reuse Mode", "fail", "warn", "reset").Was("reuse-mode").Default("fail").
		Doc("What to do if the count is another RetryFlowFile's: fail the FlowFile, or count from 1 again, with a warning or without.")
	labels := s.Dynamic("An attribute for the FlowFiles that go to retries_exceeded. One that comes out blank is not set.").Strings().PerFile()
	retry := s.Rel("retry", "A FlowFile that has a retry left.")
	exceeded := s.Rel("retries_exceeded", "A FlowFile that has none, without its count.")
	s.Failure("failure", "A FlowFile whose count or maximum cannot be used, unchanged.")
	s.Writes("flowfile.retries", `The number of this retry, under the name in "Retry Attribute".`)
	s.Writes("flowfile.retries.uuid", "The id of the processor that counted it.")
	leastConstant(s, most, 1)

	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		count, owner := r.attribute.Get(), r.attribute.Get()+".uuid"
		done, err := r.retriesSoFar(c, f, owner)
		if err != nil {
			return err
		}
		limit, err := most.For(f)
		if err != nil {
			return err
		}
		if done < int64(limit) {
			if f.SetInt(count, done+1).Set(owner, c.ID()).To(retry); penalize.Get() {
				f.Penalize()
			}
			return nil
		}
		for _, label := range labels.All() {
			if value, err := label.For(f); err != nil {
				return err
			} else if strings.TrimSpace(value) != "" {
				f.Set(label.Name(), value)
			}
		}
		f.Remove(count).Remove(owner).To(exceeded)
		return nil
	})
}

func (r *retrier) retriesSoFar(c *proc.Ctx, f *proc.File, owner string) (int64, error) {
	text, counted := f.Lookup(r.attribute.Get())
	done, err := strconv.ParseInt(strings.TrimSpace(text), 10, 32)
	if err != nil {
		if done = 0; counted && r.strict.Get() {
			return 0, fmt.Errorf("Its %s is %s, which is not a count", r.attribute.Get(), proc.Quote(text))
		}
	}
	if by := f.Get(owner); strings.TrimSpace(by) == "" || by == c.ID() {
		return done, nil
	}
	foreign := fmt.Errorf("Its %s was counted by another processor, %s. Give each its own %q", r.attribute.Get(), proc.Quote(f.Get(owner)), r.attribute.Name())
	switch r.reuse.Get() {
	case "fail":
		return 0, foreign
	case "warn":
		c.Warn(foreign)
	}
	return 0, nil
}
