package auth

import (
	"fmt"
	"math"
	"net/netip"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"

	"millrace/lang/units"
)

// The limits on failed sign-ins: so many at once, and then one for each period.
const (
	ClientGuesses     = 10
	ClientGuessEvery  = 6 * time.Second
	OverallGuesses    = 100
	OverallGuessEvery = 500 * time.Millisecond

	// The overall limit admits far fewer clients than this in the time that one takes to be forgiven,
	// so none can have itself forgotten early.
	rememberedClients = 4096
)

// TooMany refuses a sign-in without looking at it.
type TooMany struct{ Seconds int }

func (t TooMany) Error() string {
	return fmt.Sprintf("Too many sign-ins have failed. Try again in %s", units.Plural(int64(t.Seconds), "second"))
}

// guesses counts failed sign-ins. A client that has signed in before is exempt from the overall limit,
// so a crowd of guessers cannot lock it out.
type guesses struct {
	mu      sync.Mutex
	overall *rate.Limiter
	failing *simplelru.LRU[netip.Prefix, *rate.Limiter]
	known   *simplelru.LRU[netip.Prefix, struct{}]
}

func newGuesses() *guesses {
	g := &guesses{overall: rate.NewLimiter(rate.Every(OverallGuessEvery), OverallGuesses)}
	g.failing, _ = simplelru.NewLRU[netip.Prefix, *rate.Limiter](rememberedClients, nil) // it refuses only a size of 0
	g.known, _ = simplelru.NewLRU[netip.Prefix, struct{}](rememberedClients, nil)
	return g
}

// clientAt takes an IPv6 network for one client, since a host may use any address in it.
func clientAt(from netip.Addr) netip.Prefix {
	from = from.Unmap()
	client, _ := from.Prefix(min(64, from.BitLen()))
	return client
}

func (g *guesses) allow(from netip.Addr, now time.Time) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	until := func(l *rate.Limiter) int { return int(math.Ceil((1 - l.TokensAt(now)) / float64(l.Limit()))) }
	client, seconds := clientAt(from), 0
	if own, ok := g.failing.Get(client); ok {
		seconds = until(own)
	}
	if !g.known.Contains(client) {
		seconds = max(seconds, until(g.overall))
	}
	if seconds > 0 {
		return TooMany{seconds}
	}
	return nil
}

func (g *guesses) failed(from netip.Addr, now time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	own, ok := g.failing.Get(clientAt(from))
	if !ok {
		own = rate.NewLimiter(rate.Every(ClientGuessEvery), ClientGuesses)
		g.failing.Add(clientAt(from), own)
	}
	own.AllowN(now, 1)
	g.overall.AllowN(now, 1)
}

func (g *guesses) succeeded(from netip.Addr) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.known.Add(clientAt(from), struct{}{})
}
