//go:build unix

package commands

import (
	"os"
	"os/exec"
	"syscall"
	"time"
)

// A family is a command and all that it starts: a process group.
type family int

func startFamily(cmd *exec.Cmd) (family, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	return family(cmd.Process.Pid), nil
}

// end asks first, so that a script can clean up, and sudo can pass the signal on.
func (f family) end() {
	signal := syscall.SIGTERM
	for until := time.Now().Add(grace); time.Now().Before(until); signal = 0 {
		if syscall.Kill(-int(f), signal) != nil {
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
	_ = syscall.Kill(-int(f), syscall.SIGKILL) // it fails only if they have just gone
}

// exitStatus counts a signal as a shell and Java do.
func exitStatus(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
