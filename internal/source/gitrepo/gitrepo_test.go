package gitrepo

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/testing/testenv"
)

func TestWorktreesAndClonesAreOneRepository(t *testing.T) {
	program := testenv.Program(t, "git")
	for _, remote := range []string{"", "git@Example.com:team/app.git"} {
		root, err := filepath.EvalSymlinks(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		git := func(line string) string {
			cmd := exec.Command(program, strings.Fields("-c user.name=t -c user.email=t@example.com "+line)...)
			cmd.Dir, cmd.Env = root, []string{"HOME=" + root, "GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
			out, err := cmd.CombinedOutput()
			if err != nil {
				t.Fatalf("git %s: %v\n%s", line, err, out)
			}
			return strings.TrimSpace(string(out))
		}
		git("init -b trunk app")
		git("-C app commit --allow-empty -m first")
		git("-C app pack-refs --all")
		git("-C app worktree add -b fix/one ../tree")
		git("-C app worktree add --detach ../loose")
		git("clone app copy")
		repo, revision := filepath.Join(root, "app"), git("-C app rev-parse HEAD")
		if err := os.Mkdir(filepath.Join(repo, "sub"), 0o700); err != nil {
			t.Fatal(err)
		}
		if remote != "" {
			git("-C app remote add mirror https://example.com/other/app")
			git("-C app remote add origin " + remote)
			repo = "example.com/team/app"
		}
		for folder, want := range map[string][3]string{
			"app": {repo, "trunk", revision}, "app/sub": {repo, "trunk", revision}, "copy": {repo, "trunk", revision},
			"tree": {repo, "fix/one", revision}, "loose": {repo, "", revision},
			"app/.claude/worktrees/gone/src": {repo}, "app.worktrees/gone": {repo}, "gone": {filepath.Join(root, "gone")},
		} {
			var got [3]string
			got[0], got[1], got[2] = Identify(filepath.Join(root, folder))
			if got != want {
				t.Errorf("remote %q, folder %s: got %q, want %q", remote, folder, got, want)
			}
		}
	}
}

func TestRelativeFolderIsNotLookedUp(t *testing.T) {
	for _, folder := range []string{"", "."} {
		if repo, branch, _ := Identify(folder); repo != folder || branch != "" {
			t.Errorf("Identify(%q) = %q on %q, want the folder itself", folder, repo, branch)
		}
	}
}

func FuzzRemoteURL(f *testing.F) {
	f.Add("[remote \"origin\"]\r\n\turl = \"https://me:pw@example.com/a/b.git\" ; note\n")
	f.Fuzz(func(t *testing.T, config string) {
		if got := NormaliseRemote(remoteURL(config)); strings.ContainsAny(got, "@\n") {
			t.Errorf("got %q, want one line without credentials", got)
		}
	})
}
