package content

import (
	"errors"
	"io/fs"

	"millrace/flowfile"
)

// Check returns ErrGone if any of a claim's bytes have been dropped. It reads none of them.
func (s *Store) Check(c flowfile.Claim) error {
	if c.Segment == 0 {
		return nil
	}
	f, err := s.use(c.Segment)
	if errors.Is(err, fs.ErrNotExist) {
		return ErrGone
	} else if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.letGo(f)
	if extent := ExtentOf(c); f.kept != nil {
		if _, ok := locate(f.kept, extent.From, extent.To-extent.From); !ok {
			return ErrGone
		}
	}
	return nil
}
