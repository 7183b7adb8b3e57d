package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/config"
	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/serve/awssign"
	"github.com/unelide/unelide/internal/serve/launch"
	"github.com/unelide/unelide/internal/serve/mcpserver"
	"github.com/unelide/unelide/internal/serve/proxy"
	"github.com/unelide/unelide/internal/serve/setup"
	"github.com/unelide/unelide/internal/store"
)

func newRunCommand(a *app) *cobra.Command {
	var from string
	last := len(clientNames) - 1
	cmd := &cobra.Command{
		Use:   "run [flags] -- CLIENT [ARGS...]",
		Short: "Start a coding agent behind a private proxy",
		Long: "Start " + strings.Join(clientNames[:last], ", ") + " or " + clientNames[last] + ` behind a proxy of its own, with the
recall tools attached. It keeps its login and upstream, and its configuration is
not edited. Any other program gets ANTHROPIC_BASE_URL and OPENAI_BASE_URL.`,
		Example: `  unelide run -- claude
  unelide run --from 3f2a -- codex
  unelide run --budget 60000 -- codex exec "fix the failing test"`,
		DisableFlagsInUseLine: true,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("run takes a CLIENT, as in `unelide run -- claude`")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			// An interrupt is the client's to answer, and it may well carry on.
			return a.run(context.WithoutCancel(cmd.Context()), args, from)
		},
	}
	addProxyFlags(cmd)
	cmd.Flags().Var(nonEmpty{&from}, "from", "carry on from the session with this `ID`, or . for the latest in this repository")
	cmd.Flags().Bool("fail-open", false, "if the proxy cannot be set up, warn and start the client without it")
	cmd.Flags().SetInterspersed(false)
	return cmd
}

// clientExit is a client's exit code, which becomes ours without a message.
type clientExit int

func (c clientExit) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

func (a *app) run(ctx context.Context, argv []string, from string) error {
	if from != "" && a.config.Shadow {
		return usageErrorf("--from adds a briefing to requests, and --shadow changes none")
	}
	e, err := a.openEngine(ctx)
	if err != nil {
		return err
	}
	defer e.Close()

	var warnings launch.Digest
	c := a.proxyConfig()
	c.Logger, c.Session = warnings.Logger(), "run-"+strings.ToLower(rand.Text()[:12])
	command := launch.CommandName(argv[0])
	c.Agent = clients.NameFor(command)
	if client, known := clients.ByCommand(command); known {
		home, _ := os.UserHomeDir() // without a home, there are no settings in it to honour
		if err := launch.NetworkOf(home, client).Adopt(); err != nil {
			return err
		}
	}
	if from != "" {
		b, err := a.briefingFrom(ctx, e, from)
		if err != nil {
			return err
		}
		c.Briefing, c.RecallScope.From = b.Text, b.Session
	}
	var signer awssign.Signer
	c.Signer = signer.Over
	transport := proxy.NewTransport(e, a.clientsBase(), c)
	arrivals := &countingTransport{RoundTripper: transport}
	served := launch.Config{Transport: arrivals, UseAWSLogin: signer.Use, Shadow: c.Shadow, Log: c.Logger}
	if s, err := loadSetup(); err == nil { // a run needs no set-up
		served.Behind, served.Lasting = s.Upstreams(), setup.RunsFolder(s.Folder)
	}
	// The file's upstream is for serve. Here it would send every client's key to
	// one provider.
	if a.config.Source("upstream").Layer > config.File {
		served.Upstream = a.config.Upstream
	}
	var mcpRecalls atomic.Int64 // the transport counts only those that it answers
	if !c.Shadow && !c.NoTools {
		all := e.Reader(store.Scope{Owner: a.config.Owner, All: true})
		served.Tools = mcpserver.New(engine.Tools(c.Settings.Mode == plan.Notes, c.Evidence), func(ctx context.Context) (recall.Reader, error) {
			mcpRecalls.Add(1)
			r, err := all.Conversation(ctx, transport.Conversation())
			return e.WithEvidence(e.WithRelated(e.WithNotes(r), c.RecallScope), c.Evidence), err
		}).Handler()
	}
	code, err := a.runClient(served, argv)
	e.Flush()
	if err != nil {
		return err
	}

	for _, line := range warnings.Lines() {
		a.notef("unelide: warning: %s", line)
	}
	stats := transport.Stats()
	stats.Recalls += int(mcpRecalls.Load())
	a.closeRun(filepath.Base(argv[0]), stats, int(arrivals.posts.Load()))
	if code != 0 {
		return clientExit(code)
	}
	return nil
}

func (a *app) runClient(served launch.Config, argv []string) (code int, err error) {
	server, err := launch.Listen(served)
	if err != nil {
		return 0, err
	}
	defer server.Close()
	cmd, err := server.Command(argv)
	if errors.Is(err, exec.ErrNotFound) {
		return 0, withHint(fmt.Errorf("%s is not on PATH", argv[0]), "install it, or give its full path")
	} else if err != nil {
		return 0, err
	}
	for _, why := range server.Bypasses() {
		a.notef("unelide: warning: %s may bypass the proxy, since %s", filepath.Base(argv[0]), why)
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = a.stdin, a.stdout, a.stderr
	return launch.Run(cmd)
}
