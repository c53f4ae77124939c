package http

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// A cache keeps the responses to GET. Its key covers all of a request's headers, so it need not follow Vary.
type cache struct {
	mu         sync.Mutex
	entries    *simplelru.LRU[cacheKey, *cached]
	size, room int64
}

type cacheKey [sha256.Size]byte

type cached struct {
	reply
	content    []byte
	freshUntil time.Time
}

func (e *cached) size() int64 {
	size := 512 + len(e.content)
	for _, a := range e.attributes {
		size += 2 * (len(a.name) + len(a.value))
	}
	return int64(size)
}

func (e *cached) open() *reply {
	r := e.reply
	r.body = io.NopCloser(bytes.NewReader(e.content))
	return &r
}

func newCache(room int64) *cache {
	c := &cache{room: room}
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ cacheKey, e *cached) { c.size -= e.size() }) // the count is positive
	return c
}

func (c *cache) get(key cacheKey) *cached {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, _ := c.entries.Get(key)
	return e
}

// put replaces an entry, or with nil, removes it.
func (c *cache) put(key cacheKey, e *cached) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries.Remove(key); e == nil {
		return
	}
	c.entries.Add(key, e)
	for c.size += e.size(); c.size > c.room; {
		c.entries.RemoveOldest()
	}
}

func keyOf(r *http.Request) cacheKey {
	var text bytes.Buffer
	fmt.Fprintln(&text, r.URL)
	_ = r.Header.WriteSubset(&text, map[string]bool{"Date": true}) // a buffer takes everything
	return sha256.Sum256(text.Bytes())
}

// freshness reads Cache-Control: for how long a response may be used without asking, and whether it may be kept at all.
func freshness(header http.Header) (lifetime time.Duration, keep bool) {
	control := strings.ToLower(strings.Join(header["Cache-Control"], ","))
	for directive := range strings.SplitSeq(control, ",") {
		if seconds, ok := strings.CutPrefix(strings.TrimSpace(directive), "max-age="); ok && !strings.Contains(control, "no-cache") {
			most, _ := strconv.ParseUint(seconds, 10, 31) // what is no number counts as 0
			age, _ := strconv.ParseUint(header.Get("Age"), 10, 31)
			lifetime = (time.Duration(most) - time.Duration(age)) * time.Second
		}
	}
	canAsk := header["Etag"] != nil || header["Last-Modified"] != nil
	return lifetime, (lifetime > 0 || canAsk) && !strings.Contains(control, "no-store") && header.Get("Vary") != "*"
}

// fetch is send through the cache, if there is one. A request with its own conditions goes past it.
func (k *call) fetch() (*reply, error) {
	store, header := k.client.Get().cache, k.request.Header
	if store == nil || k.request.Method != http.MethodGet || header["If-None-Match"] != nil || header["If-Modified-Since"] != nil || header["Cache-Control"] != nil {
		return k.send()
	}
	key, now := keyOf(k.request), k.c.Now()
	old := store.get(key)
	switch {
	case old == nil:
	case now.Before(old.freshUntil):
		return old.open(), nil
	case old.header["Etag"] != nil:
		header.Set("If-None-Match", old.header.Get("Etag"))
	case old.header["Last-Modified"] != nil:
		header.Set("If-Modified-Since", old.header.Get("Last-Modified"))
	}
	r, err := k.send()
	if err != nil {
		return nil, err
	}
	lifetime, keep := freshness(r.header)
	if r.code == http.StatusNotModified && old != nil {
		if r.body.Close(); r.header["Cache-Control"] == nil {
			lifetime, _ = freshness(old.header)
		}
		store.put(key, &cached{old.reply, old.content, now.Add(lifetime)})
		return old.open(), nil
	}
	if store.put(key, nil); r.code != http.StatusOK || !keep {
		return r, nil
	}
	start, err := io.ReadAll(io.LimitReader(r.body, store.room))
	if err != nil {
		r.body.Close()
		return nil, err
	}
	if int64(len(start)) < store.room {
		entry := &cached{*r, start, now.Add(lifetime)}
		entry.body = nil
		store.put(key, entry)
	}
	r.body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), r.body), r.body}
	return r, nil
}
