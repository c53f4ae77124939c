package mail

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"net/textproto"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wneessen/go-mail/smtp"

	"millrace/components/internal/netio"
	"millrace/service/oauth"
)

// A session delivers one email.
type session struct {
	host, ownName                             string
	port                                      int
	connectTimeout, readTimeout, writeTimeout time.Duration
	bounceTo                                  *netmail.Address // nil for the email's sender

	tls                  *tls.Config
	tryTLS, onlyTLS      bool // from the first byte
	startTLS, allowPlain bool
	plain                *sync.Map

	user, password string
	tokens         oauth.Provider // nil for a password
	mechanisms     []string       // the best first
}

func (s *session) address() string { return netio.Address(s.host, s.port) }

func (s *session) send(ctx context.Context, m *message) error {
	conn, err := s.connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	client, err := smtp.NewClient(conn, s.host)
	if err == nil {
		err = client.Hello(cmp.Or(s.ownName, "localhost"))
	}
	if err == nil {
		err = s.introduce(ctx, client, conn)
	}
	if err == nil {
		err = s.transfer(client, m)
	}
	if err == nil {
		_ = client.Quit() // the server has the email
	}
	return err
}

// connect falls back on plain text, as JavaMail does, but only for a server that answers in it, and never for a bad certificate.
func (s *session) connect(ctx context.Context) (net.Conn, error) {
	dialing, cancel := netio.Within(ctx, s.connectTimeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(dialing, "tcp", s.address())
	if err != nil {
		return nil, err
	}
	conn = netio.Patient{Conn: conn, ReadTimeout: s.readTimeout, WriteTimeout: s.writeTimeout}
	if _, isPlain := s.plain.Load(s.address()); !s.onlyTLS && (!s.tryTLS || isPlain) {
		return conn, nil
	}
	secured := tls.Client(conn, s.tls)
	if err = secured.HandshakeContext(dialing); err == nil {
		return secured, nil
	}
	conn.Close()
	if _, notTLS := errors.AsType[tls.RecordHeaderError](err); !notTLS || s.onlyTLS {
		return nil, err
	}
	s.plain.Store(s.address(), true)
	return s.connect(ctx)
}

// introduce secures the connection and signs in.
func (s *session) introduce(ctx context.Context, client *smtp.Client, conn net.Conn) (err error) {
	_, secured := conn.(*tls.Conn)
	if offered, _ := client.Extension("STARTTLS"); s.startTLS && !secured && offered {
		if err := client.StartTLS(s.tls); err != nil {
			return err
		}
		secured = true
	} else if s.startTLS && !secured && !s.allowPlain {
		return errors.New("the server does not offer STARTTLS")
	}
	offered, list := client.Extension("AUTH")
	if s.user == "" || !offered {
		return nil
	}
	if !secured && !s.allowPlain && !conn.RemoteAddr().(*net.TCPAddr).IP.IsLoopback() {
		return errors.New(`the password would cross the network in the clear. Set "SMTP START TLS" to true, or add ` + optionPrefix + "starttls.required as false")
	}
	i := slices.IndexFunc(s.mechanisms, func(name string) bool { return slices.Contains(strings.Fields(strings.ToUpper(list)), name) })
	if i < 0 {
		return fmt.Errorf("the server signs users in by %s, and by none of %s", list, strings.Join(s.mechanisms, " "))
	}
	if s.tokens != nil {
		if s.password, err = s.tokens.AccessToken(ctx); err != nil {
			return err
		}
	}
	err = client.Auth(mechanisms[s.mechanisms[i]](s))
	if refusal, ok := errors.AsType[*textproto.Error](err); ok { // its text may echo what was sent
		if s.tokens != nil {
			s.tokens.Rejected(s.password)
		}
		return fmt.Errorf("the server answered %d when %q signed in", refusal.Code, s.user)
	}
	return err
}

// Whether plain text will do has been decided before these are used.
var mechanisms = map[string]func(*session) smtp.Auth{
	"LOGIN":    func(s *session) smtp.Auth { return smtp.LoginAuth(s.user, s.password, s.host, true) },
	"PLAIN":    func(s *session) smtp.Auth { return smtp.PlainAuth("", s.user, s.password, s.host, true) },
	"CRAM-MD5": func(s *session) smtp.Auth { return smtp.CRAMMD5Auth(s.user, s.password) },
	"XOAUTH2":  func(s *session) smtp.Auth { return smtp.XOAuth2Auth(s.user, s.password) },
}

func bare(a *netmail.Address) string { return (&netmail.Address{Address: a.Address}).String() }

func (s *session) transfer(client *smtp.Client, m *message) error {
	sender := bare(cmp.Or(s.bounceTo, m.sender))
	// A relay must bounce an email that says it needs SMTPUTF8 if the next server lacks that.
	client.SkipSMTPUTF8(!slices.ContainsFunc(append(m.recipients, m.sender), func(a *netmail.Address) bool {
		return strings.ContainsFunc(a.Address, func(r rune) bool { return r > '~' })
	}))
	if err := client.Mail(sender); err != nil {
		return fmt.Errorf("the sender %s: %w", sender, err)
	}
	for _, recipient := range m.recipients {
		if err := client.Rcpt(bare(recipient)); err != nil {
			return fmt.Errorf("the recipient %s: %w", bare(recipient), err)
		}
	}
	data, err := client.Data()
	if err != nil {
		return err
	}
	if _, err := m.WriteTo(data); err != nil {
		return err // without the final dot, the server drops what it has
	}
	return data.Close()
}
