package testservers

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestAKilledDovecotComesBackWithItsEmailsAndNoLock(t *testing.T) {
	box := Dovecot(t).NewMailbox()
	box.Deliver(t, "Subject: kept\r\n\r\n")
	folder := filepath.Join("mail", box.User)
	_, err := os.Stat(filepath.Join(box.Dir, folder, "dovecot-uidlist"))
	check(t, err)
	lock := box.WriteFile(t, filepath.Join(folder, "dovecot-uidlist.lock"), nil) // as a session leaves it that is killed before it has signed it
	box.Kill()
	if _, err := os.Stat(lock); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("the lock is left: %v", err)
	}
	box.Start(t)
	if all, _ := box.Count(t); all != 1 {
		t.Fatalf("got %d emails", all)
	}
}
