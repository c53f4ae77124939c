package http

import (
	"net/http"
	"sync"
	"time"

	"millrace/flowfile"
	"millrace/proc"
)

func init() {
	proc.NameAPI[contextMap]("org.apache.nifi.http.HttpContextMap")
	proc.RegisterService("org.apache.nifi.http.StandardHttpContextMap", standardContextMap)
}

// A contextMap holds the requests that wait for a response. It is private, since only these two processors can use one.
type contextMap interface {
	// register returns nil if there is no room.
	register(r *request) *exchange
	// claim makes a request the caller's alone, or returns nil if it is no longer there.
	claim(id string) *exchange
	expiration() time.Duration
}

// An exchange is a request that is still open. Its handler waits for answered if another has claimed it.
type exchange struct {
	*request
	id       string
	answered chan error // an error says that the response is cut short
}

func standardContextMap(s *proc.Spec) proc.Enable[*openRequests] {
	s.Doc("Keeps the requests that HandleHttpRequest has taken open, until HandleHttpResponse answers them.").Stable().Pure()
	s.Tags("rest", "server", "request", "response")
	most := s.Int("Maximum Outstanding Requests").Default("5000").Check(proc.AtLeast(1)).Doc("While so many wait, a new one gets 503.")
	lifetime := s.Duration("Request Expiration").Default("1 min").Check(proc.AtLeast(time.Millisecond)).Doc("A request with no response by then gets 503. Its FlowFile goes on.")
	return func(*proc.Ctx) (*openRequests, error) {
		return &openRequests{most: most.Get(), lifetime: lifetime.Get(), byID: map[string]*exchange{}}, nil
	}
}

type openRequests struct {
	most     int
	lifetime time.Duration
	mu       sync.Mutex
	byID     map[string]*exchange
}

func (m *openRequests) expiration() time.Duration { return m.lifetime }

func (m *openRequests) register(r *request) *exchange {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.byID) >= m.most {
		return nil
	}
	x := &exchange{r, flowfile.NewUUID().String(), make(chan error, 1)}
	m.byID[x.id] = x
	return x
}

func (m *openRequests) claim(id string) *exchange {
	m.mu.Lock()
	defer m.mu.Unlock()
	x := m.byID[id]
	delete(m.byID, id)
	return x
}

// giveUp returns reason if the request is still unanswered, and otherwise nil once its response is written.
func (x *exchange) giveUp(m contextMap, reason error) error {
	if m.claim(x.id) != nil {
		return reason
	}
	return finish(<-x.answered)
}

// finish breaks the connection after an error, so that the client cannot take a part for the whole.
func finish(err error) error {
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	return nil
}
