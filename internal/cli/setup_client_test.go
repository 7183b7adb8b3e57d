package cli

import (
	"io/fs"
	"maps"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/testing/fakeprovider"
	"github.com/unelide/unelide/internal/testing/testenv"
)

// homeFiles reads a home, less the store and what the client writes for itself.
func homeFiles(t *testing.T, home string) map[string]string {
	files := map[string]string{}
	err := filepath.WalkDir(home, func(path string, d fs.DirEntry, err error) error {
		name, _ := filepath.Rel(home, path)
		clients := strings.Contains(name, "claude") && name != ".claude/settings.json" && !strings.HasPrefix(name, ".local/share/unelide")
		if err != nil || d.IsDir() || clients || strings.HasPrefix(d.Name(), "unelide.db") {
			return err
		}
		data, err := os.ReadFile(path)
		files[name] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestSetupARealRunAndUndoLeaveTheHomeAsItWas(t *testing.T) {
	useRealClients(t)
	client := realClients[0]
	testenv.Program(t, client.program())
	upstream := httptest.NewServer(fakeprovider.New(fakeprovider.Config{}))
	defer upstream.Close()
	home := client.home(t, upstream.URL)
	if err := os.WriteFile(filepath.Join(home, ".bashrc"), []byte("# Mine.\r\nalias l=ls"), 0o600); err != nil {
		t.Fatal(err)
	}
	before := homeFiles(t, home)

	cmd := exec.CommandContext(t.Context(), "sh", "-ec",
		`unelide setup claude --yes; . ~/.profile; claude -p Hello. </dev/null; unelide status; unelide setup --undo --yes`)
	cmd.Dir = t.TempDir()
	cmd.Env = append([]string{"HOME=" + home, "SHELL=/bin/bash", "PATH=" + os.Getenv("PATH"), "HTTPS_PROXY=" + upstream.URL}, client.env...)
	output, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "unelide: 1 request") || !strings.Contains(string(output), "of claude-code") {
		t.Fatalf("got error %v and this output, want a request through the proxy:\n%s", err, output)
	}
	if after := homeFiles(t, home); !maps.Equal(after, before) {
		t.Errorf("the home holds %q, want %q", after, before)
	}
}
