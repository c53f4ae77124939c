package proctest

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"millrace/internal/flow"
	"millrace/vfs"
)

// checks are the commands of a script that can fail it.
var checks = map[string]command{
	"want":  {3, (*script).want},
	"count": {3, (*script).count},
	"stays": {2, func(s *script, a []string) { s.claimAll(s.stayed, s.flow.Queued(s.flow.processor(a[0]).ID), a[1]) }},

	"invalid": {2, func(s *script, a []string) { s.anyHas("problem", s.flow.Problems(a[0]), a[1]) }},
	"logged":  {2, func(s *script, a []string) { s.anyHas("log line", s.flow.Logs(a[0]), a[1]) }},
	"note":    {2, func(s *script, a []string) { s.anyHas("note", []string{s.flow.Note(a[0])}, a[1]) }},
	"valid": {1, func(s *script, a []string) {
		if problems := s.flow.Problems(s.flow.configurable(a[0]).Name); problems != nil {
			s.Errorf("it is invalid: %q", problems)
		}
	}},
	"silent": {1, func(s *script, a []string) {
		for _, line := range s.flow.Logs(s.flow.configurable(a[0]).Name) {
			if strings.HasPrefix(line, "WARN") || strings.HasPrefix(line, "ERROR") {
				s.Errorf("it logged %s", line)
			}
		}
	}},
	"file": {2, func(s *script, a []string) {
		got, err := vfs.ReadFile(s.flow.FS, a[0])
		if s.flow.check(err); a[1] != "-" && !bytes.Equal(got, s.content(a[1])) {
			s.Errorf("it holds %q, want %q", got, s.content(a[1]))
		}
	}},
	"ls": {1, func(s *script, a []string) {
		entries, err := s.flow.FS.ReadDir(a[0])
		s.flow.check(err)
		var names []string
		for _, e := range entries {
			names = append(names, e.Name())
		}
		if !slices.Equal(names, slices.Sorted(slices.Values(a[1:]))) {
			s.Errorf("it holds %q", names)
		}
	}},
	"state": {1, func(s *script, a []string) {
		if got := s.flow.State(a[0]); !maps.Equal(got, s.pairs(a[1:])) {
			s.Errorf("its state is %q", got)
		}
	}},
}

// openEnded are the checks that take any number of further words. The others refuse one, which would check nothing.
var openEnded = map[string]bool{"want": true, "ls": true, "state": true}

func (s *script) count(a []string) {
	id, files := s.flow.processor(a[0]).ID, s.flow.Output(a[0], a[1])
	if len(files) == 0 && !slices.ContainsFunc(s.flow.compile().Links, func(l *flow.Link) bool { return l.ID == id+"/"+a[1]+"/" }) {
		s.Fatalf("%s has no relationship %q that leaves the flow", a[0], a[1])
	}
	s.claimAll(s.claimed, s.unclaimed(files), a[2])
}

func (s *script) want(a []string) {
	candidates := s.unclaimed(s.flow.Output(a[0], a[1]))
	for _, f := range candidates {
		if (a[2] == "-" || bytes.Equal(f.Content, s.content(a[2]))) && !slices.ContainsFunc(a[3:], func(c string) bool { return !s.passes(f, c) }) {
			s.claimed[f.Attributes["uuid"]] = true
			return
		}
	}
	s.Fatalf("no such FlowFile among %d%s\nlog: %q", len(candidates), shown(candidates), s.flow.Logs(a[0]))
}

func (s *script) passes(f FlowFile, check string) bool {
	i := strings.IndexAny(check, "=<~")
	if i < 0 {
		key, absent := strings.CutPrefix(check, "!")
		_, present := f.Attributes[key]
		return present != absent
	}
	got, present := f.Attributes[check[:i]]
	if check[i] == '~' {
		return present && strings.Contains(got, check[i+1:])
	}
	_, want := s.pair(check)
	return present && got == want
}

func (s *script) unclaimed(files []FlowFile) []FlowFile {
	return slices.DeleteFunc(files, func(f FlowFile) bool { return s.claimed[f.Attributes["uuid"]] })
}

func (s *script) claimAll(claims map[string]bool, files []FlowFile, count string) {
	if strconv.Itoa(len(files)) != count {
		s.Fatalf("there are %d FlowFiles%s", len(files), shown(files))
	}
	for _, f := range files {
		claims[f.Attributes["uuid"]] = true
	}
}

func (s *script) anyHas(what string, lines []string, part string) {
	if !slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, part) }) {
		s.Errorf("no %s has %q: %q", what, part, lines)
	}
}

func (s *script) checkClaimed() {
	if s.checks == 0 {
		s.Errorf("the script checks nothing")
	}
	for _, p := range s.flow.root.Processors {
		for relationship, files := range s.flow.Outputs(p.Name) {
			if files = s.unclaimed(files); len(files) > 0 {
				s.Errorf("nothing claims what left %s by %s%s", p.Name, relationship, shown(files))
			}
		}
		if files := slices.DeleteFunc(s.flow.Queued(p.Name), func(f FlowFile) bool { return s.stayed[f.Attributes["uuid"]] }); len(files) > 0 {
			s.Errorf("nothing claims what is queued for %s%s\nlog: %q", p.Name, shown(files), s.flow.Logs(p.Name))
		}
	}
}

func shown(files []FlowFile) string {
	var b strings.Builder
	for _, f := range files[:min(len(files), 5)] {
		fmt.Fprintf(&b, "\n%.600q %q", f.Content, f.Attributes)
	}
	return b.String()
}
