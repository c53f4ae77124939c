package tests

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"millrace/internal/engine"
	"millrace/internal/store"
	"millrace/proc"
	"millrace/vfs"
	"millrace/vfs/memfs"
)

// The flows that the crash tests run, and what must hold when one has drained. All of it is on one disk in memory.

const crashData = "/var/lib/millrace"

// Witness stands for any step that writes outside and logs no intent. It leaves an empty file of each filename.
func init() {
	proc.Register("tests.Witness", func(s *proc.Spec) proc.Run {
		success := s.Rel("success", "Every FlowFile.")
		return proc.Each(func(c *proc.Ctx, f *proc.File) error {
			file, err := c.FS().OpenFile("/seen/"+f.Get("filename"), os.O_WRONLY|os.O_CREATE, 0o644)
			if err != nil {
				return proc.Retry(err)
			}
			f.To(success)
			return file.Close()
		})
	})
}

// A crashFlow is a flow with its input. Each file in /out has a random part in its name, given by the step before those that write.
type crashFlow struct {
	name string
	pipeline
	input   map[string]string // by name in /in
	outputs []string          // the contents wanted in /out, sorted
	cached  []string          // the keys that the map cache is left with
	moves   bool              // the input ends up in /done
	counts  bool              // the outputs are numbered from 1 by the state of "number"
}

// padding makes some content small enough to ride in a frame, and some span two blocks.
func padding(n int) string { return strings.Repeat(strconv.Itoa(n), []int{1, 300, 17_000}[n%3]) }

func splittingFlow() crashFlow {
	f := crashFlow{name: "split", counts: true, input: map[string]string{}, pipeline: pipeline{
		{name: "reader", kind: "CSVReader"},
		{name: "writer", kind: "CSVRecordSetWriter"},
		{name: "get", kind: "GetFile", properties: settings("Input Directory=/in", "Batch Size=2")},
		{name: "split", kind: "SplitRecord", onward: "splits", properties: settings("Record Reader=reader", "Record Writer=writer", "Records Per Split=1")},
		{name: "number", kind: "UpdateAttribute", properties: settings("Store State=Store state locally", "Stateful Variables Initial Value=0",
			"n=${getStateValue('n'):plus(1)}", "filename=${getStateValue('n'):plus(1)}_${UUID()}")},
		{name: "witness", kind: "Witness"},
		{name: "put", kind: "PutFile", properties: settings("Directory=/out/new/folder", "Conflict Resolution Strategy=fail")},
	}}
	for row := range 6 {
		const header = "id,text\n"
		name, line := fmt.Sprint(row/2, ".csv"), fmt.Sprintf("%d,x%s\n", row, padding(row))
		f.input[name], f.outputs = cmp.Or(f.input[name], header)+line, append(f.outputs, header+line)
	}
	return f
}

func movingFlow() crashFlow {
	f := crashFlow{name: "move", moves: true, input: map[string]string{}, pipeline: pipeline{
		{name: "list", kind: "ListFile", properties: settings("Input Directory=/in")},
		{name: "fetch", kind: "FetchFile", properties: settings("Completion Strategy=Move File", "Move Destination Directory=/done/new/folder")},
		{name: "rename", kind: "UpdateAttribute", properties: settings("filename=${filename}_${UUID()}")},
		{name: "put", kind: "PutFile", properties: settings("Directory=/out/new/folder", "Conflict Resolution Strategy=fail")},
	}}
	for i := range 5 {
		f.input[fmt.Sprint(i, ".txt")], f.outputs = padding(i), append(f.outputs, padding(i))
	}
	return f
}

