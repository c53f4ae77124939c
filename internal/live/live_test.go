package live

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	_ "millrace/components/all"
	"millrace/internal/engine"
	"millrace/internal/flow"
	"millrace/internal/store"
	"millrace/proc"
	"millrace/vfs"
	"millrace/vfs/memfs"
)

type tb interface {
	Helper()
	Fatal(...any)
	Fatalf(string, ...any)
}

func must(t tb, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A server is a flow and its engine on a file system in memory.
type server struct {
	*Flow
	t      tb
	fs     *memfs.FS
	engine *engine.Engine
}

func open(t tb, fsys *memfs.FS) (*server, error) {
	e, err := engine.Open(engine.Config{Store: store.Options{FS: fsys, Dir: "/data", Manual: true}, SwapAt: 20})
	if err != nil {
		return nil, err
	}
	f, err := Open(context.Background(), Config{Engine: e, Dir: "/data", FS: fsys})
	if err != nil {
		return nil, errors.Join(err, e.Close(context.Background()))
	}
	return &server{f, t, fsys, e}, nil
}

func start(t tb, fsys *memfs.FS) *server {
	t.Helper()
	s, err := open(t, fsys)
	must(t, err)
	return s
}

func (s *server) stop() error { return errors.Join(s.Close(), s.engine.Close(context.Background())) }

func (s *server) restart() {
	must(s.t, s.stop())
	*s = *start(s.t, s.fs)
}

func (s *server) try(user string, change func(*Editing) error) error {
	_, err := s.Edit(context.Background(), Request{User: user, Live: true, Queued: Keep}, change)
	return err
}

func (s *server) edit(user string, change func(*Editing) error) {
	s.t.Helper()
	must(s.t, s.try(user, change))
}

func (s *server) undo(user string, skip bool) error {
	_, err := s.Undo(context.Background(), Request{User: user, Queued: Keep}, skip)
	return err
}

func document(t tb, ps *flow.Parts) string {
	data, err := json.Marshal(ps.Document(), json.Deterministic(true))
	must(t, err)
	return string(data)
}

func addProcessor(e *Editing, id, group, kind string) *flow.Processor {
	p := flow.NewProcessor(proc.Lookup(kind))
	p.ID, p.GroupID = id, group
	_ = e.Add(p)
	return p
}

func connect(e *Editing, id, from, to string) error {
	c := &flow.Connection{Common: flow.Common{ID: id, Kind: flow.ConnectionKind}, Source: flow.Endpoint{ID: from}, Destination: flow.Endpoint{ID: to}}
	if err := errors.Join(e.Add(c), e.Select(c, &[]string{"success"}, true)); err != nil {
		return err
	}
	return e.Reroute(c, true)
}

func setProperty(id, name, value string, sensitive ...string) func(*Editing) error {
	return func(e *Editing) error {
		return flow.ConfigOf(flow.Edit(e.Draft, e.Get(id))).SetProperties(map[string]*string{name: &value}, sensitive)
	}
}

func withProcessor(t *testing.T) *server {
	s := start(t, memfs.New(time.Now))
	t.Cleanup(func() { must(t, s.stop()) })
	s.edit("setup", func(e *Editing) error { addProcessor(e, "p", e.RootID(), "UpdateAttribute"); return nil })
	return s
}

func (s *server) values() string { return fmt.Sprint(flow.ConfigOf(s.View().Get("p")).Values()) }

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an error with %q", err, words)
	}
}

func TestEachUserUndoesTheirOwn(t *testing.T) {
	s := withProcessor(t)
	s.edit("one", setProperty("p", "a", "1"))
	s.edit("one", setProperty("p", "b", "1"))
	s.edit("one", setProperty("p", "c", "1"))
	s.edit("two", setProperty("p", "b", "2"))
	s.restart()

	must(t, s.undo("one", false))
	wantError(t, s.undo("one", false), `"b" of UpdateAttribute has been changed since`)
	must(t, s.undo("one", true))
	must(t, s.undo("one", false))
	if got := s.values(); got != "map[b:2]" {
		t.Errorf("left %s", got)
	}
	wantError(t, s.undo("setup", false), "has been changed since")
}

