package engine_test

import (
	"strconv"
	"sync/atomic"

	"millrace/proc"
)

type spec = func(*proc.Spec) proc.Run

// each sends a FlowFile to "ok" after step, or to "failure" if that fails.
func each(step func(c *proc.Ctx, f *proc.File) error) spec {
	return func(s *proc.Spec) proc.Run {
		ok := s.Pure().Rel("ok", "")
		s.Failure("failure", "")
		return proc.Each(func(c *proc.Ctx, f *proc.File) error {
			f.To(ok)
			return step(c, f)
		})
	}
}

// pass sends every FlowFile to "ok".
func pass(s *proc.Spec) proc.Run {
	ok := s.Pure().Rel("ok", "")
	return proc.Each(func(_ *proc.Ctx, f *proc.File) error { f.To(ok); return nil })
}

// endless makes a FlowFile of some size at each call, and numbers them from 0.
func endless(size int) spec {
	var made atomic.Int64
	return func(s *proc.Spec) proc.Run {
		ok := s.Pure().Rel("ok", "")
		return proc.Source(func(_ *proc.Ctx, out *proc.Out) error {
			return out.New().SetInt("filename", made.Add(1)-1).To(ok).WriteBytes(make([]byte, size))
		})
	}
}

// finite finds count FlowFiles, numbered from 0, and keeps its place in its state.
func finite(count int, label func(f *proc.File, i int)) spec {
	return func(s *proc.Spec) proc.Run {
		ok := s.Pure().State("The next number.").Rel("ok", "")
		return proc.Poll(func(c *proc.Ctx, out *proc.Out) error {
			text, _ := c.State().Get("next")
			if i, _ := strconv.Atoi(text); i < count {
				if f := out.New().Set("filename", strconv.Itoa(i)).To(ok); label != nil {
					label(f, i)
				}
				c.State().Set("next", strconv.Itoa(i+1))
			}
			return nil
		})
	}
}

// split makes count children, numbered from 0, for "ok", drops the parent, and returns what finish does.
func split(count int, finish func(c *proc.Ctx) error) spec {
	return func(s *proc.Spec) proc.Run {
		ok := s.Pure().Rel("ok", "")
		s.Failure("failure", "")
		return proc.Each(func(c *proc.Ctx, f *proc.File) error {
			for i := range count {
				f.Child(f.Content().Slice(0, 1)).Set("filename", strconv.Itoa(i)).To(ok)
			}
			f.SetOnChildren("of", strconv.Itoa(count))
			if f.Drop(); finish == nil {
				return nil
			}
			return finish(c)
		})
	}
}

// bin holds FlowFiles until it has size of them, or is flushed, and joins their filenames for "ok".
func bin(size int) spec {
	return func(s *proc.Spec) proc.Run {
		ok := s.Pure().Rel("ok", "")
		held := proc.Open(s, func(*proc.Ctx) (*[]*proc.Held, error) { return new([]*proc.Held), nil })
		return proc.Manual(func(_ *proc.Ctx, q *proc.Queue) error {
			waiting := held.Get()
			for _, f := range q.Take(100) {
				*waiting = append(*waiting, q.Hold(f))
			}
			for len(*waiting) >= size || q.Flushing() && len(*waiting) > 0 {
				var parents []*proc.File
				n, name := min(size, len(*waiting)), ""
				for _, h := range (*waiting)[:n] {
					f := q.Resume(h)
					parents, name = append(parents, f), name+f.Get("filename")
					f.Drop()
				}
				*waiting = (*waiting)[n:]
				q.Join(parents).Set("filename", name).To(ok)
			}
			return nil
		})
	}
}
