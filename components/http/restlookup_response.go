package http

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"

	"millrace/lang/el"
	"millrace/lang/recordpath"
	"millrace/proc"
	"millrace/record"
)

const maxLookupResponse = 16 << 20

// ask returns the record that a request finds, or nil.
func (l *restLookup) ask(request *http.Request, scope el.Scope) (*record.Record, error) {
	status, body, err := l.fetch(request)
	if status == http.StatusUnauthorized && l.tokens.IsSet() {
		l.tokens.Get().Rejected(strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer "))
	}
	switch {
	case err != nil:
		return nil, proc.Retry(err)
	case !l.handling.IsSet() && (status == http.StatusNotFound || status == http.StatusGone):
		return nil, nil
	case status/100 != 2 && l.handling.Get() != anyStatus:
		return nil, fmt.Errorf("the server answered %d with %s", status, proc.Quote(string(body)))
	case len(body) > maxLookupResponse:
		return nil, fmt.Errorf("the response is larger than %d MB", maxLookupResponse>>20)
	case len(body) == 0:
		return nil, nil
	}
	first, err := firstRecord(l.reader.Get(), responseSource{scope, body})
	if err != nil {
		return nil, fmt.Errorf("the response, of status %d, cannot be read: %w", status, err)
	}
	if first == nil || !l.path.IsSet() {
		return first, nil
	}
	return selectRecord(l.path.Get(), first)
}

// fetch reads at most one byte more than a response may have.
func (l *restLookup) fetch(request *http.Request) (status int, body []byte, err error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	dog := &watchdog{cancel: cancel}
	defer dog.end()
	response, err := l.client.Do(request.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { dog.watch(nil) },
		GotConn: func(httptrace.GotConnInfo) { dog.watch(l.readTimeout) },
	})))
	if err != nil {
		return 0, nil, dog.explain(withoutURL(err))
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(watched{response.Body, dog, l.readTimeout, nil}, maxLookupResponse+1))
	return response.StatusCode, body, err
}

type responseSource struct {
	el.Scope
	body []byte
}

func (s responseSource) Open() *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(s.body), 0, int64(len(s.body)))
}

func firstRecord(reading record.Reading, src record.Source) (*record.Record, error) {
	reader, err := reading.NewReader(src)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	var batch record.Batch
	if err := reader.Read(&batch); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return batch.Rows()[0].Clone(), nil
}

func selectRecord(path *recordpath.Path, in *record.Record) (*record.Record, error) {
	results, err := new(recordpath.Evaluator).Eval(path, in)
	if err != nil || len(results) == 0 || results[0].Value.IsMissing() {
		return nil, err
	}
	first := results[0]
	if nested := first.Value.Record(); nested != nil {
		return nested, nil
	}
	field := record.Field{Name: first.Name, Type: first.Type}
	if field.Type == nil || first.Computed {
		field.Type = recordpath.TypeOf(first.Value)
	}
	return record.NewRecord(record.NewSchema(field), first.Value), nil
}