func TestUndoNeverBaresALaterSecret(t *testing.T) {
	s := withProcessor(t)
	s.edit("setup", setProperty("p", "key", "public"))
	s.edit("one", setProperty("p", "key", "public", "key"))
	s.edit("two", setProperty("p", "key", "private"))
	wantError(t, s.undo("one", false), "has been changed since")
}

func TestTheKeyIsNeeded(t *testing.T) {
	const keyFile = "/data/keys/secrets.key"
	s := withProcessor(t)
	s.edit("one", setProperty("p", "key", "private", "key"))
	must(t, s.stop())
	if info, err := s.fs.Stat(keyFile); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the key file: %v, %v", info, err)
	}
	must(t, s.fs.Rename(keyFile, "/away"))
	_, err := open(t, s.fs)
	wantError(t, err, "is missing")
	must(t, vfs.WriteFile(s.fs, keyFile, []byte(strings.Repeat("0", 64)), 0o600))
	_, err = open(t, s.fs)
	wantError(t, err, "another key")
	must(t, s.fs.Rename("/away", keyFile))
	if *s = *start(t, s.fs); s.values() != "map[key:private]" {
		t.Errorf("came back with %s", s.values())
	}
}

func TestALiveEditIsCheckedAgainstTheHost(t *testing.T) {
	s := start(t, memfs.New(time.Now))
	defer func() { must(t, s.stop()) }()
	must(t, s.fs.Mkdir("/in", 0o700))
	s.edit("one", func(e *Editing) error {
		p := addProcessor(e, "p", e.RootID(), "GetFile")
		addProcessor(e, "next", e.RootID(), "UpdateAttribute")
		return errors.Join(connect(e, "c", "p", "next"), setProperty("p", "Input Directory", "/in")(e), e.SetState(p, flow.Running))
	})
	slip := setProperty("p", "Input Directory", "/inn")
	wantError(t, s.try("one", slip), "would become invalid")

	result, objection, err := s.Try(Request{Live: true, StopInvalid: true}, slip)
	must(t, errors.Join(objection, err))
	if len(result.Stopped) != 1 || result.Component("p").Active() {
		t.Errorf("it would stop %v", result.Stopped)
	}

	// A folder that has gone by itself stands in the way of no edit.
	must(t, s.fs.Remove("/in"))
	s.edit("one", setProperty("p", "Batch Size", "3"))
}

var entered, release = make(chan bool), make(chan bool)

func init() {
	proc.Register("test.Stubborn", func(s *proc.Spec) proc.Run {
		s.Dynamic("Anything.").Strings()
		return proc.Source(func(*proc.Ctx, *proc.Out) error {
			select {
			case entered <- true:
				<-release
			default:
			}
			return nil
		})
	})
}

func TestAnEditThatCannotPauseChangesNothing(t *testing.T) {
	s := start(t, memfs.New(time.Now))
	s.edit("one", func(e *Editing) error { return e.SetState(addProcessor(e, "p", e.RootID(), "Stubborn"), flow.Running) })
	<-entered
	s.cfg.PauseWithin = time.Millisecond
	wantError(t, s.try("one", setProperty("p", "a", "1")), "Nothing has changed")
	release <- true
	<-entered // it runs again
	release <- true
	if s.restart(); s.values() != "map[]" {
		t.Errorf("it has %s", s.values())
	}
	must(t, s.stop())
}

func BenchmarkEditInALargeFlow(b *testing.B) {
	s := start(b, memfs.New(time.Now))
	s.edit("one", func(e *Editing) (err error) {
		addProcessor(e, "0", e.RootID(), "UpdateAttribute")
		for i := 1; i < 500 && err == nil; i++ {
			addProcessor(e, fmt.Sprint(i), e.RootID(), "UpdateAttribute")
			err = connect(e, fmt.Sprint("c", i), fmt.Sprint(i-1), fmt.Sprint(i))
		}
		return err
	})
	for i := 0; b.Loop(); i++ {
		s.edit("one", setProperty("7", "a", fmt.Sprint(i)))
	}
	must(b, s.stop())
}
