package http

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"

	"millrace/proc"
	"millrace/service/lookup"
)

const methodKey, bodyKey, mediaTypeKey = "request.method", "request.body", "mime.type"

// A keyScope shows expressions a lookup's keys, in front of the attributes.
type keyScope lookup.Keys

func (k keyScope) Attr(name string) (string, bool) {
	if text, ok := lookup.Keys(k).Text(name); ok || k.Attributes == nil {
		return text, ok
	}
	return k.Attributes.Attr(name)
}

func (k keyScope) AttrNames() []string {
	if k.Attributes == nil {
		return k.Names
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(k.Names, k.Attributes.AttrNames()))))
}

func (l *restLookup) request(c *proc.Ctx, at lookup.Keys) (*http.Request, error) {
	method, _ := at.Text(methodKey)
	method = cmp.Or(strings.ToUpper(strings.TrimSpace(method)), http.MethodGet)
	body, _ := at.Text(bodyKey)
	mediaType, _ := at.Text(mediaTypeKey)
	switch needsBody := method == http.MethodPost || method == http.MethodPut; {
	case method == http.MethodGet:
		body = ""
	case !needsBody && method != http.MethodDelete:
		return nil, fmt.Errorf("the key %q is %s, and not GET, POST, PUT or DELETE", methodKey, proc.Quote(method))
	case needsBody && strings.TrimSpace(body) == "":
		return nil, fmt.Errorf("%s needs a body. Give the lookup the key %q", method, bodyKey)
	case body != "" && strings.TrimSpace(mediaType) == "":
		return nil, fmt.Errorf("the body needs a type. Give the lookup the key %q", mediaTypeKey)
	}
	target, err := l.target(keyScope(at))
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(c.Context(), method, target.String(), strings.NewReader(body))
	if err != nil {
		return nil, withoutURL(err)
	}
	headers := newOutgoing()
	if err = headers.put("User-Agent", userAgent); body != "" {
		err = headers.put("Content-Type", mediaType)
	}
	for _, header := range l.headers.All() {
		value, failed := header.For(keyScope(at))
		err = cmp.Or(err, failed, headers.put(header.Name(), value))
	}
	if err != nil {
		return nil, err
	}
	request.Header, request.Host = headers.Header, cmp.Or(headers.Get("Host"), request.Host)
	return request, l.authorize(request)
}

func (l *restLookup) authorize(request *http.Request) error {
	switch {
	case l.tokens.IsSet():
		token, err := l.tokens.Get().AccessToken(request.Context())
		if err != nil {
			return proc.Retry(l.tokens.Blame(err))
		}
		request.Header.Set("Authorization", "Bearer "+token)
	case l.user.IsSet() && !l.digest.Get():
		request.Header.Set("Authorization", basicAuthorization(l.credentials()))
	}
	return nil
}

var (
	pastHost = regexp.MustCompile(`://[^/?#]*[/?#]`)
	// resultMark stands round the results of expressions, until it is known in which part of the URL each is.
	resultMark = uuid.NewString()
)

// target returns the URL, in whose path and query a key stays one value, whatever it holds.
func (l *restLookup) target(scope keyScope) (*url.URL, error) {
	marked, err := l.url.ForEscaped(scope, func(result string) string { return resultMark + result + resultMark })
	if err != nil {
		return nil, err
	}
	text, encodes := "", !strings.Contains(l.url.Text(), "urlEncode")
	for i, part := range strings.Split(marked, resultMark) {
		if i%2 == 1 && encodes && pastHost.MatchString(text) {
			if (part == "." || part == "..") && !strings.Contains(text, "?") {
				return nil, fmt.Errorf("%q would have %q in its path, and so lead elsewhere", l.url.Name(), part)
			}
			part = strings.ReplaceAll(url.QueryEscape(part), "+", "%20")
		}
		text += part
	}
	target, err := parseURL(text)
	if err != nil {
		return nil, fmt.Errorf("%q is not a URL: %w", l.url.Name(), err)
	}
	return target, nil
}
