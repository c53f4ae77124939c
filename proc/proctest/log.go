package proctest

import (
	"context"
	"log/slog"
	"sync"

	"millrace/internal/engine"
)

// A logBook keeps what each component has logged.
type logBook struct {
	mu    sync.Mutex
	lines map[string][]string
}

func (b *logBook) of(component string) []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.lines[component]
}

type logHandler struct{ *logBook }

func (logHandler) Enabled(context.Context, slog.Level) bool { return true }
func (h logHandler) WithAttrs([]slog.Attr) slog.Handler     { return h }
func (h logHandler) WithGroup(string) slog.Handler          { return h }

func (h logHandler) Handle(_ context.Context, r slog.Record) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.lines == nil {
		h.lines = map[string][]string{}
	}
	component := engine.ComponentOf(r)
	h.lines[component] = append(h.lines[component], engine.LevelName(r.Level)+" "+r.Message)
	return nil
}
