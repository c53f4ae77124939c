package http

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"millrace/lang/javaregex"
	"millrace/proc"
	"millrace/service/oauth"
	"millrace/service/proxyconfig"
	"millrace/service/tlscontext"
)

func init() { proc.Register("org.apache.nifi.processors.standard.InvokeHTTP", invokeHTTP) }

const (
	userAgent   = "Millrace"
	fieldPrefix = "post:form:"
)

// An invoker is InvokeHTTP's settings.
type invoker struct {
	method, url *proc.PerFile[string]

	// The connection.
	noHTTP2                                                *proc.Prop[string]
	secure                                                 *proc.Service[tlscontext.Provider]
	connectTimeout, readTimeout, writeTimeout, idleTimeout *proc.Prop[time.Duration]
	idleConnections                                        *proc.Prop[int]
	proxy                                                  func() proxyconfig.Proxy
	client                                                 *proc.Resource[*client]

	// Who is asking.
	tokens                  *proc.Service[oauth.Provider]
	refresh, user, password *proc.Prop[string]
	digest                  *proc.Prop[bool]

	// The request.
	sendBody, formFilename, chunked *proc.Prop[bool]
	formName, contentType, agent    *proc.PerFile[string]
	contentEncoding, date           *proc.Prop[string]
	headerPattern                   *proc.Prop[*javaregex.Regexp]
	headers, fields                 []*proc.PerFile[string]

	// The response.
	bodyAttribute, headerPrefix                                  *proc.PerFile[string]
	bodyAttributeSize                                            *proc.Prop[int]
	ignoreBody, cache, alwaysRespond, headersToRequest, penalize *proc.Prop[bool]
	cacheSize                                                    *proc.Prop[int64]
	cookies, naming, redirects                                   *proc.Prop[string]

	original, response, retry, noRetry *proc.Rel
}

const (
	statusCodeAttribute     = "invokehttp.status.code"
	statusMessageAttribute  = "invokehttp.status.message"
	responseBodyAttribute   = "invokehttp.response.body"
	requestURLAttribute     = "invokehttp.request.url"
	durationAttribute       = "invokehttp.request.duration"
	responseURLAttribute    = "invokehttp.response.url"
	transactionAttribute    = "invokehttp.tx.id"
	remoteDNAttribute       = "invokehttp.remote.dn"
	exceptionClassAttribute = "invokehttp.java.exception.class"
	exceptionTextAttribute  = "invokehttp.java.exception.message"
)

func invokeHTTP(s *proc.Spec) proc.Run {
	s.Doc("Sends an HTTP request for each FlowFile, or with no incoming connection, on its schedule.\n\n" +
		"POST, PUT and PATCH send the FlowFile's content. The response becomes a new FlowFile, with an attribute for each of its headers, " +
		"spelled as the server sent it. A header's value with a line break in it fails the FlowFile, and nothing is sent.").Stable()
	s.Tags("rest", "api", "get", "post", "client", "download", "webhook")
	p := &invoker{
		method: s.String("HTTP Method").Default("GET").Doc("The method, such as GET or POST.").PerFile(),
		url:    s.String("HTTP URL").Was("Remote URL").Doc("Where to send the request. Spaces and the like are encoded.").PerFile(),
	}
	p.declareConnection(s)
	p.declareCredentials(s)
	p.declareRequest(s)
	p.declareResponse(s)
	p.declareOutcomes(s)
	p.client = proc.Open(s, p.newClient)
	s.Validate(func() error {
		if text, ok := p.url.Constant(); ok {
			return checkURL(p.url.Name(), text)
		}
		return nil
	})
	return proc.EachOrSource(p.each, p.poll)
}

// capitalBool declares one of the properties that NiFi stores as True or False.
func capitalBool(s *proc.Spec, name string) *proc.Prop[string] {
	return s.Enum(name, "True", "False").WasValue("true", "True").WasValue("false", "False")
}

func (p *invoker) declareConnection(s *proc.Spec) {
	p.noHTTP2 = capitalBool(s, "HTTP/2 Disabled").Was("disable-http2").Default("False").Doc("Speak only HTTP/1.1, also over TLS.")
	p.secure = tlscontext.Declare(s).Doc("The certificates to trust in place of the system's, and one to show.")
	p.connectTimeout = s.Duration("Connection Timeout").Default("5 secs").Doc("How long connecting may take, with any TLS handshake.")
	p.readTimeout = s.Duration("Socket Read Timeout").Was("Read Timeout").Default("15 secs").Doc("How long the server may stay silent.")
	p.writeTimeout = s.Duration("Socket Write Timeout").Default("15 secs").Doc("How long the server may take none of the request.")
	p.idleTimeout = s.Duration("Socket Idle Timeout").Was("idle-timeout").Default("5 mins").Doc("How long an unused connection is kept.")
	p.idleConnections = s.Int("Socket Idle Connections").Was("max-idle-connections").Default("5").Check(proc.AtLeast(0)).Doc("How many unused connections are kept.")
	p.proxy = declareOwnProxy(s)
}

