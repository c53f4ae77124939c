package files

import (
	"time"

	"millrace/components/files/dirscan"
	"millrace/components/files/localfile"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.GetFile", getFile) }

func getFile(s *proc.Spec) proc.Run {
	s.Doc("Turns each file in a folder into a FlowFile, and deletes the file once the FlowFile is safe on disk.\n\n"+
		"A file that changed in the last 500 ms, or that changes while it is read, is left until it is complete. "+
		"Links are followed, and a link to a file is deleted in place of the file. "+
		"The folder may neither hold Millrace's own data or program, nor lie inside them.").
		Stable().Reads().Restricted(proc.ReadFiles, proc.WriteFiles)
	s.Tags("file", "read", "ingest", "folder", "directory", "local", "source")
	g := &getter{}
	filter := dirscan.Declare(s, dirscan.Use{Takes: true, Deletes: func() bool { return !g.keep.Get() }})
	g.limit = s.Int("Batch Size").Default("10").Check(proc.AtLeast(1)).Doc("The most files to take in one run.")
	g.keep = s.Bool("Keep Source File").Default("false").
		Doc("Leave each file where it is, and so take it again at every listing. A run until idle takes it once.")
	g.every = s.Duration("Polling Interval").Default("30 sec").
		Doc("The least time between two listings of the folder. A run until idle does not wait for it.")
	g.success = s.Rel("success", "A FlowFile for each file.")
	g.attributes = dirscan.DeclareAttributes(s, "/")
	g.remove = declareRemove(s)
	g.inbox = proc.Open(s, func(*proc.Ctx) (*inbox, error) { return &inbox{Scanner: filter.NewScanner()}, nil })
	return proc.Poll(g.poll)
}

func declareRemove(s *proc.Spec) *proc.Debt {
	return s.Debt("remove", func(c *proc.Ctx, owed []proc.Owed) error {
		localfile.Remove(c, owed)
		return nil
	})
}

type getter struct {
	limit      *proc.Prop[int]
	keep       *proc.Prop[bool]
	every      *proc.Prop[time.Duration]
	success    *proc.Rel
	attributes dirscan.Attributes
	remove     *proc.Debt
	inbox      *proc.Resource[*inbox]
}

// An inbox is a listing that is being worked through.
//
// Invariant: no element of the slices is ever overwritten, so a copy of the struct is a savepoint.
type inbox struct {
	*dirscan.Scanner
	listed  time.Time
	next    []dirscan.Entry
	growing []dirscan.Entry
	recheck time.Time // when the first of the growing files may be complete
}

func (in *inbox) postpone(e dirscan.Entry, until time.Time) {
	if len(in.growing) == 0 || until.Before(in.recheck) {
		in.recheck = until
	}
	in.growing = append(in.growing, e)
}

func (g *getter) poll(c *proc.Ctx, out *proc.Out) error {
	in := g.inbox.Get()
	saved := *in
	c.OnRollback(func() { *in = saved })
	taken, err := g.takeBatch(c, out, in)
	if err == nil && taken == 0 {
		if err = g.refill(c, in); err == nil {
			_, err = g.takeBatch(c, out, in)
		}
	}
	if len(in.growing) > 0 {
		c.WakeAt(in.recheck)
	}
	return err
}

// refill lists the folder if that is due. Between listings it looks again only at the files that were growing.
func (g *getter) refill(c *proc.Ctx, in *inbox) error {
	now := c.Now()
	switch {
	case c.Draining() || in.listed.IsZero() || now.Sub(in.listed) >= g.every.Get():
		listing, err := in.List(c, c.FS())
		if err != nil {
			return err
		}
		in.listed, in.next, in.growing = now, listing.Entries, nil
	case !now.Before(in.recheck):
		in.next, in.growing = in.growing, nil
	}
	return nil
}

func (g *getter) takeBatch(c *proc.Ctx, out *proc.Out, in *inbox) (taken int, err error) {
	for len(in.next) > 0 && taken < g.limit.Get() && c.Context().Err() == nil {
		e := in.next[0]
		in.next = in.next[1:]
		switch took, err := g.take(c, out, in, e); {
		case took:
			taken++
		case proc.IsRetry(err): // the store's trouble, and not the file's
			return taken, err
		case err != nil && !localfile.IsGone(err):
			in.Complain(c, e.Path(), err)
		}
	}
	return taken, nil
}

func (g *getter) take(c *proc.Ctx, out *proc.Out, in *inbox, e dirscan.Entry) (bool, error) {
	path := e.Path()
	// The debt is asked about first: if it is settled meanwhile, the file is gone by the time it is looked at.
	if c.Owes(g.remove, path) || in.TookAlready(c, path) {
		return false, nil
	}
	info, err := c.FS().Stat(path)
	if err != nil {
		return false, err
	}
	if ready, again := in.Ready(c.Now(), e, info); !ready {
		if !again.IsZero() {
			in.postpone(e, again)
		}
		return false, nil
	}
	stamp := localfile.StampOf(info)
	f := out.New()
	after, err := localfile.Read(c.FS(), path, stamp, f.WriteFrom)
	if err != nil || after != stamp {
		if f.Drop(); err == nil {
			in.postpone(e, c.Now().Add(dirscan.Rest))
		}
		return false, err
	}
	g.attributes.Set(f, e, info)
	g.attributes.SetDetails(f, info)
	f.Received(localfile.URI(path)).To(g.success)
	if g.keep.Get() {
		in.Took(c, path)
	} else {
		c.Owe(g.remove, path, stamp.String())
	}
	return true, nil
}
