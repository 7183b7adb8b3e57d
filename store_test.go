package unelide

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func openStore(t *testing.T, location string) *Store {
	t.Helper()
	s, err := Open(t.Context(), location)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

func TestOpenFindsTheCommandsDefaultStore(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("XDG_DATA_HOME", folder)
	named := filepath.Join(folder, "named.db")
	for variable, want := range map[string]string{"": filepath.Join(folder, "unelide", "unelide.db"), named: named} {
		t.Setenv("UNELIDE_STORE", variable)
		openStore(t, "")
		if _, err := os.Stat(want); err != nil {
			t.Errorf("UNELIDE_STORE=%s: got %v, want a store there", variable, err)
		}
	}
}

func TestOpenRefusesAnotherKindOfFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notes.txt")
	if err := os.WriteFile(path, []byte("my notes\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("got the error %v, want one that names %s", err, path)
	}
}