func checkUser(user string) error {
	if strings.Contains(user, ":") {
		return errors.New("which has a colon")
	}
	return nil
}

const onUnauthorized = "ON_UNAUTHORIZED_RESPONSE"

func (p *invoker) declareCredentials(s *proc.Spec) {
	p.tokens = proc.Use[oauth.Provider](s, "Request OAuth2 Access Token Provider").Was("oauth2-access-token-provider").Optional().Doc("Gives the bearer token.")
	p.refresh = s.Enum("OAuth2 Access Token Refresh Strategy", "ON_TOKEN_EXPIRATION", onUnauthorized).Default("ON_TOKEN_EXPIRATION").When(p.tokens.Is()).
		Doc("Whether a response of 401 also ends a token. That request is not repeated.")
	p.user = s.String("Request Username").Was("Basic Authentication Username").Optional().Check(checkUser).Doc("The user, for Basic or Digest authentication.")
	p.password = s.String("Request Password").Was("Basic Authentication Password").Optional().Sensitive().Doc("The user's password.")
	p.digest = s.Bool("Request Digest Authentication Enabled").Was("Digest Authentication").Default("false").When(p.user.Is()).Doc("Use Digest in place of Basic.")
	s.Validate(func() error {
		switch {
		case p.tokens.IsSet() && p.user.IsSet():
			return fmt.Errorf("%q and %q are both set. Unset one", p.tokens.Name(), p.user.Name())
		case p.password.IsSet() && !p.user.IsSet():
			return fmt.Errorf("%q is set without %q", p.password.Name(), p.user.Name())
		}
		return nil
	})
}

// declareRequest makes nothing depend on the method, as NiFi's form does, since that may be an expression.
func (p *invoker) declareRequest(s *proc.Spec) {
	p.sendBody = s.Bool("Request Body Enabled").Was("send-message-body").Default("true").Doc("Send the content with POST, PUT and PATCH.")
	p.formName = s.String("Request Multipart Form-Data Name").Was("form-body-form-name").Optional().Doc("Send a multipart form, with the content in a part of this name.").PerFile()
	p.formFilename = s.Bool("Request Multipart Form-Data Filename Enabled").Was("set-form-filename").Default("true").When(p.formName.Is()).Doc("Give that part the FlowFile's filename.")
	p.chunked = s.Bool("Request Chunked Transfer-Encoding Enabled").Was("Use Chunked Encoding").Default("false").Doc("Send the body in chunks, without its length.")
	p.contentEncoding = s.Enum("Request Content-Encoding", "DISABLED", "GZIP").Was("Content-Encoding").Default("DISABLED").Doc("Whether to compress the body.")
	p.contentType = s.String("Request Content-Type").Was("Content-Type").Default("${mime.type}").AllowEmpty().Doc("The content's type. If it comes out empty, application/octet-stream.").PerFile()
	p.date = capitalBool(s, "Request Date Header Enabled").Was("Include Date Header").Default("True").Doc("Send a Date header.")
	p.headerPattern = proc.Parsed(s, "Request Header Attributes Pattern", func(text string) (*javaregex.Regexp, error) {
		return javaregex.Compile(strings.TrimSpace(text))
	}).Was("Attributes to Send").Optional().AllowEmpty().Doc("Attributes whose whole name matches are sent as headers, unless a setting gives that header.")
	p.agent = s.String("Request User-Agent").Was("Useragent").Optional().AllowEmpty().Doc("The User-Agent header, in place of " + userAgent + ".").PerFile()
	added := s.Dynamic("A header and its value. A name like " + fieldPrefix + "NAME adds a field to a multipart form instead.").CheckName(func(name string) error {
		if strings.HasPrefix(name, fieldPrefix) {
			return nil
		}
		return checkHeaderName(name)
	}).Strings().PerFile()
	s.Validate(func() error {
		for _, property := range added.All() {
			if strings.HasPrefix(property.Name(), fieldPrefix) {
				p.fields = append(p.fields, property)
			} else {
				p.headers = append(p.headers, property)
			}
		}
		switch {
		case len(p.fields) > 0 && p.sendBody.Get() && !p.formName.IsSet():
			return fmt.Errorf("It sends a form, so the content needs a %q. Set that, or set %q to false", p.formName.Name(), p.sendBody.Name())
		case p.formName.IsSet() && !p.sendBody.Get():
			return fmt.Errorf("%q is set, but %q is false", p.formName.Name(), p.sendBody.Name())
		}
		return nil
	})
}

