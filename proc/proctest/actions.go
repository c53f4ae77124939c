package proctest

import (
	"io/fs"
	"strconv"
	"strings"
	"time"

	"millrace/vfs"
	"millrace/vfs/memfs"
)

// actions are the commands of a script that build the flow and run it.
var actions = map[string]command{
	"add":      {2, func(s *script, a []string) { s.flow.Add(a[0], a[1], s.pairs(a[2:])) }},
	"set":      {2, func(s *script, a []string) { s.flow.Set(a[0], s.pairs(a[1:])) }},
	"annotate": {2, func(s *script, a []string) { s.flow.Annotate(a[0], string(s.content(a[1]))) }},
	"connect":  {3, func(s *script, a []string) { s.flow.Connect(a[0], a[1], a[2]) }},
	"unset": {2, func(s *script, a []string) {
		for _, key := range a[1:] {
			s.flow.Unset(a[0], key)
		}
	}},
	"schedule": {2, func(s *script, a []string) {
		for _, word := range a[1:] {
			setting, value := s.pair(word)
			s.flow.Schedule(a[0], setting, value)
		}
	}},
	"put": {2, func(s *script, a []string) {
		attributes := s.pairs(a[2:])
		if _, named := attributes["filename"]; !named && s.text.Files[a[1]] != nil {
			attributes["filename"] = strings.TrimSuffix(a[1], ".base64")
		}
		s.flow.Put(a[0], FlowFile{attributes, s.content(a[1])})
	}},
	"write":  {2, func(s *script, a []string) { s.flow.WriteFile(a[0], s.content(a[1]), s.duration(append(a, "1h")[2])) }},
	"mkdir":  {1, func(s *script, a []string) { s.flow.check(vfs.MkdirAll(s.flow.FS, a[0], 0o755)) }},
	"remove": {1, func(s *script, a []string) { s.flow.check(s.flow.FS.Remove(a[0])) }},
	"chmod": {2, func(s *script, a []string) {
		mode, err := strconv.ParseUint(a[1], 8, 32)
		s.flow.check(err)
		s.flow.check(s.flow.FS.Chmod(a[0], fs.FileMode(mode)))
	}},

	"run":     {0, func(s *script, _ []string) { s.flow.Run() }},
	"start":   {0, func(s *script, a []string) { s.flow.Start(a...) }},
	"once":    {1, func(s *script, a []string) { s.flow.RunOnce(a[0]) }},
	"advance": {1, func(s *script, a []string) { s.flow.Advance(s.duration(a[0])) }},
	"stop":    {0, func(s *script, _ []string) { s.flow.Stop() }},
	"crash":   {0, func(s *script, _ []string) { s.flow.Crash(s.flow.Mem().PowerCut(memfs.Nothing)) }},
}

// Schedule changes how a processor is run. The settings are period, cron, tasks, penalty, yield,
// retry (which adds a relationship), retries and backoff, with values as a flow stores them.
func (f *Flow) Schedule(name, setting, value string) {
	f.t.Helper()
	p := f.processor(name)
	number := func() int {
		n, err := strconv.Atoi(value)
		f.check(err)
		return n
	}
	switch setting {
	case "period":
		p.Strategy, p.Period = "TIMER_DRIVEN", value
	case "cron":
		p.Strategy, p.Period = "CRON_DRIVEN", value
	case "tasks":
		p.Tasks = number()
	case "penalty":
		p.Penalty = value
	case "yield":
		p.Yield = value
	case "retry":
		p.Retried = append(p.Retried, value)
	case "retries":
		p.RetryCount = new(number())
	case "backoff":
		p.Backoff = value
	default:
		f.t.Fatalf("there is no setting %q", setting)
	}
}

func (s *script) content(word string) []byte {
	data, err := s.text.Content(word)
	s.flow.check(err)
	return data
}

func (s *script) pair(word string) (key, value string) {
	key, value, err := s.text.Pair(word)
	s.flow.check(err)
	return key, value
}

func (s *script) pairs(words []string) map[string]string {
	pairs := map[string]string{}
	for _, word := range words {
		key, value := s.pair(word)
		pairs[key] = value
	}
	return pairs
}

func (s *script) duration(word string) time.Duration {
	d, err := time.ParseDuration(word)
	s.flow.check(err)
	return d
}
