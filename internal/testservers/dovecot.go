package testservers

import (
	"crypto/x509/pkix"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"millrace/internal/testport"
)

// A MailServer is an IMAP server that admits any name with [Password]. Its certificate is its own.
type MailServer struct {
	*Server
	TLSPort int
}

// Dovecot returns a server that ends with the test.
func Dovecot(t testing.TB) MailServer {
	Need(t)
	port := testport.Free(t)
	return MailServer{own(t, func(t testing.TB) *Server { return prepareDovecot(t, port) }), port}
}

func prepareDovecot(t testing.TB, tlsPort int) *Server {
	s, id := newServer(t), os.Geteuid()
	if id == 0 {
		id = nobody
	}
	account, err := user.LookupId(strconv.Itoa(id))
	check(t, err)
	group, err := user.LookupGroupId(account.Gid)
	check(t, err)
	certificate, key := SelfSigned(t, pkix.Name{CommonName: "mail"})
	s.WriteFile(t, "tls.pem", append(certificate, key...))
	settings := s.WriteFile(t, "dovecot.conf", fmt.Appendf(nil, dovecotConf, s.Dir, account.Username, group.Name, s.Port, tlsPort, Password))
	s.command, s.forks = unprivileged(program(t, "dovecot", "/usr/sbin"), "-F", "-c", settings), true
	s.afterKill = func() { removeDotlocks(s.Dir) }
	s.ready = func() error {
		client, err := signInToIMAP(s, User)
		if err == nil {
			client.Close()
		}
		return err
	}
	return s
}

// removeDotlocks spares the next sessions a wait of two or three minutes. Dovecot takes a killed session's lock for held
// if the session had not yet written its process id there, or is a zombie, as orphans stay in a container without an init.
func removeDotlocks(dir string) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		if ext := filepath.Ext(path); ext == ".lock" || ext == ".newlock" {
			_ = os.Remove(path) // one that is left shows as that wait
		}
		return nil
	})
}

// Without root, Dovecot runs all its processes as one user, and none in a chroot.
const dovecotConf = `protocols = imap
listen = 127.0.0.1
base_dir = %[1]s/run
state_dir = %[1]s/state
log_path = /dev/stderr
default_internal_user = %[2]s
default_login_user = %[2]s
default_internal_group = %[3]s
first_valid_uid = 1
ssl_cert = <%[1]s/tls.pem
ssl_key = <%[1]s/tls.pem
auth_failure_delay = 0
mail_location = maildir:%[1]s/mail/%%u
passdb {
  driver = static
  args = password=%[6]s
}
userdb {
  driver = static
  args = uid=%[2]s gid=%[3]s home=%[1]s/home/%%u
}
service anvil {
  chroot =
  unix_listener anvil-auth-penalty {
    mode = 0
  }
}
service imap-login {
  chroot =
  inet_listener imap {
    port = %[4]d
  }
  inet_listener imaps {
    port = %[5]d
  }
}
`

func signInToIMAP(s *Server, name string) (*imapclient.Client, error) {
	client, err := imapclient.DialInsecure(s.Addr(), nil)
	if err != nil {
		return nil, err
	}
	if err = client.Login(name, Password).Wait(); err != nil {
		client.Close()
	}
	return client, err
}

// A Mailbox is a folder of a user of its own. It starts as the inbox.
type Mailbox struct {
	MailServer
	User, folder string
}

var mailboxes atomic.Int64

// NewMailbox returns an empty one.
func (s MailServer) NewMailbox() *Mailbox {
	return &Mailbox{s, fmt.Sprint("reader-", mailboxes.Add(1)), "INBOX"}
}

// use connects anew each time, since a connection would not outlive a kill.
func (m *Mailbox) use(t testing.TB, do func(*imapclient.Client)) {
	t.Helper()
	client, err := signInToIMAP(m.Server, m.User)
	check(t, err)
	defer client.Close()
	do(client)
}

// Deliver adds an email.
func (m *Mailbox) Deliver(t testing.TB, email string, flags ...imap.Flag) {
	t.Helper()
	m.DeliverAll(t, []string{email}, flags...)
}

// DeliverAll adds several.
func (m *Mailbox) DeliverAll(t testing.TB, emails []string, flags ...imap.Flag) {
	t.Helper()
	m.use(t, func(client *imapclient.Client) {
		for _, email := range emails {
			command := client.Append(m.folder, int64(len(email)), &imap.AppendOptions{Flags: flags})
			_, err := io.WriteString(command, email)
			check(t, err)
			check(t, command.Close())
			_, err = command.Wait()
			check(t, err)
		}
	})
}

// Renew makes a folder anew, and goes on with that.
func (m *Mailbox) Renew(t testing.TB, folder string) {
	t.Helper()
	m.folder = folder
	m.use(t, func(client *imapclient.Client) {
		_ = client.Delete(folder).Wait() // it may not be there
		check(t, client.Create(folder, nil).Wait())
	})
}

// Count returns how many emails the folder has.
func (m *Mailbox) Count(t testing.TB) (all, unread int) {
	t.Helper()
	m.use(t, func(client *imapclient.Client) {
		status, err := client.Status(m.folder, &imap.StatusOptions{NumMessages: true, NumUnseen: true}).Wait()
		check(t, err)
		all, unread = int(*status.NumMessages), int(*status.NumUnseen)
	})
	return all, unread
}
