package cli

import (
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/unelide/unelide/internal/testing/fakeprovider"
	"github.com/unelide/unelide/internal/testing/testenv"
)

// TestRunScript runs shell scripts as clients, with a fake provider at $PROVIDER.
// Another is at $GATEWAY, with the certificate in gateway.pem.
func TestRunScript(t *testing.T) {
	testenv.Program(t, "sh")
	testenv.Program(t, "curl")
	provider := httptest.NewServer(fakeprovider.New(fakeprovider.Config{}))
	t.Cleanup(provider.Close)
	gateway := httptest.NewTLSServer(fakeprovider.New(fakeprovider.Config{}))
	t.Cleanup(gateway.Close)
	testscript.Run(t, testscript.Params{
		Files: []string{filepath.Join("testdata", "run.txtar"), filepath.Join("testdata", "setup.txtar")},
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("PROVIDER", provider.URL)
			env.Setenv("GATEWAY", gateway.URL)
			authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: gateway.Certificate().Raw})
			return os.WriteFile(filepath.Join(env.WorkDir, "gateway.pem"), authority, 0o600)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": cmdExits},
	})
}
