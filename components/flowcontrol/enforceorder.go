package flowcontrol

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.EnforceOrder", enforceOrder) }

const (
	startedAttribute  = "EnforceOrder.startedAt"
	expectedAttribute = "EnforceOrder.expectedOrder"
	resultAttribute   = "EnforceOrder.result"
	detailAttribute   = "EnforceOrder.detail"
)

// A group's keys in the state are its name and one of these, as in NiFi.
const targetSuffix, updatedSuffix, maxSuffix = ".target", ".updatedAt", ".max"

// orderSettings are EnforceOrder's properties and relationships.
type orderSettings struct {
	group                            *proc.PerFile[string]
	attribute                        *proc.Prop[string]
	initial, last                    *proc.PerFile[int]
	batch                            *proc.Prop[int]
	patience, inactivity             *proc.Prop[time.Duration]
	success, wait, overtook, skipped *proc.Rel
}

func enforceOrder(s *proc.Spec) proc.Run {
	s.Doc("Lets the FlowFiles of a group go in the order of a number that they carry.\n\n" +
		"Connect wait back to this processor. A FlowFile that is early takes that loop once, and then rests in it until its turn. " +
		"A run until idle leaves those that still wait for the next run.").Stable().Pure().
		State("For each group, the number that is next, the last that is allowed, and when it last moved on.")
	s.Tags("sort", "sequence", "resequence", "reorder")
	o := &orderSettings{}
	o.group = s.String("Group Identifier").Was("group-id").Default("${filename}").Doc("Which FlowFiles are numbered together.").PerFile()
	o.attribute = s.String("Order Attribute").Was("order-attribute").Doc("The attribute that holds the number.")
	o.initial = s.Int("Initial Order").Was("initial-order").Default("0").Doc("A group's first number, as worked out for the first of it to come.").PerFile()
	o.last = s.Int("Maximum Order").Was("maximum-order").Optional().
		Doc("Its last number, likewise. A higher one fails, and any number of FlowFiles may have this one.").PerFile()
	o.batch = s.Int("Batch Count").Was("batch-count").Default("1000").Check(proc.AtLeast(1)).Doc("How many FlowFiles one run takes and sorts.")
	o.patience = s.Duration("Wait Timeout").Was("wait-timeout").Default("10 min").Doc("How long a FlowFile waits for those before it.")
	o.inactivity = s.Duration("Inactive Timeout").Was("inactive-timeout").Default("30 min").
		Doc("A group that has not moved on for this long is forgotten, and starts again at its first number.")
	o.success = s.Rel("success", "A FlowFile whose turn it is.")
	o.wait = s.Rel("wait", "A FlowFile that is early.")
	o.overtook = s.Rel("overtook", "One that has waited in vain. The group goes on from it.")
	o.skipped = s.Rel("skipped", "One whose turn is over.")
	s.Failure("failure", "One that has no group, or no number that can be used.").AlsoWrites(detailAttribute)
	s.Writes(startedAttribute, "When it first came, in epoch milliseconds.")
	s.Writes(resultAttribute, "The relationship taken.")
	s.Writes(expectedAttribute, "The number whose turn it was, if that was not its own.")
	s.Writes(detailAttribute, "Why it failed or was skipped.")
	leastConstant(s, o.initial, 0)
	leastConstant(s, o.last, 1)
	s.Validate(o.validate)
	held := proc.Open(s, func(*proc.Ctx) (*sequencer, error) {
		return &sequencer{orderSettings: o, waiting: map[string]*sequence{}}, nil
	})
	return proc.Manual(func(c *proc.Ctx, q *proc.Queue) error { held.Get().run(c, q); return nil })
}

func (o *orderSettings) validate() error {
	if o.patience.Get() >= o.inactivity.Get() {
		return fmt.Errorf("%q must be longer than %q", o.inactivity.Name(), o.patience.Name())
	}
	return nil
}

// place reads a FlowFile's group and number, and starts the group if it is new.
func (o *orderSettings) place(c *proc.Ctx, f *proc.File, now time.Time) (group string, e entrant, err error) {
	if group, err = o.group.For(f); err != nil {
		return "", e, err
	} else if strings.TrimSpace(group) == "" {
		return "", e, fmt.Errorf("%q comes out empty. Check the attributes that it uses", o.group.Name())
	}
	if e.number, err = numberIn(f, o.attribute.Get()); err != nil {
		return "", e, err
	}
	returning := strings.TrimSpace(f.Get(startedAttribute)) != ""
	if e.began, e.moveOn = now, c.Loop(o.wait).NextRound(now, returning); returning {
		millis, err := numberIn(f, startedAttribute)
		if err != nil {
			return "", e, err
		}
		e.began = time.UnixMilli(millis)
	}
	state := c.State()
	if _, known := state.Get(group + targetSuffix); !known {
		first, err := o.initial.For(f)
		if err != nil {
			return "", e, err
		}
		setTarget(state, group, int64(first), now)
	}
	return group, e, o.checkLast(state, f, group, e.number)
}

func (o *orderSettings) checkLast(state proc.State, f *proc.File, group string, number int64) error {
	if !o.last.IsSet() {
		return nil
	}
	last, known := storedNumber(state, group+maxSuffix)
	if !known {
		n, err := o.last.For(f)
		if err != nil {
			return err
		}
		last = int64(n)
		state.Set(group+maxSuffix, strconv.Itoa(n))
	}
	if number > last {
		return fmt.Errorf("Its number is %d, and the %q of the group %s is %d", number, o.last.Name(), proc.Quote(group), last)
	}
	return nil
}

func numberIn(f *proc.File, attribute string) (int64, error) {
	n, err := strconv.ParseInt(f.Get(attribute), 10, 63)
	if err != nil {
		return 0, fmt.Errorf("Its attribute %s is %s, which is not a whole number", proc.Quote(attribute), proc.Quote(f.Get(attribute)))
	}
	return n, nil
}

func storedNumber(state proc.State, key string) (int64, bool) {
	text, _ := state.Get(key)
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil
}

func setTarget(state proc.State, group string, target int64, now time.Time) {
	state.Set(group+targetSuffix, strconv.FormatInt(target, 10))
	state.Set(group+updatedSuffix, strconv.FormatInt(now.UnixMilli(), 10))
}
