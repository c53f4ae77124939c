package api

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"millrace/internal/auth"
	"millrace/internal/flow"
	"millrace/internal/live"
	"millrace/internal/policy"
	"millrace/internal/proxy"
	"millrace/internal/refusal"
	"millrace/lang/words"
	"millrace/proc"
)

const (
	// MaxBody is the size of the largest request body, except for flow definitions.
	MaxBody = 16 << 20
	// MaxNesting is how deeply a JSON body may nest. A process group within another takes two levels.
	MaxNesting = 2*flow.MaxDepth + 50
)

// A call is one request. It sees one version of the flow throughout, and after an edit the one that it made.
type call struct {
	*Server
	w     http.ResponseWriter
	r     *http.Request
	route *route
	user  string
	base  string // the URL of the API
	view  *live.View
	seen  *sighting

	caller  auth.Caller // user is its Identity
	token   auth.Token
	outside proxy.Outside
	// isStranger says that it is a peer's, who has not signed in. It has no user and no rights.
	isStranger bool
	// isAlone says that it answers for this node of a cluster only.
	isAlone bool
	lacking *absentees

	access *policy.Access
	rules  *policy.Rules // see [withRules]

	params map[string]string
	query  url.Values
	// badQuery is the first query parameter that could not be read. respond reports it, so a handler that
	// only reads need not; one that changes something checks it first.
	badQuery error
}

func (c *call) ctx() context.Context { return c.r.Context() }

// path returns a parameter of the route's pattern.
func (c *call) path(name string) string { return c.params[name] }

// uri returns the absolute URL of a path below Prefix.
func (c *call) uri(path ...string) string { return c.base + "/" + strings.Join(path, "/") }

func queryValue[T any](c *call, name string, otherwise T, want string, parse func(string) (T, error)) T {
	text := c.query.Get(name)
	if text == "" {
		return otherwise
	}
	value, err := parse(text)
	if err != nil && c.badQuery == nil {
		c.badQuery = refusal.Invalid("The query parameter %s is %s, which is not %s", name, proc.Quote(text), want)
	}
	return value
}

// flag returns a query parameter that is true or false.
func (c *call) flag(name string, otherwise bool) bool {
	return queryValue(c, name, otherwise, "true or false", strconv.ParseBool)
}

// count returns a query parameter that is a whole number from 0 up.
func (c *call) count(name string, otherwise int) int {
	return queryValue(c, name, otherwise, "a whole number from 0 up", func(text string) (int, error) {
		n, err := strconv.ParseUint(text, 10, strconv.IntSize-2)
		return int(n), err
	})
}

// checkQuery refuses a query parameter that an exact route has not declared.
func (c *call) checkQuery() error {
	if !c.route.isExact {
		return nil
	}
	var known []string
	for _, p := range c.route.query {
		known = append(known, p.name)
	}
	for _, name := range slices.Sorted(maps.Keys(c.query)) {
		if !slices.Contains(known, name) {
			return refusal.Invalid("The query parameter %s is unknown. This route takes %s", proc.Quote(name), cmp.Or(words.List(known), "none"))
		}
	}
	return nil
}

// checkID refuses the id of a body that is neither left out nor that of what the path names.
func (c *call) checkID(what, given, found string) error {
	if given != "" && given != found && given != c.path("id") {
		return refusal.Invalid("The %s id in the body is not the one in the path", what)
	}
	return nil
}

// body returns the request's body, which fails past the route's limit.
func (c *call) body() (io.Reader, error) {
	if c.r.ContentLength > c.route.maxBody {
		return nil, &http.MaxBytesError{Limit: c.route.maxBody}
	}
	c.r.Body = http.MaxBytesReader(c.w, c.r.Body, c.route.maxBody)
	return c.r.Body, nil
}

// jsonBody returns a body that is declared to be JSON, or is empty.
func (c *call) jsonBody() ([]byte, error) {
	body, err := c.body()
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, refusal.Invalid("The body could not be read: %w", err)
	}
	if media, _, _ := mime.ParseMediaType(c.r.Header.Get("Content-Type")); len(data) > 0 && media != "application/json" {
		return nil, statusError{http.StatusUnsupportedMediaType, "The body must be JSON, with the Content-Type application/json"}
	}
	return data, nil
}

func (c *call) readJSON(into any) error {
	data, err := c.jsonBody()
	if err != nil {
		return err
	}
	return decode(data, into, json.RejectUnknownMembers(c.route.isExact))
}

// decode reads a body, of which an empty one is an empty object. Its errors quote no value, which may be a secret.
func decode(data []byte, into any, options ...json.Options) error {
	if data = bytes.TrimPrefix(data, []byte("\ufeff")); len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	err := checkNesting(data)
	if err == nil {
		err = json.Unmarshal(data, into, append(options, lenient)...)
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return refusal.Invalid("The body is not valid JSON, at byte %d: %w", syntax.ByteOffset+1, syntax.Err)
	} else if meaning, ok := errors.AsType[*json.SemanticError](err); ok && errors.Is(err, json.ErrUnknownName) {
		return unknownField(meaning)
	} else if ok {
		return refusal.Invalid("The body has the wrong kind of value at %s", proc.Quote("/"+strings.TrimPrefix(string(meaning.JSONPointer), "/")))
	}
	return err
}

func unknownField(err *json.SemanticError) error {
	var known []string
	for _, f := range jsonFields(err.GoType) {
		known = append(known, f.name)
	}
	return refusal.Invalid("The body has the unknown field %s. In its place can be %s", proc.Quote(string(err.JSONPointer)), words.List(known))
}

func checkNesting(data []byte) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data))
	for {
		if _, err := decoder.ReadToken(); err != nil || decoder.StackDepth() == 0 {
			return err
		}
		if decoder.StackDepth() > MaxNesting {
			return refusal.Invalid("The body nests more than %d deep", MaxNesting)
		}
	}
}
