package engine

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestDataFolderFollowsTheSystem(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	for _, tc := range []struct{ goos, xdg, local, want string }{
		{"linux", "", "", ".local/share"},
		{"linux", "relative", "", ".local/share"},
		{"linux", filepath.Join(home, "data"), "", "data"},
		{"darwin", "", "", "Library/Application Support"},
		{"windows", "", filepath.Join(home, "Local"), "Local"},
		{"windows", "", "", "AppData/Local"},
	} {
		t.Setenv("XDG_DATA_HOME", tc.xdg)
		t.Setenv("LOCALAPPDATA", tc.local)
		got, err := dataFolder(tc.goos)
		if want := filepath.Join(home, tc.want); got != want || err != nil {
			t.Errorf("%+v: got %q, %v, want %q", tc, got, err, want)
		}
	}
}

func TestConnectionStringsNeverBecomeFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, location := range []string{
		"mysql://ann:pw@db/x", "Postgres://ann:pw@db/x", "postgres:/ann:pw@db/x", `"postgres://ann:pw@db/x"`, "host=db password=pw",
	} {
		if _, err := Open(t.Context(), location); err == nil || strings.Contains(err.Error(), "pw") {
			t.Errorf("%s: got error %v, want a refusal without the password", location, err)
		}
	}
}
