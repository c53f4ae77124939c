package javaregex

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestAllowanceGrowsWithTheInput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var a Allowance
		for range 100 {
			if err := a.Passed(1 << 20); err != nil {
				t.Fatal(err)
			}
			time.Sleep(4 * time.Second)
		}
		time.Sleep(2 * time.Minute)
		if err := a.Passed(1); !errors.Is(err, ErrTooCostly) {
			t.Errorf("got %v", err)
		}
	})
}

func TestManySlowSearchesAreRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		matches := 0
		err := MustCompile(`a*b|a`).Each(strings.Repeat("a", 2000), func(Match) bool {
			matches++
			time.Sleep(time.Second)
			return true
		})
		if !errors.Is(err, ErrTooCostly) || matches > 10 {
			t.Errorf("got %v after %d matches", err, matches)
		}
	})
}

func TestEverythingNeedsNoAutomaton(t *testing.T) {
	for pattern, want := range map[string]Match{`(?s)(^.*$)`: {0, 4, 0, 4}, `(?s:^.*$)`: {0, 4}} {
		re := MustCompile(pattern)
		if got, _ := re.FindMatch("a\nb\n"); !slices.Equal(got, want) || re.exact != nil {
			t.Errorf("%s matches %v, on %T", pattern, got, re.fast)
		}
	}
	for _, pattern := range []string{`^.*$`, `(?s)^.*?$`, `(?sm)^.*$`, `(?s)^.+$`} {
		if MustCompile(pattern).exact == nil {
			t.Errorf("%s is taken for the whole text", pattern)
		}
	}
}