func (p *invoker) declareResponse(s *proc.Spec) {
	p.bodyAttribute = s.String("Response Body Attribute Name").Was("Put Response Body In Attribute").Optional().
		Doc("Put the body in this attribute of the request's FlowFile, and make no new one.").PerFile()
	p.bodyAttributeSize = s.Int("Response Body Attribute Size").Was("Max Length To Put In Attribute").FaultyDefault("256").Check(proc.AtLeast(1)).When(p.bodyAttribute.Is()).
		Doc("Cut the body to so many bytes. If unset, that of a success is kept whole, and fails the FlowFile if it is over 1 MB.")
	p.ignoreBody = s.Bool("Response Body Ignored").Was("ignore-response-content").Default("false").Doc("Do not read the body.")
	p.cache = s.Bool("Response Cache Enabled").Was("use-etag").Default("false").Doc("Keep the responses to GET, and use them again as far as Cache-Control, ETag and Last-Modified allow.")
	p.cacheSize = s.Size("Response Cache Size").Was("etag-max-cache-size").Default("10MB").When(p.cache.Is("true")).Doc("The memory for those responses.")
	p.cookies = s.Enum("Response Cookie Strategy", "DISABLED", "ACCEPT_ALL").Was("cookie-strategy").Default("DISABLED").Doc("Whether to keep cookies and send them back, until the processor stops.")
	p.alwaysRespond = s.Bool("Response Generation Required").Was("Always Output Response").Default("false").Doc("Make a FlowFile of the response, whatever its status.")
	p.naming = s.Enum("Response FlowFile Naming Strategy", "RANDOM", "URL_PATH").Was("flow-file-naming-strategy").Default("RANDOM").
		Doc("URL_PATH names the response to a GET after the end of the URL's path. Otherwise it has the request's filename, or a new one.")
	p.headersToRequest = s.Bool("Response Header Request Attributes Enabled").Was("Add Response Headers to Request").Default("false").Doc("Set the response's headers on the request's FlowFile too.")
	p.headerPrefix = s.String("Response Header Request Attributes Prefix").Optional().When(p.headersToRequest.Is("true")).Doc("What goes before the names of those attributes.").PerFile()
	p.redirects = capitalBool(s, "Response Redirects Enabled").Was("Follow Redirects").Default("True").
		Doc("Follow up to 20 redirects. Credentials and sensitive headers go to no other scheme, host or port.")
	p.penalize = s.Bool("Request Failure Penalization Enabled").Was(`Penalize on "No Retry"`).Default("false").Doc("Penalize what goes to No Retry.")
}

func (p *invoker) declareOutcomes(s *proc.Spec) {
	p.original = s.Rel("Original", "The request's FlowFile, after a status of 2xx.")
	p.response = s.Rel("Response", "The response, after a status of 2xx.")
	p.retry = s.Rel("Retry", "The request's FlowFile, penalized, after a status of 5xx.").Failing().Penalizes()
	p.noRetry = s.Rel("No Retry", "The request's FlowFile, after any other status.").Failing()
	s.Failure("Failure", "The request's FlowFile, penalized, if no whole response came.").Penalizes().AlsoWrites(exceptionTextAttribute)
	s.Writes(statusCodeAttribute, "The response's status, such as 404.")
	s.Writes(statusMessageAttribute, "The words after it.")
	s.Writes(responseBodyAttribute, "The first 256 bytes of the body, if the status is not 2xx.")
	s.Writes(requestURLAttribute, "The URL, without a user and password, and with the values of parameters such as api_key and token masked.")
	s.Writes(responseURLAttribute, "Likewise, the URL after any redirects.")
	s.Writes(durationAttribute, "The milliseconds until the response began.")
	s.Writes(transactionAttribute, "An id that the request's and the response's FlowFiles share.")
	s.Writes(remoteDNAttribute, "The subject of the server's certificate.")
	s.Writes(exceptionClassAttribute, "On failure, the Java exception that NiFi has for that cause, such as java.net.ConnectException.")
	s.Writes("mime.type", "The response's Content-Type.")
}
