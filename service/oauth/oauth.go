// Package oauth is the service behind an "OAuth2 Access Token Provider" property.
package oauth

import (
	"context"

	"millrace/proc"
)

func init() { proc.NameAPI[Provider]("org.apache.nifi.oauth2.OAuth2AccessTokenProvider") }

// A Provider keeps an access token fresh. A token is a secret.
type Provider interface {
	// AccessToken returns a token that has not expired, and asks for a new one if need be.
	AccessToken(ctx context.Context) (string, error)
	// Rejected says that a server has refused a token, so that it is not given out again.
	Rejected(token string)
}
