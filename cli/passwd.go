package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"millrace/internal/auth"
	"millrace/internal/settings"
)

func passwdCommand() *cobra.Command {
	const groups = settings.File | settings.Data
	var user string
	command := &cobra.Command{
		Use:   "passwd",
		Short: "Set the user and password for signing in",
		Long: `Asks for a password, or reads it from standard input, and signs out everyone who has a token.
It works while the server runs, and before its first start.`,
		Example: "  millrace passwd --user ops --data ./data\n  millrace passwd --data ./data < password.txt",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 { // cobra's own message would repeat what may be a password
				return errors.New("passwd takes no arguments. It asks for the password, or reads it from standard input")
			}
			return nil
		},
		RunE: func(c *cobra.Command, _ []string) error {
			s, err := loadSettings(c, groups)
			if err != nil {
				return err
			}
			password, err := readPassword(c.Context(), c.ErrOrStderr())
			if err == nil {
				err = auth.Check(user, password)
			}
			if c.Context().Err() != nil {
				return exit{statusInterrupted, nil}
			} else if err != nil {
				return exit{statusInvalid, fmt.Errorf("%w. Nothing was changed", err)}
			}
			authority, err := authorityOf(c, s)
			if err != nil {
				return err
			}
			if user, err = authority.SetPassword(user, password); err != nil {
				return exit{statusStore, err}
			}
			fmt.Fprintf(c.OutOrStdout(), "The password of %q is set. Earlier tokens no longer work.\n", user)
			return nil
		},
	}
	command.Flags().StringVar(&user, "user", "", "the user's `name`; without it the name stays, or is \"admin\" if there is none")
	settings.Declare(command.Flags(), groups)
	return command
}

// authorityOf tells of a folder that is new, since credentials in a mistyped one would be of no use.
func authorityOf(c *cobra.Command, s *settings.Settings) (*auth.Authority, error) {
	dir, err := becomeOwner(s.Engine.Store.Dir)
	if errors.Is(err, os.ErrNotExist) {
		fmt.Fprintf(c.ErrOrStderr(), "Making the new data folder %s. If a server already has another, name that with --data.\n", printable(dir))
	} else if err != nil {
		return nil, exit{statusStore, fmt.Errorf("cannot use %s as its owner: %w", s.Engine.Store.Dir, err)}
	}
	return auth.New(auth.Options{DataDir: dir, Lifetime: s.TokenLifetime}), nil
}

// readPassword gives up when ctx ends, and leaves the terminal as it found it.
func readPassword(ctx context.Context, prompts io.Writer) (string, error) {
	read := pipedPassword
	if fd := int(os.Stdin.Fd()); term.IsTerminal(fd) {
		before, err := term.GetState(fd)
		if err != nil {
			return "", err
		}
		defer func() { _ = term.Restore(fd, before) }()
		read = func() (string, error) { return typedPassword(fd, prompts) }
	}
	var password string
	done := make(chan error, 1)
	go func() {
		var err error
		password, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return password, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func typedPassword(fd int, prompts io.Writer) (string, error) {
	var typed []string
	for _, prompt := range []string{"New password: ", "Again: "} {
		fmt.Fprint(prompts, prompt)
		line, err := term.ReadPassword(fd)
		if fmt.Fprintln(prompts); err != nil {
			return "", err
		}
		typed = append(typed, string(line))
	}
	if typed[0] != typed[1] {
		return "", errors.New("The two passwords differ")
	}
	return typed[0], nil
}

func pipedPassword() (string, error) {
	in := transform.NewReader(os.Stdin, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(in, 2*utf8.UTFMax*auth.MaxPassword))
	return strings.TrimRight(string(data), "\r\n"), err
}
