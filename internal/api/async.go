package api

import (
	"context"
	"fmt"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"millrace/internal/refusal"
)

const (
	// MaxRequests is how many asynchronous requests are remembered. The oldest finished one makes room for a new one.
	MaxRequests = 200
	// RequestLife is how long a finished one is remembered that nobody deletes.
	RequestLife = 30 * time.Minute
	// maxAnswerBytes bounds the large answers that are remembered. Those that their users have yet to read get more room.
	maxAnswerBytes, maxUnreadBytes = 64 << 20, 192 << 20
	// quickRequest is how long the answer to a POST waits, so that most requests need no polling.
	quickRequest = 250 * time.Millisecond
)

// requests are NiFi's asynchronous requests: a POST makes one, and its user polls it and then deletes it.
type requests struct {
	ctx    context.Context
	cancel context.CancelFunc
	atWork sync.WaitGroup

	mu  sync.Mutex // also guards each request's answer
	all []*request // oldest first
}

type request struct {
	id, user string
	began    time.Time
	cancel   context.CancelFunc
	done     chan struct{}
	answer   any
	bytes    int64 // of a large answer
	read     bool  // whether its user has been given that
}

// A largeAnswer can take megabytes, and tells about how many bytes.
type largeAnswer interface{ bytes() int64 }

func (r *request) finished() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// A job is the handle of an asynchronous request whose answer is a T.
type job[T any] struct {
	ID, URI string
	c       *call
	r       *request
}

// newJob prepares a request that is found at an id below a path.
func newJob[T any](c *call, below ...string) *job[T] {
	id := uuid.NewString()
	r := &request{id: id, user: c.user, began: c.Now(), done: make(chan struct{})}
	return &job[T]{id, c.uri(append(below, id)...), c, r}
}

// set replaces the answer. What it is given must not change afterwards.
func (j *job[T]) set(answer T) {
	var bytes int64
	large, isLarge := any(answer).(largeAnswer)
	if isLarge {
		bytes = large.bytes() // before the lock, which every poll takes
	}
	rs := &j.c.requests
	rs.mu.Lock()
	defer rs.mu.Unlock()
	j.r.answer = answer
	if isLarge {
		j.r.bytes, j.r.read = bytes, false
		rs.makeRoom(maxAnswerBytes, func(r *request) bool { return r.read })
		rs.makeRoom(maxUnreadBytes, func(r *request) bool { return r != j.r })
	}
}

// makeRoom forgets the oldest large answers that may go, until all fit into so many bytes.
func (rs *requests) makeRoom(bytes int64, mayGo func(*request) bool) {
	over := -bytes
	for _, r := range rs.all {
		over += r.bytes
	}
	rs.all = slices.DeleteFunc(rs.all, func(r *request) bool {
		goes := over > 0 && r.bytes > 0 && mayGo(r)
		if goes {
			over -= r.bytes
		}
		return goes
	})
}

// start runs work, whose result is the last answer, and returns the answer so far. ctx ends when the request
// is deleted. work outlives the call, so it must not use the call's request or response.
func (j *job[T]) start(first T, work func(ctx context.Context) T) (T, error) {
	rs, r := &j.c.requests, j.r
	ctx, cancel := context.WithCancel(rs.ctx)
	r.answer, r.cancel = first, cancel
	if err := rs.admit(r); err != nil {
		cancel()
		return first, err
	}
	go func() {
		defer rs.atWork.Done()
		defer close(r.done)
		defer cancel()
		defer func() {
			if cause := recover(); cause != nil {
				j.c.Log.Error(fmt.Sprintf("%v\n%s", cause, debug.Stack()))
				rs.forget(r)
			}
		}()
		j.set(work(ctx))
	}()
	select {
	case <-r.done:
	case <-time.After(quickRequest):
	}
	rs.mu.Lock()
	defer rs.mu.Unlock()
	r.read = true
	return r.answer.(T), nil
}

func (rs *requests) admit(r *request) error {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	kept, over := rs.all[:0], len(rs.all)+1-MaxRequests
	for _, old := range rs.all {
		if old.finished() && (over > 0 || r.began.Sub(old.began) > RequestLife) {
			over--
		} else {
			kept = append(kept, old)
		}
	}
	clear(rs.all[len(kept):])
	if rs.all = kept; over > 0 {
		return statusError{http.StatusTooManyRequests, fmt.Sprintf("%d requests are at work already. Try again when some have finished", MaxRequests)}
	}
	if err := rs.ctx.Err(); err != nil {
		return err
	}
	rs.all = append(rs.all, r)
	rs.atWork.Add(1)
	return nil
}

// enter counts other work that a close must wait for, unless that has begun.
func (rs *requests) enter() bool {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.ctx.Err() == nil {
		rs.atWork.Add(1)
	}
	return rs.ctx.Err() == nil
}

func (rs *requests) forget(r *request) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.all = slices.DeleteFunc(rs.all, func(other *request) bool { return other == r })
}

func (rs *requests) close() {
	rs.mu.Lock()
	rs.cancel()
	rs.mu.Unlock()
	rs.atWork.Wait()
}

func findRequest[T any](c *call, id string) (*request, T, error) {
	c.requests.mu.Lock()
	defer c.requests.mu.Unlock()
	for _, r := range c.requests.all {
		if answer, ok := r.answer.(T); ok && r.id == id && r.user == c.user {
			r.read = true
			return r, answer, nil
		}
	}
	return nil, *new(T), refusal.Missing("There is no such request. It may have been deleted, have expired, or have made room for newer ones")
}

// handleJobs declares the GET and DELETE routes of a kind of request. The pattern ends with its id.
func handleJobs[T any](pattern, what string) {
	param := strings.TrimSuffix(pattern[strings.LastIndexByte(pattern, '{')+1:], "}")
	handle("GET "+pattern, "Reads "+what, func(c *call) (T, error) {
		_, answer, err := findRequest[T](c, c.path(param))
		return answer, err
	}).needs(signedIn).across(onRequestsNode(param))
	handle("DELETE "+pattern, "Cancels and forgets "+what, func(c *call) (T, error) {
		r, answer, err := findRequest[T](c, c.path(param))
		if err == nil {
			r.cancel()
			c.requests.forget(r)
		}
		return answer, err
	}).needs(signedIn).across(onRequestsNode(param))
}
