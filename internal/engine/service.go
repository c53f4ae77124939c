package engine

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"millrace/internal/flow"
	"millrace/proc"
)

// A service is a controller service. It opens when it is enabled, or when a user needs it first.
type service struct {
	plan *flow.Component

	// Guarded by Engine.mu.
	active         bool
	ctx            context.Context // ends when it is disabled; nil until it is enabled
	cancel         context.CancelFunc
	enabling       bool // an attempt is under way
	ready, closing bool
	host           *host  // once it is ready
	trouble        string // why the last attempt failed
	retry          alarm
	backoff        backoff

	openMu sync.Mutex // held while it opens or closes
	isOpen bool
}

// enable opens a service in the background, again and again until that works.
func (e *Engine) enable(s *service) {
	if !s.active || s.ctx != nil {
		return
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	ctx := s.ctx
	var try func()
	try = func() {
		if ctx.Err() != nil {
			return
		}
		var err error
		s.enabling = true
		e.spawn(func() { _, err = e.openService(s) }, func() {
			if s.enabling = false; err != nil && ctx.Err() == nil {
				s.trouble = err.Error()
				e.hostFor(ctx, s.plan).Log(proc.Error, nil, s.trouble)
				s.retry.set(e, e.cfg.Clock.Now().Add(s.backoff.next(retryFirst, retryLongest)), try)
			}
			e.changed.Broadcast()
		})
	}
	try()
}

// openService returns a service's value. The caller does not hold Engine.mu.
func (e *Engine) openService(s *service) (any, error) {
	s.openMu.Lock()
	defer s.openMu.Unlock()
	e.mu.Lock()
	ctx := s.ctx
	e.mu.Unlock()
	if ctx == nil || ctx.Err() != nil {
		return nil, fmt.Errorf("The controller service %q is disabled", s.plan.Name)
	}
	if !s.isOpen {
		h := e.hostFor(ctx, s.plan)
		if err := e.openInstance(h, s.plan); err != nil {
			return nil, fmt.Errorf("The controller service %q cannot be enabled: %w", s.plan.Name, err)
		}
		s.isOpen = true
		e.mu.Lock()
		s.ready, s.host = true, h
		e.mu.Unlock()
	}
	return s.plan.Instance.Value(), nil
}

// openInstance opens a component after the services that it uses. The caller does not hold Engine.mu.
func (e *Engine) openInstance(h *host, c *flow.Component) error {
	if problems := c.Instance.Verify(h); len(problems) > 0 {
		return problems[0]
	}
	values := map[string]any{}
	for i, id := range c.Instance.Services() {
		e.mu.Lock()
		s := e.services[c.Services[i].ID]
		e.mu.Unlock()
		if s == nil { // it has been deleted since a plan that is only being tried was made
			return fmt.Errorf("The controller service %q is disabled", c.Services[i].Name)
		}
		var err error
		if values[id], err = e.openService(s); err != nil {
			return err
		}
	}
	return c.Instance.Open(h, func(id string) any { return values[id] })
}

// closeServices closes and forgets the chosen services, whose users have stopped. The caller holds Engine.mu.
func (e *Engine) closeServices(ctx context.Context, chosen func(*service) bool) error {
	var closing []*service
	seen := map[*service]bool{nil: true}
	var visit func(*service)
	visit = func(s *service) {
		if !seen[s] {
			seen[s] = true
			for _, used := range s.plan.Services {
				visit(e.services[used.ID])
			}
			if chosen(s) {
				closing = append(closing, s)
			}
		}
	}
	for _, s := range e.services {
		visit(s)
	}
	for _, s := range closing {
		if s.retry.cancel(); s.cancel != nil {
			s.closing = true
			s.cancel()
		}
	}
	err := e.await(ctx, func() bool { return !slices.ContainsFunc(closing, func(s *service) bool { return s.enabling }) })
	for _, s := range slices.Backward(closing) { // users first
		if s.ctx = nil; err == nil {
			e.unlocked(func() { e.closeService(s) })
			delete(e.services, s.plan.ID)
		}
		s.closing = false
	}
	return err
}

func (e *Engine) closeService(s *service) {
	s.openMu.Lock()
	defer s.openMu.Unlock()
	if !s.isOpen {
		return
	}
	s.isOpen = false
	if err := s.plan.Instance.Close(); err != nil {
		e.hostFor(context.Background(), s.plan).Log(proc.Warn, nil, "It did not close cleanly: "+err.Error())
	}
}
