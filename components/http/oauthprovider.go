package http

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"millrace/proc"
	"millrace/service/proxyconfig"
	"millrace/service/tlscontext"
)

func init() {
	proc.RegisterService("org.apache.nifi.oauth2.StandardOauth2AccessTokenProvider", oauthProvider)
}

func oauthProvider(s *proc.Spec) proc.Enable[*tokenKeeper] {
	const byPassword, byClient, byRefresh = "password", "client_credentials", "refresh_token"
	const inBody, formPrefix = "REQUEST_BODY", "FORM."
	s.Doc("Gets OAuth 2.0 access tokens for other components, and renews them when they expire.\n\n" +
		"It asks for the first token when one is needed, and uses a refresh token if the server gives one. Tokens are kept in memory only.").Stable()
	s.Tags("oauth", "bearer", "token", "authorization")
	address := s.String("Authorization Server URL").Was("authorization-server-url").Env().Doc("The server's token endpoint.")
	strategy := s.Enum("Client Authentication Strategy", inBody, "BASIC_AUTHENTICATION").Was("client-authentication-strategy").Default(inBody).
		Doc("Whether the client's id and secret go in the form or in a header.")
	grant := s.Enum("Grant Type", byPassword, byClient, byRefresh).Was("grant-type").Default(byPassword).Doc("What is exchanged for a token.")
	user := s.String("Username").Was("service-user-name").Env().When(grant.Is(byPassword)).Doc("The user in whose name the token is asked for.")
	password := s.String("Password").Was("service-password").Sensitive().When(grant.Is(byPassword)).Doc("The user's password.")
	refresh := s.String("Refresh Token").Was("refresh-token").Sensitive().Env().When(grant.Is(byRefresh)).Doc("A refresh token that was obtained elsewhere.")
	id := s.String("Client ID").Was("client-id").Optional().Env().Doc("The client's id.")
	secret := s.String("Client Secret").Was("client-secret", "Client secret").Sensitive().When(id.Is()).Doc("The client's secret.")
	wishes := map[string]*proc.Prop[string]{
		"scope":    s.String("Scope").Was("scope").Optional().Doc("The scopes to ask for, with spaces between them."),
		"resource": s.String("Resource").Was("resource").Optional().Doc("The resource that the token is for."),
		"audience": s.String("Audience").Was("audience").Optional().Doc("The audience that the token is for."),
	}
	window := s.Duration("Refresh Window").Was("refresh-window").Default("0 s").Doc("How long before it expires a token is renewed.")
	lifetime := s.Duration("Default Expiration Time").Default("1 hour").Doc("How long a token lasts if the server does not say.")
	secure := tlscontext.Declare(s).Was("ssl-context-service").Doc("The certificates to trust, and one to show.")
	versions := declareProtocols(s, http1And2, secure.Is())
	proxy := proxyconfig.Declare(s)
	more := s.Dynamic("FORM.name adds the parameter name to each request.").CheckName(func(name string) error {
		if !strings.HasPrefix(name, formPrefix) || name == formPrefix {
			return errors.New("it must be " + formPrefix + " and the name of a parameter")
		}
		return nil
	}).Strings().Env()
	s.Validate(func() error {
		if grant.Get() == byClient && !id.IsSet() {
			return fmt.Errorf("%q is required for the grant type %s", id.Name(), byClient)
		}
		return checkURL(address.Name(), address.Get())
	})

	return func(c *proc.Ctx) (_ *tokenKeeper, err error) {
		k := &tokenKeeper{c: c, common: url.Values{}, window: window.Get(), lifetime: lifetime.Get(), turn: make(chan struct{}, 1)}
		k.grant = map[string]url.Values{
			byPassword: {"grant_type": {byPassword}, "username": {user.Get()}, "password": {password.Get()}},
			byClient:   {"grant_type": {byClient}},
		}[grant.Get()]
		k.refreshToken = refresh.Get()
		if id.IsSet() && strategy.Get() == inBody {
			k.common = url.Values{"client_id": {id.Get()}, "client_secret": {secret.Get()}}
		} else if id.IsSet() {
			k.authorization = basicAuthorization(id.Get(), secret.Get())
		}
		for name, wish := range wishes {
			if wish.IsSet() {
				k.common.Set(name, wish.Get())
			}
		}
		for name, value := range more.All() {
			k.common.Add(strings.TrimPrefix(name, formPrefix), value)
		}
		k.client = http.Client{
			Transport: route{secure.Get(), proxyconfig.Of(proxy.Get()), protocols(versions.Get()), tokenTimeout}.transport(),
			Timeout:   tokenTimeout,
			// A redirect would carry the secrets to a server that nobody has named.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}
		k.endpoint, err = parseURL(address.Get())
		return k, err
	}
}

const (
	tokenTimeout       = 30 * time.Second
	longestTokenAnswer = 1 << 20
)

type accessToken struct {
	text    string
	renewAt time.Time
}

// A tokenKeeper asks for one token at a time, however many tasks want one.
type tokenKeeper struct {
	c                *proc.Ctx
	client           http.Client
	endpoint         *url.URL
	grant, common    url.Values // grant is nil if there is only a refresh token
	authorization    string
	window, lifetime time.Duration

	current      atomic.Pointer[accessToken]
	turn         chan struct{} // held while asking
	refreshToken string        // guarded by turn
}

// AccessToken implements oauth.Provider.
func (k *tokenKeeper) AccessToken(ctx context.Context) (string, error) {
	select {
	case k.turn <- struct{}{}:
		defer func() { <-k.turn }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if t := k.current.Load(); t != nil && k.c.Now().Before(t.renewAt) {
		return t.text, nil
	}
	t, err := k.renew(ctx)
	if err != nil {
		return "", fmt.Errorf("the service %q got no token from %s: %w", k.c.Name(), placeOf(k.endpoint.String()), err)
	}
	k.current.Store(t)
	return t.text, nil
}

// Rejected implements oauth.Provider.
func (k *tokenKeeper) Rejected(token string) {
	if t := k.current.Load(); t != nil && t.text == token {
		k.current.CompareAndSwap(t, nil)
	}
}

// Close implements io.Closer.
func (k *tokenKeeper) Close() error { k.client.CloseIdleConnections(); return nil }

func (k *tokenKeeper) renew(ctx context.Context) (*accessToken, error) {
	if k.refreshToken != "" {
		t, err := k.ask(ctx, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {k.refreshToken}})
		if err == nil || k.grant == nil {
			return t, err
		}
		k.refreshToken = ""
	}
	return k.ask(ctx, k.grant)
}

var errorCode = regexp.MustCompile(`^[a-z_]{1,40}$`)

func (k *tokenKeeper) ask(ctx context.Context, grant url.Values) (*accessToken, error) {
	form := maps.Clone(k.common)
	maps.Copy(form, grant)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, k.endpoint.String(), strings.NewReader(form.Encode()))
	if err != nil {
		return nil, withoutURL(err)
	}
	request.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Accept": {"application/json"}, "User-Agent": {userAgent}}
	if k.authorization != "" {
		request.Header.Set("Authorization", k.authorization)
	}
	asked := k.c.Now()
	response, err := k.client.Do(request)
	if err != nil {
		return nil, withoutURL(err)
	}
	defer response.Body.Close()
	var answer struct {
		AccessToken  string      `json:"access_token"`
		RefreshToken string      `json:"refresh_token"`
		ExpiresIn    json.Number `json:"expires_in"` // some servers put it in quotes
		Error        string      `json:"error"`
	}
	// No more of the answer than its code goes in a message, since servers echo what they were sent.
	switch err := json.NewDecoder(io.LimitReader(response.Body, longestTokenAnswer)).Decode(&answer); {
	case errorCode.MatchString(answer.Error):
		return nil, fmt.Errorf("it answered %d, %s", response.StatusCode, answer.Error)
	case response.StatusCode/100 != 2:
		return nil, fmt.Errorf("it answered %d", response.StatusCode)
	case err != nil || answer.AccessToken == "":
		return nil, errors.New("its answer is not JSON with an access_token")
	}
	lifetime := k.lifetime
	if seconds, err := answer.ExpiresIn.Float64(); err == nil {
		lifetime = time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	k.refreshToken = cmp.Or(answer.RefreshToken, k.refreshToken)
	return &accessToken{answer.AccessToken, asked.Add(lifetime - k.window)}, nil
}
