// Package unwind takes a parser or an evaluator from deep in its recursion back to its entry point,
// so that the functions between need not pass errors along. Every other panic goes on.
package unwind

import "fmt"

type failure struct{ err error }

// With unwinds to the nearest [Catch].
func With(err error) { panic(failure{err}) }

// Fail is [With] for an error that is made as by [fmt.Errorf].
func Fail(format string, args ...any) { With(fmt.Errorf(format, args...)) }

// Catch ends an unwinding and stores its error. It must be deferred.
func Catch(err *error) {
	if f, ok := own[failure](recover()); ok {
		*err = f.err
	}
}

// On ends a panic with a T, and hands that over. It must be deferred, and is for a failure that holds more than an error.
func On[T any](handle func(T)) {
	if value, ok := own[T](recover()); ok {
		handle(value)
	}
}

func own[T any](recovered any) (T, bool) {
	value, ok := recovered.(T)
	if !ok && recovered != nil {
		panic(recovered)
	}
	return value, ok
}
