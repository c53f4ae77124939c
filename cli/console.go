package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/term"

	"millrace/internal/engine"
)

// A console writes log lines to standard error, and on a terminal keeps a line of progress below them.
type console struct {
	level slog.Level

	mu       sync.Mutex
	progress string
}

func (c *console) Enabled(_ context.Context, level slog.Level) bool { return level >= c.level }
func (c *console) WithAttrs([]slog.Attr) slog.Handler               { return c }
func (c *console) WithGroup(string) slog.Handler                    { return c }

func (c *console) Handle(_ context.Context, r slog.Record) error {
	message := r.Message
	if component := engine.ComponentOf(r); component != "" {
		message = component + ": " + message
	}
	// Further lines are indented, so that no text from a FlowFile can pass for a line of the log.
	message = strings.ReplaceAll(printable(message), "\n", "\n    ")
	c.mu.Lock()
	defer c.mu.Unlock()
	_, err := fmt.Fprintf(os.Stderr, "%s%s %-5s %s\n%s", c.erase(), r.Time.Format(time.DateTime), engine.LevelName(r.Level), message, c.progress)
	return err
}

func (c *console) erase() string {
	if c.progress == "" {
		return ""
	}
	return "\r\x1b[K"
}

// follow shows line() on a terminal until the function that it returns is called.
func (c *console) follow(line func() string) (stop func()) {
	fd := int(os.Stderr.Fd())
	if !term.IsTerminal(fd) || os.Getenv("TERM") == "dumb" {
		return func() {}
	}
	show := func(text string) {
		if width, _, err := term.GetSize(fd); err == nil && width > 1 {
			text = fmt.Sprintf("%.*s", width-1, text)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		fmt.Fprint(os.Stderr, c.erase(), text)
		c.progress = text
	}
	ctx, cancel := context.WithCancel(context.Background())
	var shown sync.WaitGroup
	shown.Go(func() {
		defer show("")
		for tick := time.Tick(200 * time.Millisecond); ; {
			select {
			case <-tick:
				show(oneLine(line()))
			case <-ctx.Done():
				return
			}
		}
	})
	return func() { cancel(); shown.Wait() }
}

// printable keeps names and data from driving a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func oneLine(text string) string {
	return strings.NewReplacer("\n", " ", "\t", " ").Replace(printable(text))
}
