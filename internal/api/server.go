// Package api serves NiFi's REST API under /nifi-api, and Millrace's additions under /nifi-api/millrace.
// It holds handlers and their JSON types, and no rules of its own. Each file declares its routes in an init function.
package api

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"millrace/internal/engine"
	"millrace/internal/live"
)

// Prefix is the path below which the API is served.
const Prefix = "/nifi-api"

// Config is what a Server serves.
type Config struct {
	Flow   *live.Flow
	Engine *engine.Engine
	Log    *slog.Logger
	Now    func() time.Time
}

// A Server is the http.Handler of the paths below [Prefix].
type Server struct {
	Config
	requests requests
}

// New returns a Server, which must be closed before its flow and engine are.
func New(cfg Config) *Server {
	if cfg.Log == nil {
		cfg.Log = slog.New(slog.DiscardHandler)
	}
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	s := &Server{Config: cfg}
	s.requests.ctx, s.requests.cancel = context.WithCancel(context.Background())
	return s
}

// Close ends the asynchronous requests, and waits for them.
func (s *Server) Close() { s.requests.close() }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := &call{Server: s, w: w, r: r, user: userOf(r), base: baseOf(r), view: s.Flow.View(), query: r.URL.Query()}
	defer c.recoverPanic()
	path := strings.TrimPrefix(r.URL.EscapedPath(), Prefix)
	found, params := findRoute(r.Method, path)
	if found == nil {
		c.fail(c.noRoute(path))
		return
	}
	c.params = params
	if err := found.serve(c); err != nil {
		c.fail(err)
	}
}

func (c *call) noRoute(path string) error {
	if feature := unbuiltFeature(c.r.Method, path); feature != "" {
		return statusError{http.StatusNotImplemented, "Millrace does not have " + feature}
	}
	allowed := slices.DeleteFunc([]string{"GET", "POST", "PUT", "DELETE"}, func(method string) bool {
		return !router.Match(chi.NewRouteContext(), method, path)
	})
	if len(allowed) == 0 {
		return statusError{http.StatusNotFound, "The API has no such route. " + c.base + "/millrace/openapi.json lists those that it has"}
	}
	c.w.Header().Set("Allow", strings.Join(allowed, ", "))
	return statusError{http.StatusMethodNotAllowed, "This route takes " + strings.Join(allowed, ", ")}
}
