package proctest

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"millrace/proc"
)

// Echo fails a FlowFile named "bad", leaves one named "later", and passes the others on with an attribute.
func init() {
	proc.Register("test.Echo", func(s *proc.Spec) proc.Run {
		word, success := s.State("The last filename.").String("Word").Default("hi"), s.Rel("success", "")
		s.Failure("failure", "")
		return proc.Each(func(c *proc.Ctx, f *proc.File) error {
			c.State().Set("last", f.To(success).Set("word", word.Get()).Get("filename"))
			return map[string]error{"bad": errors.New("it is bad"), "later": proc.Retry(errors.New("not now"))}[f.Get("filename")]
		})
	})
}

// A verdict keeps the failures of a script to itself.
type verdict struct {
	testing.TB
	failures string
}

func (v *verdict) Errorf(format string, args ...any) { v.failures += fmt.Sprintf(format, args...) }
func (v *verdict) FailNow()                          { runtime.Goexit() }

func failuresOf(t *testing.T, script string) string {
	v, done := &verdict{TB: t}, make(chan bool)
	go func() {
		defer close(done)
		RunScript(v, "script", strings.ReplaceAll(script, "; ", "\n")+"\n-- a.txt --\ntext\n-- b.base64 --\nAP8=\n")
	}()
	<-done
	return v.failures
}

const echoed = "add e Echo; put e a.txt k=v; run; "

func TestScriptsThatPass(t *testing.T) {
	for _, script := range []string{
		echoed + "want e success a.txt k=v word~h filename !other; count e failure 0; silent e; valid e; state e last=a.txt",
		`add e Echo 'Word=it''s # two' # a comment; put e b.base64; run; want e success =\x00\xff filename=b 'word=it''s # two'`,
		"add e Echo Word<a.txt; add f Echo; connect e success f; put e - filename=bad; put e -; run; count e failure 1; want f success -; logged e 'it is bad'",
		"add e Echo Word=; invalid e 'is empty'; unset e Word; valid e",
		"add e Echo; put e - filename=later; run; stays e 1",
		"add e Echo; schedule e 'period=1 min'; put e -; put e -; start; count e success 1; advance 1m; count e success 1",
		"add e Echo; put e -; put e -; once e; count e success 1; stays e 1",
		"add e Echo; put e -; start; crash; stays e 1",
		"write /in/a a.txt; write /in/b =x; remove /in/b; mkdir /in/c; file /in/a a.txt; ls /in c a",
	} {
		if failures := failuresOf(t, script); failures != "" {
			t.Errorf("%s%s", script, failures)
		}
	}
}

func TestScriptsThatFail(t *testing.T) {
	const claimed = echoed + "want e success -; "
	for _, c := range [][2]string{
		{echoed + "want e success =other", "script:4: no such FlowFile among 1"},
		{echoed + "want e failure -", "no such FlowFile among 0"},
		{echoed + "want e success - k=w", "no such FlowFile"},
		{echoed + "want e success - k~w", "no such FlowFile"},
		{echoed + "want e success - other", "no such FlowFile"},
		{echoed + "want e success - other=", "no such FlowFile"},
		{echoed + "want e success - !k", "no such FlowFile"},
		{claimed + "want e success -", "no such FlowFile among 0"},
		{echoed + "count e success 2", "there are 1 FlowFiles"},
		{echoed + "silent e", "nothing claims what left e by success"},
		{"add e Echo; put e - filename=later; run; valid e", "nothing claims what is queued for e"},
		{"add e Echo; run", "the script checks nothing"},
		{claimed + "stays e 1", "there are 0 FlowFiles"},
		{claimed + "state e", "its state is"},
		{claimed + "logged e anything", "no log line has"},
		{claimed + "invalid e anything", "no problem has"},
		{"add e Echo; put e - filename=bad; run; count e failure 1; silent e", "it logged ERROR"},
		{"add e Echo Word=; valid e", "it is invalid"},
		{"add e Echo Word=; run", `"Word" is empty`},
		{"write /a =x; file /a =y", `it holds "x"`},
		{"write /in/a =x; ls /in", `it holds ["a"]`},

		// A slip of the pen must not make a check that cannot fail.
		{claimed + "count e nowhere 0", `e has no relationship "nowhere"`},
		{claimed + "count f success 0", `no processor "f"`},
		{claimed + "stays f 0", `no processor "f"`},
		{claimed + "state f", `no processor "f"`},
		{claimed + "valid e f", "valid takes at most 1"},
		{claimed + "count e failure 0 k=v", "count takes at most 3"},
		{"add e Echo; put e missing.txt", `no file "missing.txt"`},
		{"add e Nothing", "no type Nothing"},
		{"add e 'Echo", "a quote is not closed"},
		{"wont e", `no command "wont"`},
		{"want e", "want takes at least 3"},
	} {
		if failures := failuresOf(t, c[0]); !strings.Contains(failures, c[1]) {
			t.Errorf("%s\nfails with %q, want %q", c[0], failures, c[1])
		}
	}
}
