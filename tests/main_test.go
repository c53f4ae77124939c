// Package tests tests Millrace as a whole: recorded behaviour, tutorials, crashes, and the real binary.
package tests

import (
	"os"
	"testing"
	"time"

	_ "millrace/components/all"
)

func TestMain(m *testing.M) {
	time.Local = time.UTC // as the cases were recorded
	m.Run()
	os.RemoveAll(binaryDir)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
