package tail

import (
	"strings"
	"testing"

	"millrace/proc"
	"millrace/proc/proctest"
)

func init() {
	proc.Register("test.SmallTail", func(s *proc.Spec) proc.Run {
		success := s.State("Marks.").Rel("success", "Lines.")
		tailer := proc.Open(s, func(*proc.Ctx) (*Tailer, error) {
			emit := func(f *proc.File, _, name string) { f.To(success).Set("filename", name) }
			return New(Options{Path: "/log", Lines: Lines{BufferSize: 4}, MaxSize: 6, Emit: emit}), nil
		})
		return proc.Poll(func(c *proc.Ctx, out *proc.Out) error { return tailer.Get().Look(c, out) })
	})
}

func TestABacklogComesInParts(t *testing.T) {
	proctest.RunScript(t, t.Name(), `
		write /log '=a\nb\nlong line\nrest'
		add tail SmallTail
		run
		want tail success '=a\nb\n' filename=log.0-4
		want tail success '=long l' filename=log.4-10
		want tail success '=ine\n' filename=log.10-14`)
}

func FuzzComplete(f *testing.F) {
	for _, text := range []string{"abc\r\nd", "abc\r", "abc\rd", "\r\r\r\r\r", "abcdefghi\nj", "a\n\r"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want := strings.LastIndexAny(strings.TrimSuffix(text, "\r"), "\r\n") + 1
		if got, err := (Lines{}).complete(strings.NewReader(text), make([]byte, 4), false); got != int64(want) || err != nil {
			t.Errorf("got %d, %v, want %d", got, err, want)
		}
	})
}

func FuzzGlob(f *testing.F) {
	f.Add(`${filename}.{a,b}[!0-9]\*?`, "a+(b")
	f.Fuzz(func(t *testing.T, pattern, stem string) {
		if g, err := ParseGlob(pattern); err == nil && len(stem) < 256 {
			if _, err := g.compile(stem); err != nil {
				t.Error(err)
			}
		}
	})
}

func TestGlob(t *testing.T) {
	g, err := ParseGlob(`${filename}.{log,t?t}.[!a-z]*`)
	if err != nil {
		t.Fatal(err)
	}
	tailer := New(Options{Rolling: g})
	for name, want := range map[string]bool{"a+b.log.1": true, "a+b.txt.2026-01": true, "aab.log.1": false, "a+b.log.x": false, "a+bxlog.1": false} {
		if tailer.matchesRolling("/logs/a+b.log", "/logs/"+name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}
