//go:build unix

package commands

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"go.uber.org/goleak"

	"millrace/proc/proctest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestScripts(t *testing.T) { proctest.Run(t, "testdata/*/*.txtar") }

type props = map[string]string

type writerFunc func(p []byte)

func (w writerFunc) Write(p []byte) (int, error) { w(p); return len(p), nil }

func script(text string) command { return command{path: "sh", args: []string{"-c", text}} }

// wantGone takes a zombie for gone, since a container may have nobody to collect it.
func wantGone(t *testing.T, pids string) {
	t.Helper()
	if pids == "" {
		t.Fatal("no process has told its id")
	}
	for pid := range strings.FieldsSeq(pids) {
		for until := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
			number, _ := strconv.Atoi(pid)
			stat, _ := os.ReadFile("/proc/" + pid + "/stat")
			if syscall.Kill(number, 0) != nil || bytes.Contains(stat, []byte(") Z")) {
				break
			} else if time.Now().After(until) {
				t.Fatalf("process %s is still there", pid)
			}
		}
	}
}

func TestContentStreamsThrough(t *testing.T) {
	content := bytes.Repeat([]byte("0123456789abcde\n"), 1<<19)
	dir := filepath.Join(t.TempDir(), "new")
	t.Setenv("MILLRACE_PASSWORD", "secret")
	for text, want := range map[string]string{
		"tee /dev/stderr": string(content),
		"head -c 3":       "012",
		"basename $PWD && echo $MILLRACE_PASSWORD": "new\n\n",
	} {
		f := proctest.New(t)
		f.Add("run", "ExecuteStreamCommand", props{"Command Path": "sh", "Command Arguments": "-c;" + text, "Working Directory": dir})
		f.Put("run", proctest.FlowFile{Content: content})
		f.Run()
		if out := f.Output("run", "output stream"); len(out) != 1 || string(out[0].Content) != want || len(out[0].Attributes["execution.error"]) > maxErrorText {
			t.Errorf("%s gives %d FlowFiles, or the wrong one: %q", text, len(out), f.Logs("run"))
		}
	}
}

func TestAStopEndsEvenAStubbornFamily(t *testing.T) {
	t.Parallel()
	ctx, stop := context.WithCancel(t.Context())
	var pids string
	cmd := script("trap '' TERM; sleep 600 & echo $$ $!; wait")
	cmd.stdout = writerFunc(func(p []byte) { pids += string(p); stop() })
	if _, err := cmd.run(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
	wantGone(t, pids)
}

func TestWhatACommandLeavesRunningIsEnded(t *testing.T) {
	t.Parallel()
	var pids strings.Builder
	cmd := script("sleep 600 & echo $!")
	cmd.stdout = &pids
	if status, err := cmd.run(t.Context()); status != 0 || err != nil {
		t.Errorf("it ends with %d, %v", status, err)
	}
	wantGone(t, pids.String())
}

func TestAProcessThatHasLeftDoesNotHoldUpTheTask(t *testing.T) {
	if _, err := exec.LookPath("setsid"); err != nil {
		t.Skip(err)
	}
	t.Parallel()
	var out strings.Builder
	cmd := script("setsid sleep 600 & echo $!")
	cmd.stdout = &out
	_, err := cmd.run(t.Context())
	pid, _ := strconv.Atoi(strings.TrimSpace(out.String()))
	if err != nil || pid <= 0 || syscall.Kill(pid, syscall.SIGKILL) != nil {
		t.Errorf("the process %q has not outlived the command: %v", out.String(), err)
	}
}

func TestBrokenInputIsNotTakenForTheWhole(t *testing.T) {
	broken := errors.New("damaged")
	var out strings.Builder
	cmd := command{path: "wc", stdin: io.MultiReader(strings.NewReader("part"), iotest.ErrReader(broken)), stdout: &out}
	if _, err := cmd.run(t.Context()); !errors.Is(err, broken) || out.Len() > 0 {
		t.Errorf("it writes %q, with the error %v", out.String(), err)
	}
}

func TestOneCommandFeedsManyBatchesUntilTheStop(t *testing.T) {
	f := proctest.New(t)
	f.Add("run", "ExecuteProcess", props{
		"Command": "sh", "Command Arguments": `-c "while :; do printf $$; sleep 0.01; echo; done"`, "Batch Duration": "25 ms",
	})
	f.Schedule("run", "period", "1 sec")
	f.Start()
	for i := 0; i < 1000 && len(f.Output("run", "success")) < 3; i++ {
		f.Advance(time.Second)
	}
	f.Stop()
	var lines []string
	for _, file := range f.Output("run", "success") {
		lines = slices.AppendSeq(lines, strings.Lines(string(file.Content)))
	}
	if len(lines) < 3 || len(slices.Compact(lines)) != 1 {
		t.Fatalf("the lines are %q", lines)
	}
	wantGone(t, lines[0])
}

func TestShellsAreRecognized(t *testing.T) {
	for line, refused := range map[string]bool{
		"/bin/bash;-o;pipefail;-c;cat <a b>": true, "sudo;-u;x;sh;-c;--;<a&b>": true, "bash;-lc;<$(id)>": true,
		"CMD.exe;/c;type;<a&b>": true, "job.bat;<%PATH%>": true,
		"sh;-c;cat <a.csv>": false, "sh;job.sh;<a b>": false, "grep;-c;<a b>": false, "cp;<a.bat>;<a b>": false, `job.bat;<C:\a>`: false,
	} {
		args := marked(strings.NewReplacer("<", mark, ">", mark).Replace(line)).split(";")
		if err := checkShell(string(args[0]), args[1:]); (err != nil) != refused {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func FuzzDataIsOneArgument(f *testing.F) {
	f.Add(`a;"b`, "c\n\xff")
	f.Fuzz(func(t *testing.T, written, data string) {
		written, data = strings.ReplaceAll(written, mark, ""), strings.ReplaceAll(data, mark, "")
		with, without := marked(written+mark+data+mark).split(";"), marked(written).split(";")
		if last := len(without) - 1; len(with) != len(without) || with[last].plain() != without[last].plain()+data {
			t.Errorf("got %q, and without the data %q", with, without)
		}
	})
}
