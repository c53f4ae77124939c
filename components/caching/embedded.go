package caching

import (
	"cmp"
	"container/heap"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"millrace/lang/units"
	"millrace/proc"
	"millrace/service/cache"
)

// A capacity is how much a cache holds, and what it evicts.
type capacity struct {
	entries   int
	entrySize int64
	strategy  string
	implied   bool // no server has set it
}

// cacheBytes bounds the keys and values of any one cache, since they are all in memory.
const cacheBytes = 256 << 20

func capacityOf(servers []any) (capacity, error) {
	if len(servers) == 0 {
		return capacity{entries: 1_000_000, entrySize: cacheBytes / 4, strategy: leastRecently, implied: true}, nil
	}
	for _, other := range servers[1:] {
		if other != servers[0] {
			return capacity{}, errors.New("Several MapCacheServers have the cache's port, and their settings differ. Disable all but one")
		}
	}
	room := servers[0].(capacity)
	room.entrySize = min(room.entrySize, cacheBytes/4)
	return room, nil
}

// embedded is one task's turn at a cache. The table holds each value after a number and a space,
// and the numbers rise in the order of writing.
type embedded struct {
	c     *proc.Ctx
	table proc.Shared
	room  capacity
	*index
}

func openEmbedded(c *proc.Ctx, table proc.Shared, room capacity) embedded {
	memo := table.Memo()
	ix, _ := (*memo).(*index)
	if ix == nil || ix.strategy != room.strategy {
		ix = &index{strategy: room.strategy, byKey: map[string]*slot{}, forget: func() { *memo = nil }}
		for key := range table.Keys() {
			stored, _ := table.Get(key)
			number, value, _ := strings.Cut(stored, " ")
			written, _ := strconv.ParseUint(number, 36, 64) // put wrote it
			ix.clock = max(ix.clock, written)
			ix.add(key, value, written)
		}
		*memo = ix
	}
	return embedded{c, table, room, ix}
}

func (e embedded) get(key string) cache.Entry {
	s := e.byKey[key]
	if s == nil {
		return cache.Entry{}
	}
	e.use(s)
	stored, _ := e.table.Get(key)
	_, value, _ := strings.Cut(stored, " ")
	return cache.Entry{Value: value, Found: true}
}

func (e embedded) put(key, value string) error {
	if size := int64(max(len(key), len(value))); size > e.room.entrySize {
		return fmt.Errorf(`The entry for %s takes %s, and the map cache takes at most %s. A MapCacheServer's "Maximum Read Size" sets that, up to %s`,
			proc.Quote(key), units.FormatSize(size), units.FormatSize(e.room.entrySize), units.FormatSize(cacheBytes/4))
	}
	e.c.OnRollback(e.forget)
	e.drop(key)
	// A cache that is over its limit, because that was lowered, shrinks a little at each put.
	const mostEvictions = 16
	for evicted := 0; len(e.slots) > 0; evicted++ {
		tooLarge := e.bytes+int64(len(key)+len(value)) > cacheBytes
		if !tooLarge && (len(e.slots) < e.room.entries || evicted == mostEvictions) {
			break
		}
		e.noteEviction(tooLarge)
		e.table.Delete(e.slots[0].key)
		e.drop(e.slots[0].key)
	}
	e.clock++
	key = strings.Clone(key) // it may be a small part of an attribute
	e.add(key, value, e.clock)
	e.table.Set(key, strconv.FormatUint(e.clock, 36)+" "+value)
	return nil
}

func (e embedded) noteEviction(tooLarge bool) {
	if e.evicts {
		return
	}
	level, limit := proc.Info, units.Plural(int64(e.room.entries), "key")
	if e.evicts = true; tooLarge {
		limit = units.FormatSize(cacheBytes)
	}
	if tooLarge || e.room.implied {
		level = proc.Warn // nobody chose this limit
	}
	e.c.Log(level, fmt.Sprintf("The map cache is at its limit of %s, so new entries evict others from now on", limit))
}

func (e embedded) remove(key string) {
	if e.byKey[key] != nil {
		e.c.OnRollback(e.forget)
		e.drop(key)
		e.table.Delete(key)
	}
}

// An index has a slot for each of a table's keys, in a heap with the next to be evicted on top.
type index struct {
	strategy string
	slots    []*slot
	byKey    map[string]*slot
	bytes    int64
	clock    uint64 // rises with each write and use
	evicts   bool
	forget   func() // has the next user build it anew
}

type slot struct {
	key           string
	size          int64
	rank, written uint64 // the lowest go first
	at            int
}

func (ix *index) add(key, value string, written uint64) {
	s := &slot{key: key, size: int64(len(key) + len(value)), written: written}
	if ix.strategy == leastRecently {
		s.rank = written
	}
	ix.byKey[key], ix.bytes = s, ix.bytes+s.size
	heap.Push(ix, s)
}

func (ix *index) use(s *slot) {
	switch ix.strategy {
	case leastFrequently:
		s.rank++
	case leastRecently:
		ix.clock++
		s.rank = ix.clock
	}
	heap.Fix(ix, s.at)
}

func (ix *index) drop(key string) {
	if s := ix.byKey[key]; s != nil {
		heap.Remove(ix, s.at)
		delete(ix.byKey, key)
		ix.bytes -= s.size
	}
}

func (ix *index) Len() int { return len(ix.slots) }

func (ix *index) Less(i, j int) bool {
	a, b := ix.slots[i], ix.slots[j]
	return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.written, b.written)) < 0
}

func (ix *index) Swap(i, j int) {
	ix.slots[i], ix.slots[j] = ix.slots[j], ix.slots[i]
	ix.slots[i].at, ix.slots[j].at = i, j
}

func (ix *index) Push(s any) {
	s.(*slot).at, ix.slots = len(ix.slots), append(ix.slots, s.(*slot))
}

func (ix *index) Pop() any {
	last := len(ix.slots) - 1
	s := ix.slots[last]
	ix.slots[last], ix.slots = nil, ix.slots[:last]
	return s
}
