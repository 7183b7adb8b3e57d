package cli

import (
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/unelide/unelide/internal/testing/fakeprovider"
	"github.com/unelide/unelide/internal/testing/testenv"
)

// TestRunScript runs shell scripts as clients, with a fake provider at $PROVIDER.
func TestRunScript(t *testing.T) {
	testenv.Program(t, "sh")
	testenv.Program(t, "curl")
	provider := httptest.NewServer(fakeprovider.New(fakeprovider.Config{}))
	t.Cleanup(provider.Close)
	testscript.Run(t, testscript.Params{
		Files: []string{filepath.Join("testdata", "run.txtar"), filepath.Join("testdata", "setup.txtar")},
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("PROVIDER", provider.URL)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": cmdExits},
	})
}
