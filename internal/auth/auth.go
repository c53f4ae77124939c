// Package auth decides who is signed in. It keeps the credentials, issues and checks tokens, and limits guessing.
// It knows no HTTP. docs/security.md states its rules.
package auth

import (
	"context"
	"crypto/subtle"
	"errors"
	"net/netip"
	"path/filepath"
	"sync"
	"time"
)

// DefaultLifetime is how long a token lasts unless a setting says otherwise.
const DefaultLifetime = 8 * time.Hour

// A Refusal says why someone is not let in. Any other error is a fault of the server.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// The refusals.
const (
	ErrCredentials Refusal = "The user name or the password is wrong"
	ErrLink        Refusal = "This link has been used or has expired. Sign in with the user name and password"
	ErrToken       Refusal = "The token is not one of this server's, or the password has changed since. Sign in again"
	ErrExpired     Refusal = "The token has expired. Sign in again"
	ErrRevoked     Refusal = "The token has been signed out. Sign in again"
)

// Options configure an Authority. Only DataDir is needed.
type Options struct {
	DataDir  string
	Lifetime time.Duration // of the tokens that it issues
	Now      func() time.Time
}

// An Authority signs users in and out of one data folder.
//
// Invariant: credentials and revocations are read from disk each time that they are needed,
// so what another process changes holds from the next request on.
type Authority struct {
	dir      string
	lifetime time.Duration
	now      func() time.Time

	hashing chan struct{} // held while a password is checked, which bounds the memory and CPU that strangers can take
	guesses *guesses

	mu     sync.Mutex
	link   link
	pruned time.Time
}

// New returns the Authority of a data folder, which need not exist yet.
func New(o Options) *Authority {
	a := &Authority{dir: filepath.Join(o.DataDir, "access"), lifetime: o.Lifetime, now: o.Now, hashing: make(chan struct{}, 1), guesses: newGuesses()}
	if a.lifetime == 0 {
		a.lifetime = DefaultLifetime
	}
	if a.now == nil {
		a.now = time.Now
	}
	return a
}

// SignIn trades a user name and password for a token. It fails with [ErrCredentials] or a [TooMany].
func (a *Authority) SignIn(ctx context.Context, from netip.Addr, user, password string) (Token, error) {
	if err := a.guesses.allow(from, a.now()); err != nil {
		return Token{}, err
	}
	select {
	case a.hashing <- struct{}{}:
		defer func() { <-a.hashing }()
	case <-ctx.Done():
		return Token{}, ctx.Err()
	}
	// Guesses that were sent together have all passed the first check.
	if err := a.guesses.allow(from, a.now()); err != nil {
		return Token{}, err
	}
	c, err := a.read()
	if err != nil {
		return Token{}, err
	}
	// The password is hashed for a wrong user too, so the time taken does not tell which was wrong.
	if !c.Password.matches(password) || subtle.ConstantTimeCompare([]byte(user), []byte(c.User)) != 1 {
		a.guesses.failed(from, a.now())
		return Token{}, ErrCredentials
	}
	a.guesses.succeeded(from)
	return a.issue(c)
}

// IsRefusal reports whether err is about what was presented, rather than about the server.
func IsRefusal(err error) bool {
	_, ok := errors.AsType[Refusal](err)
	return ok
}