// joiningFlow cuts each file up, drops the pieces of a file that it has seen, and joins the rest again once they have all signalled.
func joiningFlow() crashFlow {
	const cache = "Distributed Cache Service=cache"
	f := crashFlow{name: "join", input: map[string]string{}, pipeline: pipeline{
		{name: "cache", kind: "MapCacheClientService", properties: settings("Server Hostname=localhost")},
		{name: "get", kind: "GetFile", properties: settings("Input Directory=/in", "Batch Size=2")},
		{name: "dedupe", kind: "DetectDuplicate", onward: "non-duplicate", properties: settings(cache, "Cache Entry Identifier=${filename:substringBefore('.')}")},
		{name: "cut", kind: "SegmentContent", onward: "segments", properties: settings("Segment Size=${fileSize:divide(2)} B")},
		{name: "notify", kind: "Notify", properties: settings(cache, "Release Signal Identifier=${fragment.identifier}")},
		{name: "wait", kind: "Wait", properties: settings(cache, "Release Signal Identifier=${fragment.identifier}", "Wait Mode=keep",
			"Target Signal Count=2", "Releasable FlowFile Count=2")},
		{name: "merge", kind: "MergeContent", onward: "merged", properties: settings("Merge Strategy=Defragment")},
		{name: "rename", kind: "UpdateAttribute", properties: settings("filename=${UUID()}")},
		{name: "put", kind: "PutFile", properties: settings("Directory=/out/new/folder", "Conflict Resolution Strategy=fail")},
	}}
	for i := range 3 {
		text := padding(i) + padding(i)
		f.input[fmt.Sprint(i, ".txt")], f.input[fmt.Sprint(i, ".again")], f.outputs = text, text, append(f.outputs, text)
	}
	f.cached = []string{"0", "1", "2"}
	return f
}

// newDisk returns a disk with nothing but the folders and the input.
func (f crashFlow) newDisk() *memfs.FS {
	disk, old := memfs.New(time.Now), time.Now().Add(-time.Hour)
	var err error
	for _, dir := range []string{"/in", "/out", "/done", "/seen"} {
		err = errors.Join(err, vfs.MkdirAll(disk, dir, 0o755))
	}
	for name, text := range f.input {
		err = errors.Join(err, vfs.WriteFile(disk, "/in/"+name, []byte(text), 0o644), disk.Chtimes("/in/"+name, old, old))
	}
	if err != nil {
		panic(err)
	}
	return disk
}

// crashConfig has segments roll and queues swap all the time, and keeps no history, so that all that can be reclaimed is.
func crashConfig(disk *memfs.FS) engine.Config {
	return engine.Config{UntilIdle: true, SwapAt: 4, Node: "test", Store: store.Options{
		FS: disk, Dir: crashData, Manual: true, Retention: store.Retention{Bytes: 1},
		Sizes: store.Sizes{JournalSegment: 1500, ContentSegment: 30_000, Inline: 64, CheckpointEvery: 3000},
	}}
}

// run starts Millrace, runs each step until it is idle, and stops. A step names the processors that run, or is
// empty for all, or is "checkpoint". It returns what was logged from WARN up.
func (f crashFlow) run(disk *memfs.FS, steps ...string) (complaints []string, err error) {
	e, err := engine.Open(crashConfig(disk))
	if err != nil {
		return nil, err
	}
	ctx := context.Background()
	for i := 0; i < len(steps) && err == nil; i++ {
		if steps[i] == "checkpoint" {
			err = e.Store().Checkpoint()
		} else if err = e.Apply(ctx, f.plan(strings.Fields(steps[i])...)); err == nil {
			err = e.Drain(ctx)
		}
	}
	err = errors.Join(err, e.Close(ctx))
	for _, b := range e.Bulletins() {
		complaints = append(complaints, b.Message)
	}
	return complaints, err
}

// inTurn returns the steps that run one processor at a time, which gives the same operations on every run.
func (f crashFlow) inTurn() (steps []string) {
	for _, s := range f.pipeline {
		if !proc.Lookup(s.kind).IsService() {
			steps = append(steps, s.name)
		}
	}
	return slices.Insert(steps, 2, "checkpoint")
}

// filesIn returns the contents of all files below a folder, by path.
func filesIn(disk *memfs.FS, dir string) map[string]string {
	files := map[string]string{}
	entries, _ := disk.ReadDir(dir) // a folder that is not there holds none
	for _, e := range entries {
		if name := path.Join(dir, e.Name()); e.IsDir() {
			maps.Copy(files, filesIn(disk, name))
		} else {
			data, _ := vfs.ReadFile(disk, name)
			files[name] = string(data)
		}
	}
	return files
}

