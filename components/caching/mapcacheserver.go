package caching

import (
	"fmt"
	"strconv"

	"millrace/proc"
	"millrace/service/tlscontext"
)

func init() {
	const in = "org.apache.nifi.distributed.cache.server.map."
	proc.RegisterService(in+"MapCacheServer", mapCacheServer, in+"DistributedMapCacheServer")
}

const leastFrequently, leastRecently, firstIn = "Least Frequently Used", "Least Recently Used", "First In, First Out"

// A server has nothing to do: its settings are all that there is of it.
type server struct{}

func mapCacheServer(s *proc.Spec) proc.Enable[server] {
	s.Doc("Sets the size of the embedded map cache that the MapCacheClientServices with its port use.\n\n" +
		"It opens no port, so only this Millrace reaches the cache. The entries are kept in the data folder, and last when it is disabled.").Stable().Pure()
	s.Tags("cache", "distributed", "map", "key", "value")
	port := declarePort(s, "Port").Doc("Names the cache.")
	entries := s.Int("Maximum Cache Entries").Default("10000").Check(proc.AtLeast(1)).
		Doc("With this many, each new entry evicts another. DetectDuplicate then forgets what it saw, and Wait a signal.")
	strategy := s.Enum("Eviction Strategy", leastFrequently, leastRecently, firstIn).Default(leastFrequently).
		Doc("Which entry is evicted. Uses are counted since Millrace started, and ties go to the one written first.")
	folder := s.String("Persistence Directory").Optional().Doc("Not needed, since the cache is always durable. What NiFi left in this folder is not read.")
	tls := tlscontext.Declare(s).Doc(unusedTLSDoc)
	size := s.Size("Maximum Read Size").Was("maximum-read-size").Default("1 MB").Optional().Doc("The largest key or value that can be put.")
	s.Shares(cacheStateDoc, func() (string, any) {
		return localCache(port.Get()), capacity{entries: entries.Get(), strategy: strategy.Get(), entrySize: size.Get()}
	})
	return func(c *proc.Ctx) (server, error) {
		if noteUnusedTLS(c, tls); folder.IsSet() {
			c.Log(proc.Info, fmt.Sprintf("The cache is kept in the data folder, and not in %s", proc.Quote(folder.Get())))
		}
		return server{}, nil
	}
}

const cacheStateDoc = "The cache's keys, each with the size that it takes up. Clearing the state empties the cache, for all who use it."

func localCache(port int) string { return "mapcache/" + strconv.Itoa(port) }

func declarePort(s *proc.Spec, name string) *proc.Prop[int] {
	return s.Int(name).Default("4557").Check(proc.AtLeast(0)).Check(proc.AtMost(65535))
}

const unusedTLSDoc = "Not needed, since nothing crosses a network."

func noteUnusedTLS(c *proc.Ctx, tls *proc.Service[tlscontext.Provider]) {
	if tls.IsSet() {
		c.Log(proc.Info, fmt.Sprintf("The cache is embedded, so there is no connection for %q to protect", tls.Name()))
	}
}
