package http

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"

	"millrace/components/internal/netio"
	"millrace/flowfile"
	"millrace/proc"
)

func (p *invoker) each(c *proc.Ctx, f *proc.File) error {
	switch err := (&call{invoker: p, c: c, file: f, scope: f}).run(); {
	case err == nil:
	case c.Context().Err() != nil:
		return c.Context().Err()
	default:
		f.Fail(err)
		f.Set(exceptionClassAttribute, exceptionClass(err))
	}
	return nil
}

func (p *invoker) poll(c *proc.Ctx, out *proc.Out) error {
	return (&call{invoker: p, c: c, source: out, scope: c.Environment()}).run()
}

// invalidRequest marks an error that has kept a request from being made.
type invalidRequest struct{ error }

func (e invalidRequest) Unwrap() error { return e.error }

// exceptionClass names a cause as NiFi does, since flows route by it.
func exceptionClass(err error) string {
	operation, _ := errors.AsType[*net.OpError](err)
	switch {
	case is[invalidRequest](err):
		return "java.lang.IllegalArgumentException"
	case is[*net.DNSError](err):
		return "java.net.UnknownHostException"
	case is[timeout](err) || netio.IsTimeout(err):
		return "java.net.SocketTimeoutException"
	case is[*tls.CertificateVerificationError](err) || operation != nil && operation.Op == "remote error":
		return "javax.net.ssl.SSLHandshakeException"
	case operation != nil && (operation.Op == "dial" || operation.Op == "proxyconnect"):
		return "java.net.ConnectException"
	}
	return "java.io.IOException"
}

func is[T error](err error) bool { _, ok := errors.AsType[T](err); return ok }

// run makes the request and routes what comes of it.
func (k *call) run() error {
	defer k.loan.end()
	if err := k.prepare(); err != nil {
		return invalidRequest{err}
	}
	if err := k.authorize(); err != nil {
		return err
	}
	began := k.c.Now()
	r, err := k.fetch()
	if err == nil {
		defer r.body.Close()
		err = k.accept(r, []attribute{
			{statusCodeAttribute, strconv.Itoa(r.code)}, {statusMessageAttribute, r.message},
			{requestURLAttribute, withoutSecrets(k.address)}, {responseURLAttribute, r.url},
			{durationAttribute, strconv.FormatInt(k.c.Now().Sub(began).Milliseconds(), 10)}, {transactionAttribute, flowfile.NewUUID().String()},
		})
	}
	if err != nil {
		return fmt.Errorf("%s %s: %w", k.request.Method, placeOf(k.address), err)
	}
	return nil
}

func (r *reply) succeeded() bool { return r.code/100 == 2 }

func (k *call) accept(r *reply, status []attribute) error {
	if r.code == http.StatusUnauthorized && k.refresh.Get() == onUnauthorized {
		k.tokens.Get().Rejected(k.token)
	}
	if k.file == nil && k.bodyAttribute.IsSet() {
		k.file = k.source.New().Received(placeOf(k.address))
	}
	var body io.Reader = r.body
	if k.alwaysRespond.Get() || r.succeeded() && !k.bodyAttribute.IsSet() {
		response := k.newResponse()
		setAll(response, status)
		if err := k.fill(response, r); err != nil {
			return err
		}
		body = response.To(k.response).Open()
	}
	if k.file != nil {
		setAll(k.file, status)
		return k.routeRequest(r, body)
	}
	if !r.succeeded() {
		if k.c.Yield(); !k.alwaysRespond.Get() {
			return fmt.Errorf("it answered %d %s", r.code, r.message)
		}
	}
	return nil
}

func (k *call) newResponse() *proc.File {
	if k.source != nil {
		return k.source.New().Received(placeOf(k.address))
	}
	return k.file.Child(proc.Content{}).Fetched(placeOf(k.address))
}

func (r *reply) setHeaders(f *proc.File, prefix string) {
	for _, a := range r.attributes {
		f.Set(prefix+a.name, a.value)
	}
	if r.peer != "" {
		f.Set(remoteDNAttribute, r.peer)
	}
}

func (k *call) fill(response *proc.File, r *reply) error {
	r.setHeaders(response, "")
	if k.naming.Get() == "URL_PATH" && k.request.Method == http.MethodGet {
		path := strings.TrimSuffix(k.request.URL.EscapedPath(), "/")
		if name := path[strings.LastIndexByte(path, '/')+1:]; name != "" {
			response.Set("filename", name)
		}
	}
	if k.ignoreBody.Get() {
		return nil
	}
	if mediaType := r.header.Get("Content-Type"); mediaType != "" {
		response.Set("mime.type", headerText(mediaType))
	}
	return response.WriteFrom(r.body)
}

func (k *call) routeRequest(r *reply, body io.Reader) error {
	f := k.file
	if (k.bodyAttribute.IsSet() || !r.succeeded()) && !k.ignoreBody.Get() {
		if err := k.setBodyAttribute(r, body); err != nil {
			return err
		}
	}
	if k.headersToRequest.Get() {
		prefix, err := k.headerPrefix.For(f)
		if err != nil {
			return err
		}
		r.setHeaders(f, strings.TrimSpace(prefix))
	}
	if hasBody(k.request.Method) {
		f.Sent(placeOf(k.address))
	}
	switch {
	case r.succeeded():
		f.To(k.original)
	case r.code/100 == 5:
		f.To(k.retry)
	case k.penalize.Get():
		f.To(k.noRetry).Penalize()
	default:
		f.To(k.noRetry)
	}
	if k.source != nil && !r.succeeded() {
		k.c.Yield()
	}
	return nil
}

func (k *call) setBodyAttribute(r *reply, body io.Reader) error {
	const ofAnError, mostWhole = 256, 1 << 20
	name, err := k.bodyAttribute.For(k.file)
	if err != nil {
		return err
	}
	limit, whole := cmp.Or(k.bodyAttributeSize.Get(), ofAnError), r.succeeded() && !k.bodyAttributeSize.IsSet()
	if whole {
		limit = mostWhole + 1
	}
	data, err := io.ReadAll(io.LimitReader(body, int64(limit)))
	if err != nil {
		return err
	} else if whole && len(data) > mostWhole {
		return fmt.Errorf("the response is over 1 MB, which is too much for an attribute. Unset %q, or cut it with %q", k.bodyAttribute.Name(), k.bodyAttributeSize.Name())
	}
	text, err := charsetOf(r.header.Get("Content-Type")).NewDecoder().Bytes(data)
	k.file.Set(cmp.Or(name, responseBodyAttribute), string(text))
	return err
}