// finish restarts the flow on a disk, and checks the end. before is the disk as the world last saw it.
func (f crashFlow) finish(disk, before *memfs.FS) error {
	if err := f.onlyWholeFiles(disk); err != nil {
		return err
	}
	if complaints, err := f.run(disk, ""); err != nil || len(complaints) > 0 {
		return errors.Join(err, fmt.Errorf("the restart logs %q", complaints))
	}
	return f.ended(disk, before)
}

// onlyWholeFiles holds at any moment: what has a name in /out is one of the outputs.
func (f crashFlow) onlyWholeFiles(disk *memfs.FS) error {
	for name, text := range filesIn(disk, "/out") {
		if !strings.HasPrefix(path.Base(name), ".") && !slices.Contains(f.outputs, text) {
			return fmt.Errorf("%s holds %d bytes that are none of the outputs", name, len(text))
		}
	}
	return nil
}

// ended checks what a power cut leaves of a flow that has drained and stopped.
func (f crashFlow) ended(disk, before *memfs.FS) error {
	disk = disk.PowerCut(memfs.Nothing)
	out := filesIn(disk, "/out")
	if !slices.Equal(slices.Sorted(maps.Values(out)), f.outputs) {
		return fmt.Errorf("the outputs are not there whole and once each: %q", slices.Sorted(maps.Keys(out)))
	}
	moved := map[string]string{}
	for name, text := range f.input {
		if f.moves {
			moved["/done/new/folder/"+name] = text
		}
	}
	if in, done := filesIn(disk, "/in"), filesIn(disk, "/done"); len(in) > 0 || !maps.Equal(done, moved) {
		return fmt.Errorf("the input is left as %q and %q", slices.Sorted(maps.Keys(in)), slices.Sorted(maps.Keys(done)))
	}
	return cmp.Or(nothingTakenBack(before, out), f.nothingLeft(disk, out))
}

// nothingTakenBack holds because a step that writes outside sees only durable FlowFiles: a step that ran again would give another name.
func nothingTakenBack(before *memfs.FS, out map[string]string) error {
	for name, text := range filesIn(before, "/out") {
		if !strings.HasPrefix(path.Base(name), ".") && out[name] != text {
			return fmt.Errorf("%s was delivered, and is no longer as it was", name)
		}
	}
	names := strings.Join(slices.Collect(maps.Keys(out)), " ")
	for name := range filesIn(before, "/seen") {
		if !strings.Contains(names, path.Base(name)) {
			return fmt.Errorf("the outside saw the FlowFile %s, which was then forgotten", path.Base(name))
		}
	}
	return nil
}

func (f crashFlow) nothingLeft(disk *memfs.FS, out map[string]string) error {
	s, err := store.Open(crashConfig(disk).Store)
	if err != nil {
		return err
	}
	if records, pages := s.Queued(); len(records) > 0 {
		return fmt.Errorf("a FlowFile is left in %s with %v", records[0].Queue, records[0].Attrs.Map())
	} else if len(pages) > 0 {
		return fmt.Errorf("a page is left in %s", pages[0].Queue)
	}
	const cache = "shared/mapcache/4557"
	if keys := slices.Sorted(maps.Keys(s.Table(cache))); !slices.Equal(keys, f.cached) {
		return fmt.Errorf("the cache is left with %q", keys)
	}
	for _, table := range s.Tables() {
		if table != cache && !strings.HasPrefix(table, "state/") && !strings.HasPrefix(table, "counters/") {
			return fmt.Errorf("%s is left with %q", table, s.Table(table))
		}
	}
	if f.counts {
		var numbers []string
		for name := range out {
			numbers = append(numbers, path.Base(name)[:1])
		}
		state, counter := s.Table("state/number")["n"], s.Table("counters/split")["Records Split"]
		if slices.Sort(numbers); strings.Join(numbers, "") != "123456" || state != "6" || counter != "6" {
			return fmt.Errorf("a commit is half applied: the files are numbered %v, the state is %q and the counter %q", numbers, state, counter)
		}
	}
	if err := s.Close(); err != nil {
		return err
	}
	for name := range filesIn(disk, crashData) {
		if ext := path.Ext(name); ext == ".blob" || ext == vfs.TempSuffix {
			return fmt.Errorf("%s has leaked", name)
		}
	}
	return nil
}
