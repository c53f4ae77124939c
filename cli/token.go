package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"millrace/internal/settings"
)

func tokenCommand() *cobra.Command {
	const groups = settings.File | settings.Data | settings.Tokens
	command := &cobra.Command{
		Use:   "token",
		Short: "Print a bearer token for the API",
		Long: `Prints a token that the server of a data folder accepts, until it expires, is signed out, or the password changes.
It works while the server runs, and before its first start.`,
		Example: `  curl --cacert data/tls/certificate.pem -H "Authorization: Bearer $(millrace token --data data)" https://127.0.0.1:8443/nifi-api/flow/about`,
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			s, err := loadSettings(c, groups)
			if err != nil {
				return err
			}
			authority, err := authorityOf(c, s)
			if err != nil {
				return err
			}
			token, err := authority.Grant()
			if err != nil {
				return exit{statusStore, err}
			}
			fmt.Fprintln(c.OutOrStdout(), token.Text)
			return nil
		},
	}
	settings.Declare(command.Flags(), groups)
	return command
}
