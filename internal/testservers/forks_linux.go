package testservers

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// killForks returns when all that a server has started has ended. It leaves the server paused, so that it starts no more.
func killForks(server *os.Process) {
	_ = server.Signal(syscall.SIGSTOP) // a signal fails only if the process has just ended
	for left := descendants(server.Pid); len(left) > 0; left = descendants(server.Pid) {
		for _, process := range left {
			_ = process.Kill()
		}
	}
}

// descendants returns the living processes that one has started, and those that they have.
func descendants(root int) (found []*os.Process) {
	children := map[int][]int{}
	paths, _ := filepath.Glob("/proc/[0-9]*/stat") // the pattern is valid
	for _, path := range paths {
		stat, _ := os.ReadFile(path) // the process may have ended
		// The state and the parent follow the name, which may hold anything.
		if fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); len(fields) > 1 && fields[0] != "Z" {
			id, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			parent, _ := strconv.Atoi(fields[1])
			children[parent] = append(children[parent], id)
		}
	}
	for next := children[root]; len(next) > 0; next = append(next[1:], children[next[0]]...) {
		if process, err := os.FindProcess(next[0]); err == nil {
			found = append(found, process)
		}
	}
	return found
}
