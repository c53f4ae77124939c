package proctest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"millrace/internal/testscript"
)

// Run runs each file that matches a pattern, such as "testdata/*/*.txtar", as a subtest. A file is a script
// and then the files that it names:
//
//	# A FlowFile that passes two rules leaves by both.
//	add route RouteOnAttribute 'large=${fileSize:gt(3)}' 'eu=${region:equals("eu")}'
//	put route order.txt region=eu
//	run
//	want route large order.txt RouteOnAttribute.Route=large
//	want route eu order.txt RouteOnAttribute.Route=eu
//	-- order.txt --
//	two pallets
//
// Output that no want claims fails the script, and so does a FlowFile left queued that no stays claims.
//
// Single quotes keep spaces in a word, and two stand for one. A FILE is one of the script's, decoded if its name
// ends in .base64; or =TEXT with Go's escapes; or - for none or any. A KEY=VALUE may also be KEY<FILE.
//
//	add NAME TYPE KEY=VALUE...       a processor or service; @NAME names a service
//	set NAME KEY=VALUE...            change properties
//	unset NAME KEY...
//	annotate NAME FILE               annotation data
//	schedule NAME SETTING=VALUE...   period, cron, tasks, penalty, yield, retry (a relationship), retries, backoff
//	connect NAME RELATIONSHIP NAME
//	put NAME FILE KEY=VALUE...       queue a FlowFile, named after the file
//	write PATH FILE [AGE]            make a file, last modified an hour ago unless AGE, such as 200ms, says otherwise
//	mkdir PATH; remove PATH; chmod PATH MODE
//
//	run                              start Millrace, run until idle, and stop it
//	start [NAME...]                  run these processors, or all, as a server does
//	once NAME                        run a processor once
//	advance DURATION                 let time pass
//	stop                             stop Millrace cleanly
//	crash                            cut the power
//
//	want NAME RELATIONSHIP FILE CHECK...   claim one FlowFile; a CHECK is KEY=VALUE, KEY~PART, KEY (present) or !KEY
//	count NAME RELATIONSHIP N              claim all the rest, which must be N
//	stays NAME N                           so many FlowFiles wait for the processor
//	invalid NAME PART; valid NAME          the component has a problem with this text in it, or has none
//	logged NAME PART; silent NAME          it has logged a line with this text, or nothing from WARN up
//	note NAME PART                         its card shows a note with this text
//	file PATH FILE; ls PATH NAME...        a file has this content; a folder has just these entries
//	state NAME KEY=VALUE...                the whole of its state
func Run(t *testing.T, pattern string) {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no script matches %s: %v", pattern, err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(strings.TrimPrefix(filepath.ToSlash(path), "testdata/"), ".txtar"), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			RunScript(t, path, string(text))
		})
	}
}

// RunScript runs one script in the format of [Run]. Failures are reported under name.
func RunScript(t testing.TB, name, text string) {
	t.Helper()
	parsed, err := testscript.Parse(text)
	s := &script{place: &place{TB: t, name: name}, text: parsed, claimed: map[string]bool{}, stayed: map[string]bool{}}
	s.flow = New(s.place)
	s.flow.check(err)
	for i, line := range parsed.Lines {
		s.line = i + 1
		words, err := testscript.Words(line)
		if s.flow.check(err); len(words) > 0 {
			s.do(words[0], words[1:])
		}
	}
	s.checkClaimed()
}

// A place puts the script's name and line before each failure.
type place struct {
	testing.TB
	name string
	line int
}

func (p *place) Errorf(format string, args ...any) {
	p.TB.Errorf("\n%s:%d: %s", p.name, p.line, fmt.Sprintf(format, args...))
}

func (p *place) Fatalf(format string, args ...any) { p.Errorf(format, args...); p.FailNow() }
func (p *place) Fatal(args ...any)                 { p.Fatalf("%s", fmt.Sprint(args...)) }

type script struct {
	*place
	flow    *Flow
	text    *testscript.Script
	claimed map[string]bool // outputs, by uuid
	stayed  map[string]bool // and those seen in a queue
	checks  int
}

func (s *script) do(name string, args []string) {
	c, ok := actions[name]
	if !ok {
		if c, ok = checks[name]; !ok {
			s.Fatalf("there is no command %q", name)
		}
		if s.checks++; len(args) > c.least && !openEnded[name] {
			s.Fatalf("%s takes at most %d arguments. Put text with spaces in single quotes", name, c.least)
		}
	}
	if len(args) < c.least {
		s.Fatalf("%s takes at least %d arguments", name, c.least)
	}
	c.run(s, args)
}

type command struct {
	least int
	run   func(s *script, args []string)
}
