package live

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"millrace/internal/flow"
	"millrace/proc"
	"millrace/vfs"
	"millrace/vfs/memfs"
)

func TestHistoryHidesWhatTurnsOutToBeASecret(t *testing.T) {
	offer(proc.Origin{Pending: true})
	defer proc.Extend(nil)
	s := start(t, memfs.New(time.Now))
	defer func() { must(t, s.stop()) }()
	s.edit("one", func(e *Editing) error {
		addProcessor(e, "p", e.RootID(), "Late")
		return setProperty("p", "Key", "swordfish-1")(e)
	})
	first := s.View().Number
	proc.Extend(nil)
	must(t, s.Recompile(t.Context()))
	s.edit("one", func(e *Editing) error {
		return errors.Join(setProperty("p", "Key", "swordfish-2")(e), setProperty("p", "Note", "plain")(e))
	})
	offer(proc.Origin{Revision: "1"})
	must(t, s.Recompile(t.Context()))

	check := func(when string) {
		t.Helper()
		var changes []flow.Change
		for e, err := range s.Edits(first + 1) {
			must(t, err)
			changes = append(changes, e.Changes...)
		}
		older, err := s.VersionAt(t.Context(), first)
		must(t, err)
		newer, err := s.VersionAt(t.Context(), first+1)
		must(t, err)
		difference, err := Diff(older, newer)
		must(t, err)
		shown := fmt.Sprint(flow.ConfigOf(newer.Get("p")).Descriptors["Key"].Sensitive)
		for _, change := range append(changes, difference...) {
			shown += fmt.Sprint(change.Shown())
		}
		if !strings.HasPrefix(shown, "true") || strings.Contains(shown, "swordfish") || !strings.Contains(shown, "plain") {
			t.Errorf("%s, the history shows %s", when, shown)
		}
	}
	check("with the type")
	s.edit("one", func(e *Editing) error { e.Remove("p"); return nil })
	proc.Extend(nil)
	check("with neither the type nor the processor")

	_, err := s.Restore(t.Context(), Request{User: "one"}, first)
	must(t, err)
	if c := flow.ConfigOf(s.View().Get("p")); *c.Properties["Key"] != "swordfish-1" || *c.Shown()["Key"] != flow.Mask {
		t.Errorf("a restore gives %q, shown as %q", *c.Properties["Key"], *c.Shown()["Key"])
	}
}

// withPlainKeys has earlier values of the property and of the parameter "key" in a snapshot and in two files of edits.
func withPlainKeys(t *testing.T) *server {
	s := withProcessor(t)
	s.edit("one", func(e *Editing) error {
		return e.Add(&flow.ParameterContext{Common: flow.Common{ID: "c", Name: "c", Kind: flow.ContextKind}})
	})
	s.edit("one", setKeys("swordfish-1", false))
	s.restart()
	s.edit("one", setKeys("swordfish-2", false))
	s.edit("one", setProperty("p", "note", "stays plain"))
	return s
}

func setKeys(value string, sensitive bool) func(*Editing) error {
	return func(e *Editing) error {
		flow.Edit(e.Draft, e.Get("c").(*flow.ParameterContext)).Parameters = []*flow.Parameter{{Name: "key", Value: &value, Sensitive: sensitive}}
		if sensitive {
			return setProperty("p", "key", value, "key")(e)
		}
		return setProperty("p", "key", value)(e)
	}
}

// wantConcealed checks that the earlier keys are on disk, sealed.
func wantConcealed(t *testing.T, s *server, when string) {
	t.Helper()
	entries, err := s.fs.ReadDir("/data/flow")
	must(t, err)
	var onDisk string
	for _, entry := range entries {
		data, err := vfs.ReadFile(s.fs, "/data/flow/"+entry.Name())
		must(t, err)
		onDisk += string(data)
	}
	if strings.Contains(onDisk, "swordfish") || strings.Contains(onDisk, "exposures") || !strings.Contains(onDisk, "stays plain") {
		t.Fatalf("%s, the disk has %s", when, onDisk)
	}
	then, err := s.VersionAt(t.Context(), 3)
	must(t, err)
	property, parameter := flow.ConfigOf(then.Get("p")).Properties["key"], then.Get("c").(*flow.ParameterContext).Parameter("key").Value
	if *property != "swordfish-1" || *parameter != "swordfish-1" {
		t.Fatalf("%s, an earlier version has %q and %q", when, *property, *parameter)
	}
}

func TestTheEarlierValuesOfANewSecretAreEncryptedThroughACrash(t *testing.T) {
	t.Parallel()
	s := withPlainKeys(t)
	var crashes []*memfs.FS
	s.fs.SetHook(func(memfs.Op) error {
		crashes = append(crashes, s.fs.PowerCut(memfs.Nothing), s.fs.PowerCut(memfs.Random(uint64(len(crashes)))), s.fs.Kill())
		return nil
	})
	s.edit("one", setKeys("swordfish-2", true))
	s.fs.SetHook(nil)
	wantConcealed(t, s, "after the edit")
	withEdit := 0
	for i, disk := range crashes {
		back := start(t, disk)
		if back.View().Number == s.View().Number {
			wantConcealed(t, back, fmt.Sprint("after crash ", i))
			withEdit++
		}
		must(t, back.stop())
	}
	if withEdit == 0 {
		t.Error("no crash came after the edit")
	}
}

func TestEncryptingEarlierValuesIsTriedAgain(t *testing.T) {
	t.Parallel()
	for next, do := range map[string]func(*server){
		"start": (*server).restart,
		"edit":  func(s *server) { s.edit("one", setProperty("p", "other", "1")) },
	} {
		s, failed := withPlainKeys(t), false
		s.fs.SetHook(func(op memfs.Op) error {
			if strings.HasSuffix(op.Path, ".edits"+vfs.TempSuffix) {
				failed = true
				return errors.New("the disk is full")
			}
			return nil
		})
		s.edit("one", setKeys("swordfish-2", true))
		if s.fs.SetHook(nil); !failed {
			t.Fatal("nothing was rewritten")
		}
		do(s)
		wantConcealed(t, s, "after the next "+next)
	}
}
