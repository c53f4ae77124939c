package http

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"millrace/lang/recordpath"
	"millrace/proc"
	"millrace/record"
	"millrace/service/lookup"
	"millrace/service/oauth"
	"millrace/service/proxyconfig"
	"millrace/service/tlscontext"
)

func init() { proc.RegisterService("org.apache.nifi.lookup.RestLookupService", restLookupService) }

const (
	anyStatus, onlySuccess = "RETURNED", "EVALUATED"
	basicAuth, oauthAuth   = "BASIC", "OAUTH2"
)

// restSettings are RestLookupService's properties.
type restSettings struct {
	url                      *proc.PerFile[string]
	headers                  *proc.PerFileProps[string]
	reader                   *proc.Service[record.Reading]
	path                     *proc.Prop[*recordpath.Path]
	handling, user, password *proc.Prop[string]
	digest                   *proc.Prop[bool]
	tokens                   *proc.Service[oauth.Provider]
	readTimeout              *proc.Prop[time.Duration]
}

func restLookupService(s *proc.Spec) proc.Enable[*restLookup] {
	s.Doc("Sends an HTTP request for each lookup, and gives the first record of the response.\n\n" +
		"Expressions see the lookup's keys, and then the FlowFile's attributes. Three keys shape the request: `" + methodKey + "` is GET, POST, PUT or DELETE, `" +
		bodyKey + "` is the body, and `" + mediaTypeKey + "` its type. A response may have 16 MB, and an empty one finds nothing. " +
		"While the server cannot be reached, the FlowFile stays queued.").Stable()
	s.Tags("enrich", "http", "api", "web", "json")
	p := &restSettings{}
	p.url = s.String("URL").Was("rest-lookup-url").
		Doc("Where to send the request. What an expression gives within the path or the query is percent-encoded, unless the URL itself calls `urlEncode`.").PerFile()
	p.reader = proc.Use[record.Reading](s, "Record Reader").Was("rest-lookup-record-reader").Doc("Parses the response.")
	p.path = proc.Parsed(s, "Record Path", recordpath.Compile).Was("rest-lookup-record-path").Optional().Env().
		Doc("Selects the part of the record to give. A value that is no record becomes the one field of one.")
	p.handling = s.Enum("Response Handling Strategy", anyStatus, onlySuccess).Was("rest-lookup-response-handling-strategy").FaultyDefault(anyStatus).
		Doc("What a status other than 2xx does. `RETURNED` reads the response all the same, and `EVALUATED` fails. If unset, 404 and 410 find nothing, and the others fail.")
	secure := tlscontext.Declare(s).Was("rest-lookup-ssl-context-service").Doc("The certificates to trust in place of the system's, and one to show.")
	proxy := proxyconfig.Declare(s)
	p.declareCredentials(s)
	connectTimeout := s.Duration("Connection Timeout").Was("rest-lookup-connection-timeout").Default("5 secs").Doc("How long connecting may take, with any TLS handshake.")
	p.readTimeout = s.Duration("Read Timeout").Was("rest-lookup-read-timeout").Default("15 secs").Doc("How long the server may stay silent.")
	p.headers = s.Dynamic("A header and its value.").CheckName(checkHeaderName).Strings().PerFile()
	s.Validate(func() error {
		if text, ok := p.url.Constant(); ok {
			return checkURL(p.url.Name(), text)
		}
		return nil
	})

	return func(*proc.Ctx) (*restLookup, error) {
		t := route{secure.Get(), proxyconfig.Of(proxy.Get()), http1And2, connectTimeout.Get()}.transport()
		t.MaxIdleConns, t.MaxIdleConnsPerHost, t.IdleConnTimeout = 16, 16, 5*time.Minute
		l := &restLookup{p, &client{transport: t}}
		l.client.Transport = t
		l.client.CheckRedirect = func(next *http.Request, earlier []*http.Request) error {
			return followRedirect(next, earlier, p.headers.All())
		}
		if p.digest.Get() {
			l.client.Transport = withDigest(t, p.credentials)
		}
		return l, nil
	}
}

func (p *restSettings) declareCredentials(s *proc.Spec) {
	strategy := s.Enum("Authentication Strategy", "NONE", basicAuth, oauthAuth).Was("rest-lookup-authentication-strategy").Default("NONE").Doc("How to sign in.")
	p.tokens = proc.Use[oauth.Provider](s, "OAuth2 Access Token Provider").Was("rest-lookup-oauth2-access-token-provider").When(strategy.Is(oauthAuth)).
		Doc("Gives the bearer token.")
	basic := strategy.Is(basicAuth)
	p.user = s.String("Basic Authentication Username").Was("rest-lookup-basic-auth-username").Optional().When(basic).Env().Check(checkUser).Doc("The user.")
	p.password = s.String("Basic Authentication Password").Was("rest-lookup-basic-auth-password").Optional().When(basic).Sensitive().Env().Doc("The user's password.")
	p.digest = s.Bool("Use Digest Authentication").Was("rest-lookup-digest-auth").Default("false").When(basic).Doc("Use Digest in place of Basic.")
	s.Migrate(func(properties map[string]string) { // old flows have a user and no strategy
		if _, chosen := properties[strategy.Name()]; !chosen && properties[p.user.Name()] != "" {
			properties[strategy.Name()] = basicAuth
		}
	})
	s.Validate(func() error {
		if strategy.Get() == basicAuth && !p.user.IsSet() {
			return fmt.Errorf("%q is required when %q is %s", p.user.Name(), strategy.Name(), basicAuth)
		}
		return nil
	})
}

func (p *restSettings) credentials() (user, password string) {
	return strings.TrimSpace(p.user.Get()), strings.TrimSpace(p.password.Get())
}

// A restLookup is the enabled service.
type restLookup struct {
	*restSettings
	client *client
}

// Close implements io.Closer.
func (l *restLookup) Close() error { return l.client.Close() }

func (*restLookup) RequiredKeys() []string { return nil }

func (l *restLookup) Lookup(c *proc.Ctx, at lookup.Keys) (record.Value, bool, error) {
	return lookup.RecordAsValue(l.LookupRecord(c, at))
}

func (l *restLookup) LookupRecord(c *proc.Ctx, at lookup.Keys) (*record.Record, bool, error) {
	request, err := l.request(c, at)
	if err != nil {
		return nil, false, err
	}
	found, err := l.ask(request, keyScope(at))
	if err != nil {
		return nil, false, fmt.Errorf("%s %s: %w", request.Method, placeOf(request.URL.String()), err)
	}
	return found, found != nil, nil
}
