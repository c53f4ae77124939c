package auth

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"millrace/vfs"
)

const (
	dirMode  fs.FileMode = 0o700
	fileMode fs.FileMode = 0o600

	formatVersion = 1
	keyBytes      = 32
	lockWithin    = 10 * time.Second
)

var errDamaged = errors.New("is damaged")

// credentials is the file credentials.json.
type credentials struct {
	Version  int           `json:"version"`
	User     string        `json:"user"`
	Password *passwordHash `json:"argon2id,omitzero"` // nil if a token was asked for before the first start
	Key      []byte        `json:"tokenKey"`          // replaced with the password, which ends every token
}

// A Welcome holds the credentials that a first start has made up. They cannot be had again.
type Welcome struct {
	User, Password string
	Link           string // for [Authority.Redeem]
}

// Prepare gives a data folder without a password one, and returns it. For any other it returns nil.
func (a *Authority) Prepare() (*Welcome, error) {
	var password string
	c, err := a.update(func(c *credentials, readErr error) error {
		if readErr == nil && c.Password == nil {
			password = rand.Text()
			c.User, c.Password = cmp.Or(c.User, generatedUser()), hashPassword(password)
		}
		return readErr
	})
	if err != nil || password == "" {
		return nil, err
	}
	return &Welcome{User: c.User, Password: password, Link: a.newLink(c)}, nil
}

// SetPassword replaces the credentials, damaged ones too, and ends every token.
// An empty user keeps the name that there is. It returns the name.
func (a *Authority) SetPassword(user, password string) (string, error) {
	if err := Check(user, password); err != nil {
		return "", err
	}
	c, err := a.update(func(c *credentials, readErr error) error {
		if readErr != nil && !errors.Is(readErr, errDamaged) {
			return readErr
		}
		c.User, c.Password, c.Key = cmp.Or(user, c.User, "admin"), hashPassword(password), randomBytes(keyBytes)
		return nil
	})
	return c.User, err
}

// Grant issues a token without a password, to someone who can write to the data folder anyway.
func (a *Authority) Grant() (Token, error) {
	c, err := a.update(func(c *credentials, readErr error) error {
		c.User = cmp.Or(c.User, generatedUser())
		return readErr
	})
	if err != nil {
		return Token{}, err
	}
	return a.issue(c)
}

func generatedUser() string { return "admin-" + strings.ToLower(rand.Text()[:6]) }

func (a *Authority) credentialsPath() string { return filepath.Join(a.dir, "credentials.json") }

func (a *Authority) read() (c credentials, err error) {
	path := a.credentialsPath()
	data, err := vfs.ReadFile(vfs.OS, path)
	if err != nil {
		return c, err
	}
	err = json.Unmarshal(data, &c) // its error may quote the key, so it goes no further
	if c.Version > formatVersion {
		return credentials{}, fmt.Errorf("%s has format %d, from a newer Millrace. Use that one", path, c.Version)
	}
	if err != nil || c.User == "" || len(c.Key) != keyBytes || c.Password != nil && !c.Password.whole() {
		return credentials{}, fmt.Errorf(`%s %w, so nobody can sign in. Set new credentials with "millrace passwd"`, path, errDamaged)
	}
	return c, nil
}

// update changes the credentials under a lock of their own, since a running server holds the data folder's.
// Where there are none yet, change gets only a key.
func (a *Authority) update(change func(c *credentials, readErr error) error) (credentials, error) {
	lock, err := a.lock()
	if err != nil {
		return credentials{}, err
	}
	defer lock.Close()
	c, err := a.read()
	if errors.Is(err, fs.ErrNotExist) {
		c, err = credentials{Key: randomBytes(keyBytes)}, nil
	}
	before := c
	if err := change(&c, err); err != nil || c.User == before.User && c.Password == before.Password {
		return c, err
	}
	c.Version = formatVersion
	data, err := json.Marshal(c)
	if err != nil {
		return c, err
	}
	return c, vfs.WriteFile(vfs.OS, a.credentialsPath(), data, fileMode)
}

func (a *Authority) lock() (io.Closer, error) {
	if err := vfs.MkdirAll(vfs.OS, a.dir, dirMode); err != nil {
		return nil, err
	}
	path := filepath.Join(a.dir, "lock")
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		lock, err := vfs.OS.Lock(path)
		if errors.Is(err, vfs.ErrLocked) && time.Since(began) < lockWithin {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("cannot lock %s: %w", path, err)
		}
		return lock, nil
	}
}
