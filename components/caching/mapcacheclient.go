package caching

import (
	"fmt"
	"net/netip"
	"strings"
	"time"

	"millrace/proc"
	"millrace/service/cache"
	"millrace/service/tlscontext"
)

func init() {
	const in = "org.apache.nifi.distributed.cache.client."
	proc.RegisterService(in+"MapCacheClientService", mapCacheClient, in+"DistributedMapCacheClientService")
}

func mapCacheClient(s *proc.Spec) proc.Enable[cache.Atomic] {
	s.Doc("A map cache that is embedded in Millrace. Clients with the same host and port share one.\n\n" +
		"A change to it commits together with the FlowFile that caused it, so a crash keeps both or neither. " +
		"It needs no MapCacheServer, but one with the same port sets its size. Without one it holds 1,000,000 entries, and evicts the least recently used.").
		Stable().Pure()
	s.Tags("cache", "distributed", "map", "key", "value")
	host := s.String("Server Hostname").
		Doc("Write localhost. No other machine is contacted: any other name stands for an embedded cache of its own, with a warning.")
	port := declarePort(s, "Server Port").Doc("Names the cache.")
	tls := tlscontext.Declare(s).Doc(unusedTLSDoc)
	timeout := s.Duration("Communications Timeout").Default("30 secs").
		Doc("How long a processor waits for its turn at the cache, before its FlowFile is left queued to be tried again.")
	name := func() string {
		if isLoopback(host.Get()) {
			return localCache(port.Get())
		}
		return localCache(port.Get()) + "@" + strings.ToLower(strings.TrimSpace(host.Get()))
	}
	s.Shares(cacheStateDoc, func() (string, any) { return name(), nil })
	return func(c *proc.Ctx) (cache.Atomic, error) {
		if noteUnusedTLS(c, tls); !isLoopback(host.Get()) {
			c.Warn(fmt.Errorf("%s is not contacted. The cache is embedded, and has only what this Millrace has put there", proc.Quote(host.Get())))
		}
		return &client{name: name(), server: localCache(port.Get()), patience: timeout.Get()}, nil
	}
}

func isLoopback(host string) bool {
	host = strings.Trim(host, " []")
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && (address.IsLoopback() || address.IsUnspecified())
}

// A client is a cache.Atomic on a shared table.
type client struct {
	name, server string
	patience     time.Duration
}

func (cl *client) open(c *proc.Ctx) (embedded, error) {
	table, err := c.Shared(cl.name, cl.patience)
	if err != nil {
		return embedded{}, fmt.Errorf("The map cache is not free: %w", err)
	}
	room, err := capacityOf(table.Settings(cl.server))
	if err != nil {
		return embedded{}, proc.Retry(err)
	}
	return openEmbedded(c, table, room), nil
}

func (cl *client) Update(c *proc.Ctx, key string, change func(cache.Entry) (cache.Entry, error)) error {
	e, err := cl.open(c)
	if err != nil {
		return err
	}
	old := e.get(key)
	switch next, err := change(old); {
	case err != nil || next == old:
		return err
	case next.Found:
		return e.put(key, next.Value)
	}
	e.remove(key)
	return nil
}

func (cl *client) Get(c *proc.Ctx, key string) (string, bool, error) {
	e, err := cl.open(c)
	if err != nil {
		return "", false, err
	}
	entry := e.get(key)
	return entry.Value, entry.Found, nil
}

func (cl *client) Put(c *proc.Ctx, key, value string) error {
	e, err := cl.open(c)
	if err != nil {
		return err
	}
	return e.put(key, value)
}

func (cl *client) PutIfAbsent(c *proc.Ctx, key, value string) (string, bool, error) {
	e, err := cl.open(c)
	if err != nil {
		return "", false, err
	}
	if old := e.get(key); old.Found {
		return old.Value, true, nil
	}
	return "", false, e.put(key, value)
}

func (cl *client) Remove(c *proc.Ctx, key string) error {
	e, err := cl.open(c)
	if err == nil {
		e.remove(key)
	}
	return err
}

func (cl *client) Watch(c *proc.Ctx) (uint64, error) {
	e, err := cl.open(c)
	if err != nil {
		return 0, err
	}
	return e.table.Watch(), nil
}
