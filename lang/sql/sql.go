// Package sql runs queries in Apache Calcite's dialect over records.
//
// [Parse] checks all that can be checked without a schema, and [Query.Bind] makes a [Plan] for the tables' schemas.
// A plan is a source of rows and a chain of stages that they are pushed through. Its expressions are closures.
// A stage that must remember rows keeps them in a [spill.Sorter], so memory does not grow with their number.
//
// Inside the package a fault is a panic, which the exported functions return as an error.
package sql

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"millrace/lang/unwind"
	"millrace/record"
)

// Limits on a query, and on what it computes.
const (
	MaxLength       = 1 << 20  // bytes of a query
	MaxNesting      = 500      // expressions, joins and queries within one another
	MaxGroupingSets = 4096     // of one GROUP BY
	MaxRounds       = 10_000   // of a recursive query
	MaxText         = 64 << 20 // bytes of one computed text
)

// Error is a fault at a place in a query.
type Error struct {
	Line, Column int // from 1; columns count characters
	Err          error
}

func (e *Error) Error() string {
	return fmt.Sprintf("at line %d, column %d of the query, %v", e.Line, e.Column, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// A pos is a byte offset in the query.
type pos int

// nowhere is the place of a fault that is not the query's, such as a reader's.
const nowhere pos = -1

type fault struct {
	at  pos
	err error
}

func (p pos) failf(format string, args ...any) { panic(fault{p, fmt.Errorf(format, args...)}) }

func (p pos) check(err error) {
	if err != nil {
		panic(fault{p, err})
	}
}

// attempt calls f, and returns the fault with which it panics.
func attempt(f func()) (failed *fault) {
	defer unwind.On(func(r fault) { failed = &r })
	f()
	return nil
}

func (q *Query) errorOf(f *fault) error {
	if f == nil {
		return nil
	} else if f.at == nowhere {
		return f.err
	}
	before := q.text[:f.at]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return &Error{1 + strings.Count(before, "\n"), 1 + utf8.RuneCountInString(line), f.err}
}

// A Query is a parsed statement. It is safe for concurrent use.
type Query struct {
	text   string
	tables []string
	root   query
	last   atomic.Pointer[Plan]
}

// Parse reads a query over tables with the given names. A fault in it is an *Error.
func Parse(text string, tables ...string) (*Query, error) {
	if len(text) > MaxLength {
		return nil, fmt.Errorf("the query is longer than %d MB", MaxLength>>20)
	} else if !utf8.ValidString(text) {
		return nil, errors.New("the query is not UTF-8 text")
	}
	q := &Query{text: text, tables: tables}
	if err := q.errorOf(attempt(func() { q.root = newParser(text, tables).statement() })); err != nil {
		return nil, err
	}
	return q, nil
}

// Options are what a plan depends on, apart from schemas.
type Options struct {
	// Zone is where timestamps are taken apart and put together; nil means the machine's.
	Zone *time.Location
	// Precision and Scale, if not nil, are those of a decimal for which the query gives none.
	Precision, Scale *int
}

// A Plan is a query that is ready to run on tables with certain schemas. It is safe for concurrent use.
type Plan struct {
	query    *Query
	schemas  []*record.Schema
	settings settings

	root   *relation
	schema *record.Schema
	open   bool // the type of some column shows only in its values
	slots  int
}

// Bind returns the plan for tables with these schemas, in the order of their names. It makes a new one only
// if they or the options differ from the last call's.
func (q *Query) Bind(opts Options, schemas ...*record.Schema) (*Plan, error) {
	settings := settingsOf(opts)
	if last := q.last.Load(); last != nil && last.fits(settings, schemas) {
		return last, nil
	}
	p := &Plan{query: q, schemas: schemas, settings: settings}
	err := q.errorOf(attempt(func() {
		b := &binder{settings: settings, schemas: schemas, named: map[*namedQuery]*relation{}, working: map[*namedQuery]*recursion{}}
		p.root = q.root.bind(b, nil)
		p.schema, p.open = resultSchema(p.root.columns)
		p.slots = b.slots
	}))
	if err != nil {
		return nil, err
	}
	q.last.Store(p)
	return p, nil
}

func (p *Plan) fits(s settings, schemas []*record.Schema) bool {
	for i := range schemas {
		if !p.schemas[i].Equal(schemas[i]) {
			return false
		}
	}
	return p.settings == s
}

func resultSchema(columns []column) (_ *record.Schema, open bool) {
	fields, taken := make([]record.Field, len(columns)), map[string]bool{}
	for i, c := range columns {
		if taken[c.name] {
			c.at.failf("the result has two columns named %q. Rename one with AS", c.name)
		}
		taken[c.name] = true
		fields[i] = record.Field{Name: c.name, Type: storedType(c.typ), Required: c.required}
		open = open || isOpen(c.typ)
	}
	return record.NewSchema(fields...), open
}
