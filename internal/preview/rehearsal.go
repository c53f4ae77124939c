package preview

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"millrace/internal/engine"
	"millrace/internal/flow"
	"millrace/internal/refusal"
	"millrace/internal/store"
	"millrace/lang/units"
	"millrace/proc"
	"millrace/vfs/memfs"
)

// The limits of a preview or an evaluation.
const (
	MaxInput    = 32 << 20 // bytes of the sample's content that a preview takes
	MaxOutput   = 64 << 20 // bytes of content and attributes that it may write
	MaxMemory   = 128 << 20
	MaxTime     = 10 * time.Second
	MaxAtOnce   = 2
	MaxMessages = 200
	MaxText     = 16 << 10 // bytes that are shown of one content, value or message
)

// A Previewer previews beside one engine.
type Previewer struct {
	engine *engine.Engine
	slots  chan struct{}
	// Patience is how long one preview or evaluation may take.
	Patience time.Duration
}

// New returns a Previewer that takes samples and state from e, and changes nothing in it.
func New(e *engine.Engine) *Previewer {
	return &Previewer{engine: e, slots: make(chan struct{}, MaxAtOnce), Patience: MaxTime}
}

// limited runs work within the limits on time and concurrency. Work that ignores the end of its context is left
// behind, and keeps its slot for as long as it lasts.
func limited[T any](ctx context.Context, p *Previewer, work func(context.Context) (*T, error)) (*T, error) {
	waiting, stopWaiting := context.WithTimeout(ctx, p.Patience)
	defer stopWaiting()
	select {
	case p.slots <- struct{}{}:
	case <-waiting.Done():
		return nil, refusal.Conflict("%d other previews are at work. Try again when one has ended", MaxAtOnce)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, p.Patience,
		refusal.TooLarge("It was given up after %v, the limit for a preview. Try a smaller sample", p.Patience))
	defer cancel()
	var result *T
	done := make(chan error, 1)
	go func() {
		defer func() { <-p.slots }()
		done <- proc.Guard(func() (err error) { result, err = work(ctx); return err })
	}()
	select {
	case err := <-done:
		if ctx.Err() == nil {
			return result, err
		}
	case <-ctx.Done():
	}
	return nil, context.Cause(ctx)
}

// A rehearsal is an engine whose store is in memory.
type rehearsal struct {
	*engine.Engine
	disk *memfs.FS
	log  *transcript
}

func (p *Previewer) rehearse(level proc.Level) (*rehearsal, error) {
	cfg := p.engine.Rehearsal()
	r := &rehearsal{disk: memfs.New(cfg.Clock.Now), log: &transcript{level: min(level, proc.Info)}}
	cfg.Log, cfg.Memory = slog.New(r.log), MaxMemory
	cfg.Store = store.Options{FS: r.disk, Dir: "/millrace-preview", Manual: true, Sizes: store.Sizes{JournalSegment: 256 << 10}}
	var err error
	r.Engine, err = engine.Open(cfg)
	return r, err
}

// limitOutput returns a context that ends once more than MaxOutput bytes have been written from now on.
func (r *rehearsal) limitOutput(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	before, _ := r.disk.Space("/") // the root is always there
	r.disk.SetHook(func(op memfs.Op) error {
		if now, _ := r.disk.Space("/"); op.Kind != memfs.Write || before.Free-now.Free <= MaxOutput {
			return nil
		}
		cancel(refusal.TooLarge("It made more than %s, the limit for a preview. Try a smaller sample", units.FormatSize(MaxOutput)))
		return syscall.ENOSPC
	})
	return ctx, cancel
}

// close waits for as long as the processor takes to stop.
func (r *rehearsal) close() { _ = r.Close(context.Background()) } // nothing of it is kept

// problemsOf returns what is wrong with a component and with the services that it needs, which are the plan's.
func problemsOf(plan *flow.Plan, c *flow.Component) []error {
	problems := slices.Clone(c.Problems)
	for _, service := range plan.Services {
		for i := 0; service != c && i < len(service.Problems); i++ {
			problems = append(problems, fmt.Errorf("The controller service %q: %w", service.Name, service.Problems[i]))
		}
	}
	return problems
}

func checkServices(plan *flow.Plan) error {
	for _, service := range plan.Services {
		if service.Instance != nil && service.Instance.Describe().Effect == proc.Writes {
			return refusal.Conflict("The controller service %q may change things outside the flow, so nothing that uses it can be previewed", service.Name)
		}
	}
	return nil
}

// A Message is one that a component logged.
type Message struct {
	Level           proc.Level
	Component, Text string
}

// A transcript is the slog.Handler of a rehearsal.
type transcript struct {
	level    proc.Level
	mu       sync.Mutex
	messages []Message
}

func (t *transcript) Enabled(_ context.Context, level slog.Level) bool { return level >= t.level }
func (t *transcript) WithAttrs([]slog.Attr) slog.Handler               { return t }
func (t *transcript) WithGroup(string) slog.Handler                    { return t }

func (t *transcript) Handle(_ context.Context, r slog.Record) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.messages) < MaxMessages {
		text, _ := clip(r.Message)
		t.messages = append(t.messages, Message{r.Level, engine.ComponentOf(r), text})
	}
	return nil
}

func (t *transcript) all() []Message {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.messages[:len(t.messages):len(t.messages)]
}

func clip(text string) (clipped string, cut bool) {
	if len(text) <= MaxText {
		return text, false
	}
	return strings.ToValidUTF8(text[:MaxText], ""), true
}
