package tests

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"millrace/internal/store"
)

func TestKillThirtyTimes(t *testing.T) {
	const files, kills = 5000, 30
	// GetFile takes one share per start. So however late a kill comes, it cannot find the work done.
	const share = files / (kills + 1)
	dir := t.TempDir()
	in, out, data := filepath.Join(dir, "in"), filepath.Join(dir, "out"), filepath.Join(dir, "data")
	must(t, os.Mkdir(in, 0o755))
	old := time.Now().Add(-time.Hour)
	for i := range files {
		name := filepath.Join(in, fmt.Sprint(i))
		must(t, errors.Join(os.WriteFile(name, numberedContent(i), 0o644), os.Chtimes(name, old, old)))
	}
	flow := pipeline{
		{name: "get", kind: "GetFile", period: "1 hour", properties: settings("Input Directory="+in, fmt.Sprint("Batch Size=", share))},
		{name: "put", kind: "PutFile", properties: settings("Directory="+out, "Conflict Resolution Strategy=fail")},
	}.save(t)

	look := func() (s sighting) {
		s.waiting, s.segments = len(namesIn(t, in)), slices.Max(append(namesIn(t, filepath.Join(data, "content"), "identity", "lock"), ""))
		for _, name := range namesIn(t, out) {
			if strings.HasPrefix(name, ".") {
				s.temporary++
			} else {
				s.delivered++
			}
		}
		return s
	}
	moments := []func(before, now sighting) bool{
		func(before, now sighting) bool { return now.segments != before.segments },    // reading
		func(before, now sighting) bool { return now.waiting < before.waiting },       // deleting
		func(before, now sighting) bool { return now.temporary > before.temporary },   // writing
		func(before, now sighting) bool { return now.delivered > before.delivered },   // renaming
		func(before, now sighting) bool { return now.delivered > before.delivered+9 }, // further on
	}
	inFlight, strays := 0, 0
	for kill := range kills {
		before := look()
		killWhen(t, exec.Command(binary(t), "run", flow, "--data", data), func() bool {
			now := look()
			return moments[kill%len(moments)](before, now) || now.delivered >= before.delivered+share
		})
		after := look()
		if after.waiting == 0 {
			t.Fatalf("kill %d came when no work was left", kill+1)
		}
		inFlight, strays = inFlight+min(1, max(0, files-after.waiting-after.delivered)), strays+min(1, after.temporary)
	}
	t.Logf("%d kills left files that were only in the store, and %d left temporary files", inFlight, strays)

	if output, err := exec.Command(binary(t), "run", flow, "--data", data, "--until-idle").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if s := look(); s.waiting != 0 || s.temporary != 0 || s.delivered != files {
		t.Errorf("it ends with %+v", s)
	}
	for i := range files {
		if got, err := os.ReadFile(filepath.Join(out, fmt.Sprint(i))); err != nil || !bytes.Equal(got, numberedContent(i)) {
			t.Fatalf("file %d is not whole: %v", i, err)
		}
	}
	s, err := store.Open(store.Options{Dir: data})
	must(t, err)
	defer s.Close()
	// A FlowFile that took failure would rest in a queue.
	if records, pages := s.Queued(); len(records)+len(pages)+len(s.Tables()) > 0 {
		t.Errorf("%d FlowFiles, %d pages and the tables %v are left", len(records), len(pages), s.Tables())
	}
}

// A sighting is how far the flow has got, as seen from outside.
type sighting struct {
	waiting, temporary, delivered int
	segments                      string // the name of the newest of content
}

func numberedContent(i int) []byte {
	content := make([]byte, []int{0, 100, 1000, 1100, 5000, 40_000}[i%6])
	_, _ = rand.NewChaCha8([32]byte{byte(i), byte(i >> 8)}).Read(content) // it never fails
	return content
}

// namesIn lists a folder that need not exist yet.
func namesIn(t *testing.T, dir string, except ...string) []string {
	f, err := os.Open(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	must(t, err)
	defer f.Close()
	names, err := f.Readdirnames(-1)
	must(t, err)
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(except, name) })
}

// killWhen starts a command and kills it as soon as ready says so. It must not have ended by itself, or logged trouble.
func killWhen(t *testing.T, command *exec.Cmd, ready func() bool) {
	var output bytes.Buffer
	command.Stdout, command.Stderr = &output, &output
	must(t, command.Start())
	defer command.Process.Kill() //nolint:errcheck // only for when the test fails on the way
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	for hung := time.After(5 * time.Minute); !ready(); {
		select {
		case err := <-ended:
			t.Fatalf("it ended by itself with %v: %s", err, &output)
		case <-hung:
			t.Fatal("it makes no progress")
		default:
		}
	}
	must(t, command.Process.Kill())
	if err := <-ended; err == nil || strings.Contains(output.String(), "ERROR") || strings.Contains(output.String(), "WARN") {
		t.Fatalf("it ended with %v, and logged: %s", err, &output)
	}
}
