package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"millrace/internal/engine"
	"millrace/internal/store"
	"millrace/lang/units"
	"millrace/proc"
)

// A parsed is a flag that is read by a function.
type parsed[T any] struct {
	into       *T
	parse      func(string) (T, error)
	kind, text string
}

func (p *parsed[T]) Type() string   { return p.kind }
func (p *parsed[T]) String() string { return p.text }

func (p *parsed[T]) Set(text string) (err error) {
	if *p.into, err = p.parse(text); err != nil {
		return fmt.Errorf("%q, %w", text, err)
	}
	p.text = text
	return nil
}

func parsedFlag[T any](flags *pflag.FlagSet, into *T, parse func(string) (T, error), name, kind, otherwise, usage string) {
	flag := &parsed[T]{into: into, parse: parse, kind: kind}
	if err := flag.Set(otherwise); err != nil {
		panic(err)
	}
	flags.Var(flag, name, usage)
}

// positive keeps a limit of 0, which would mean the default further down, from being ignored.
func positive[T int64 | time.Duration](parse func(string) (T, error)) func(string) (T, error) {
	return func(text string) (T, error) {
		value, err := parse(text)
		return max(1, value), err
	}
}

func folderFlags(flags *pflag.FlagSet, o *store.Options) {
	flags.StringVar(&o.Dir, "data", "data", "the `folder` for queues, state and history")
	flags.StringVar(&o.ContentDir, "content", "", "a `folder` for content on a disk of its own; the data folder remembers it")
}

func engineFlags(flags *pflag.FlagSet, cfg *engine.Config, level *slog.Level) {
	folderFlags(flags, &cfg.Store)
	parsedFlag(flags, &cfg.Store.Retention.Age, positive(units.ParseDuration), "history-age", "period", "30 days", "how long history is kept")
	parsedFlag(flags, &cfg.Store.Retention.Bytes, positive(units.ParseSize), "history-size", "size", "10 GB", "how much history is kept")
	parsedFlag(flags, &cfg.Memory, positive(units.ParseSize), "memory", "size", "256 MB", "the budget for steps that need a whole document in memory")
	parsedFlag(flags, level, parseLevel, "log-level", "level", "info", "trace, debug, info, warn or error")
}

func parseLevel(text string) (slog.Level, error) {
	for _, level := range []proc.Level{proc.Trace, proc.Debug, proc.Info, proc.Warn, proc.Error} {
		if strings.EqualFold(text, engine.LevelName(level)) {
			return level, nil
		}
	}
	return 0, errors.New("which is not trace, debug, info, warn or error")
}
