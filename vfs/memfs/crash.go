package memfs

import (
	"maps"
	"math/rand/v2"
	"slices"
)

// sectorSize is the unit in which unflushed bytes survive or not.
const sectorSize = 512

// A link gives a name in a folder to an inode, or takes it away.
type link struct {
	dir   *inode
	name  string
	inode *inode
}

// A nameChange is atomic: a rename's two links survive together or not at all.
type nameChange struct {
	when  uint64
	links []link
}

type binding struct {
	when  uint64
	inode *inode
}

func (m *FS) bind(links ...link) {
	m.clock++
	m.pending = append(m.pending, nameChange{m.clock, links})
	for _, l := range links {
		l.dir.modified = m.now()
		if delete(l.dir.entries, l.name); l.inode != nil {
			l.dir.entries[l.name] = l.inode
		}
	}
}

func (c nameChange) makeDurable() {
	for _, l := range c.links {
		if l.dir.durable[l.name].when <= c.when {
			l.dir.durable[l.name] = binding{c.when, l.inode}
		}
	}
}

// SyncDir implements vfs.FS.
func (m *FS) SyncDir(name string) error {
	return m.change(Op{SyncDir, name}, func() error {
		dir, err := m.find("flush", name)
		if err != nil {
			return err
		}
		m.pending = slices.DeleteFunc(m.pending, func(c nameChange) bool {
			here := slices.ContainsFunc(c.links, func(l link) bool { return l.dir == dir })
			if here {
				c.makeDurable()
			}
			return here
		})
		return nil
	})
}

// Kill returns a copy of the file system as the death of a process leaves it: everything written
// is there, what was not flushed still is not, and no lock is held. The copy has no hook.
func (m *FS) Kill() *FS {
	m.mu.Lock()
	defer m.mu.Unlock()
	copies := map[*inode]*inode{nil: nil}
	var clone func(*inode) *inode
	clone = func(n *inode) *inode {
		if c, ok := copies[n]; ok {
			return c
		}
		c := new(*n)
		copies[n] = c
		c.data, c.entries, c.durable = slices.Clone(n.data), maps.Clone(n.entries), maps.Clone(n.durable)
		for name, child := range c.entries {
			c.entries[name] = clone(child)
		}
		for name, b := range c.durable {
			c.durable[name] = binding{b.when, clone(b.inode)}
		}
		return c
	}
	after := &FS{root: clone(m.root), clock: m.clock, capacity: m.capacity, locks: map[*inode]bool{}, now: m.now}
	for _, c := range m.pending {
		links := slices.Clone(c.links)
		for i, l := range links {
			links[i] = link{clone(l.dir), l.name, clone(l.inode)}
		}
		after.pending = append(after.pending, nameChange{c.when, links})
	}
	return after
}

// A Survival decides, one by one, whether an unflushed change outlives a power cut.
// It is asked about names (a create, rename or remove), and about a file's size and each of its sectors.
type Survival func(isName bool) bool

// Nothing loses all that was not flushed.
func Nothing(bool) bool { return false }

// Names keeps every create, rename and remove, and loses all unflushed bytes.
func Names(isName bool) bool { return isName }

// Random keeps half of what was not flushed.
func Random(seed uint64) Survival {
	rng := rand.New(rand.NewPCG(seed, 0))
	return func(bool) bool { return rng.IntN(2) == 0 }
}

// PowerCut returns a copy of the file system as a power cut would leave it. The copy has no hook.
func (m *FS) PowerCut(survives Survival) *FS {
	after := m.Kill()
	for _, c := range after.pending {
		if survives(true) {
			c.makeDurable()
		}
	}
	after.pending = nil
	after.root.losePower(survives)
	return after
}

func (n *inode) losePower(survives Survival) {
	if !n.mode.IsDir() {
		n.flushed, n.forgotten = torn(n.flushed, n.writtenBack(), survives), nil
		n.data = slices.Clone(n.flushed)
		return
	}
	clear(n.entries)
	for _, name := range slices.Sorted(maps.Keys(n.durable)) {
		if child := n.durable[name].inode; child != nil {
			n.entries[name] = child
			child.losePower(survives)
		}
	}
}

func sector(data []byte, at int) []byte {
	return data[min(at, len(data)):min(at+sectorSize, len(data))]
}

func (n *inode) forget() {
	n.forgotten = nil
	for at := 0; at < len(n.data); at += sectorSize {
		if !slices.Equal(sector(n.data, at), sector(n.flushed, at)) {
			n.forgotten = append(n.forgotten, at)
		}
	}
}

// writtenBack returns what the disk holds once the system has written all that it means to.
func (n *inode) writtenBack() []byte {
	data := slices.Clone(n.data)
	for _, at := range n.forgotten {
		clear(sector(data, at))
		copy(sector(data, at), sector(n.flushed, at))
	}
	return data
}

func torn(flushed, written []byte, survives Survival) []byte {
	if slices.Equal(flushed, written) {
		return flushed
	}
	size := len(flushed)
	if survives(false) {
		size = len(written)
	}
	left := make([]byte, size)
	copy(left, flushed)
	for at := 0; at < min(size, len(written)); at += sectorSize {
		if survives(false) {
			copy(left[at:], written[at:min(at+sectorSize, len(written))])
		}
	}
	return left
}
