// Package testservers starts real servers on loopback for tests, each with its data in a temporary folder.
//
// A test that asks for one is skipped unless MILLRACE_TEST_SERVERS is set, as `make test-integration` does after installing them.
package testservers

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"millrace/internal/testport"
)

// Need skips the test unless real servers are wanted.
func Need(t testing.TB) {
	t.Helper()
	if os.Getenv("MILLRACE_TEST_SERVERS") == "" {
		t.Skip("it needs a real server: run make test-integration")
	}
}

// A Server is a process that can be killed, and started again on the same port and data.
type Server struct {
	Port int
	Dir  string

	owner   int // the user that it runs as, if the tests run as root
	command []string
	ready   func() error
	forks   bool // each session is a process that would outlive the server
	// savesLate says that a kill makes it forget what it has confirmed, as the service that it emulates would not.
	savesLate bool
	afterKill func() // clears what would hold up the next start, and may be nil
	process   *os.Process
	ended     chan struct{}
}

func newServer(t testing.TB) *Server {
	t.Helper()
	dir, err := os.MkdirTemp("", "millrace-server-") // t.TempDir is closed to the user that a server may run as
	check(t, err)
	s := &Server{Port: testport.Free(t), Dir: dir, owner: nobody}
	s.Give(t, dir)
	return s
}

// Addr returns the host and port.
func (s *Server) Addr() string { return "127.0.0.1:" + strconv.Itoa(s.Port) }

// Start starts the process and waits until it answers. One that ends at once is tried again,
// since the children of a killed server can hold its locks for a moment.
func (s *Server) Start(t testing.TB) {
	t.Helper()
	logPath := filepath.Join(s.Dir, "server.log")
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	check(t, err)
	defer log.Close()
	for deadline, tries := time.Now().Add(5*time.Minute), 0; time.Now().Before(deadline) && tries < 50; time.Sleep(100 * time.Millisecond) {
		if !s.running() {
			tries++
			cmd := exec.Command(s.command[0], s.command[1:]...)
			cmd.Dir, cmd.Stdout, cmd.Stderr = s.Dir, log, log
			check(t, cmd.Start())
			ended := make(chan struct{})
			s.process, s.ended = cmd.Process, ended
			go func() {
				_ = cmd.Wait() // why it ended is in its log
				close(ended)
			}()
		}
		if err = s.ready(); err == nil {
			return
		}
	}
	s.Kill()
	said, _ := os.ReadFile(logPath)
	t.Fatalf("%v did not start: %v\n%s", s.command, err, said[max(0, len(said)-4000):])
}

func (s *Server) running() bool {
	select {
	case <-s.ended:
		return false
	default:
		return s.process != nil
	}
}

// Kill ends the process with SIGKILL.
func (s *Server) Kill() {
	if s.running() {
		if s.forks {
			killForks(s.process)
		}
		_ = s.process.Kill() // it fails only if the process has just ended
		<-s.ended
		if s.afterKill != nil {
			s.afterKill()
		}
	}
}

// listening is the readiness of a server that opens its port last.
func (s *Server) listening() error {
	conn, err := net.DialTimeout("tcp", s.Addr(), time.Second)
	if err == nil {
		conn.Close()
	}
	return err
}

// Terminate asks the process to end, and waits until it has.
func (s *Server) Terminate() {
	if s.running() {
		_ = s.process.Signal(syscall.SIGTERM) // it fails only if the process has just ended
		<-s.ended
	}
}

// Interrupt ends the process as abruptly as it can bear without losing what it has confirmed.
func (s *Server) Interrupt() {
	if s.savesLate {
		s.Terminate()
	}
	s.Kill()
}

func (s *Server) remove() {
	s.Kill()
	_ = os.RemoveAll(s.Dir) // a leftover in the temporary folder fails no test
}

var shared struct {
	sync.Mutex
	inMain  bool
	servers map[string]*Server
}

// Main runs a package's tests, and then removes the servers that they shared. Call it from TestMain.
func Main(m *testing.M) {
	shared.inMain, shared.servers = true, map[string]*Server{}
	m.Run()
	for _, server := range shared.servers {
		server.remove()
	}
}

// share returns the package's one server of this name, which is made and started at first use.
func share(t testing.TB, name string, prepare func(testing.TB) *Server) *Server {
	t.Helper()
	Need(t)
	shared.Lock()
	defer shared.Unlock()
	if !shared.inMain {
		t.Fatal("a shared server needs testservers.Main in TestMain")
	}
	if shared.servers[name] == nil {
		shared.servers[name] = prepare(t)
	}
	server := shared.servers[name]
	if !server.running() {
		server.Start(t)
	}
	return server
}

// own returns a started server that ends with the test.
func own(t testing.TB, prepare func(testing.TB) *Server) *Server {
	t.Helper()
	Need(t)
	server := prepare(t)
	t.Cleanup(server.remove)
	server.Start(t)
	return server
}

const nobody = 65534

// unprivileged makes a command run as nobody if the tests run as root, which database servers refuse.
func unprivileged(command ...string) []string { return runAs(nobody, command...) }

func runAs(user int, command ...string) []string {
	if os.Geteuid() != 0 {
		return command
	}
	id := strconv.Itoa(user)
	return append([]string{"setpriv", "--reuid", id, "--regid", id, "--clear-groups"}, command...)
}

// run runs a command in the server's folder to its end.
func (s *Server) run(t testing.TB, command ...string) {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = s.Dir
	if said, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", command, err, said)
	}
}

// program finds a program on the PATH, or else by the pattern of where its package puts it.
func program(t testing.TB, name, elsewhere string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if found, _ := filepath.Glob(filepath.Join(elsewhere, name)); err != nil && len(found) > 0 {
		return found[len(found)-1]
	}
	if errors.Is(err, exec.ErrNotFound) {
		err = fmt.Errorf("%s is not installed: run make test-servers", name)
	}
	check(t, err)
	return path
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
