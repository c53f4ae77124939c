// Package memory lets a parser or a transformation account for what it builds.
package memory

// A Budget counts the memory that the work on a document takes, and asks for it in ever larger steps.
// A nil Budget allows anything.
type Budget struct {
	// Reserve asks for so many more bytes. Its error ends the work.
	Reserve func(bytes int64) error

	used, reserved int64
}

// Work on a small document asks for nothing.
const freeBytes = 256 << 10

// Charge counts n more bytes.
func (b *Budget) Charge(n int) error {
	if b == nil {
		return nil
	}
	if b.used += int64(n); b.used <= b.reserved+freeBytes {
		return nil
	}
	return b.grow()
}

func (b *Budget) grow() error {
	more := b.used - b.reserved + b.used/8
	if err := b.Reserve(more); err != nil {
		return err
	}
	b.reserved += more
	return nil
}

// Forget says that all which was charged is garbage now. What is reserved serves the next document.
func (b *Budget) Forget() {
	if b != nil {
		b.used = 0
	}
}

// HasReserved reports whether the work has been large enough to ask for memory.
func (b *Budget) HasReserved() bool { return b.reserved > 0 }
