package flowcontrol

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.DistributeLoad", distributeLoad) }

const roundRobin, nextAvailable, overflow = "round robin", "next available", "overflow"

func distributeLoad(s *proc.Spec) proc.Run {
	s.Doc("Spreads FlowFiles over numbered relationships.").Stable().Pure().Serial()
	s.Tags("balance", "round robin", "weighted", "route", "overflow")
	count := s.Int("Number of Relationships").Default("1").Check(proc.AtLeast(1)).Check(proc.AtMost(1000)).Doc("How many there are, up to 1,000. They are named from 1.")
	strategy := s.Enum("Distribution Strategy", roundRobin, nextAvailable, overflow).Default(roundRobin).
		Doc("Round robin takes them in turn, and waits while any is full. Next available skips the full ones. Overflow takes the first that is not full.")
	s.AnyOutput(strategy.Is(nextAvailable, overflow))
	weights := proc.DynamicOf(s.Dynamic("A relationship's number, and how many FlowFiles it gets in its turn, if not 1."), parseWeight)
	rels := s.NumberedRels(count, `Its share of the FlowFiles. There are as many of these as "Number of Relationships" says.`)
	attribute := s.Writes("distribute.load.relationship", "The relationship taken.")
	d := &dealer{}
	s.Validate(func() error {
		d.shares = make([]share, count.Get())
		for name, weight := range weights.All() {
			n, err := strconv.Atoi(name)
			if err != nil || n < 1 || n > count.Get() {
				return fmt.Errorf("%q is not the number of a relationship, from 1 to %d", name, count.Get())
			}
			d.shares[n-1].extra = weight - 1
		}
		return nil
	})

	return proc.Custom(proc.InputRequired, func(c *proc.Ctx, session *proc.Session) error {
		for i := range d.shares {
			sh := &d.shares[i]
			if sh.files, sh.bytes = math.MaxInt64, math.MaxInt64; strategy.Get() != roundRobin {
				sh.files, sh.bytes = c.Room(rels.At(i))
			}
		}
		for n, f := range session.Get(proc.Auto()) {
			if strategy.Get() == overflow {
				d.turn, d.dealt = 0, 0
			}
			// The engine offers a FlowFile with no room anywhere only to keep a full cycle moving.
			if !d.skipFull() && n > 0 {
				f.Stay()
				continue
			}
			rel := rels.At(d.deal(f.Size()))
			f.To(rel).Set(attribute, rel.Name())
		}
		return nil
	})
}

func parseWeight(text string) (int, error) {
	if n, err := strconv.Atoi(text); err == nil && n > 0 {
		return n, nil
	}
	return 0, errors.New("which is not a whole number from 1 up")
}

// A dealer gives each relationship its turn.
type dealer struct {
	shares      []share
	turn, dealt int // whose turn it is, and how many it has had in it
}

type share struct {
	extra        int   // its weight, less 1
	files, bytes int64 // the room that it has left in this run
}

// skipFull passes the turn on to a relationship with room, and reports whether there is one.
func (d *dealer) skipFull() bool {
	for i := range d.shares {
		at := (d.turn + i) % len(d.shares)
		if sh := d.shares[at]; sh.files > 0 && sh.bytes > 0 {
			if i > 0 {
				d.turn, d.dealt = at, 0
			}
			return true
		}
	}
	return false
}

func (d *dealer) deal(size int64) (to int) {
	to = d.turn
	sh := &d.shares[to]
	sh.files, sh.bytes = sh.files-1, sh.bytes-size
	if d.dealt++; d.dealt > sh.extra {
		d.turn, d.dealt = (to+1)%len(d.shares), 0
	}
	return to
}
