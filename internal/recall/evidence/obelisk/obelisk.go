// Package obelisk reads earlier sessions through the user's own installed Obelisk
// CLI (github.com/tommy0103/obelisk). That program is under the AGPL, so it is only
// ever run: none of it is linked or copied here.
package obelisk

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/unelide/unelide/internal/recall/evidence"
	"github.com/unelide/unelide/internal/source/gitrepo"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
)

// The bounds of one run. The CLI brings its index up to date before it answers.
const (
	DefaultDeadline = 20 * time.Second
	DefaultMaxBytes = 32 << 20
	mostRows        = 5_000
)

//go:embed query.js
var query string

// CLI is an [evidence.Provider]. The zero value runs `obelisk` from the PATH.
type CLI struct {
	Deadline time.Duration
	MaxBytes int // of its output
}

// Name implements [evidence.Provider].
func (CLI) Name() string { return "obelisk" }

// parameters are all that varies in the query. The question itself is not among
// them, since it is matched here.
type parameters struct {
	Source   string   `json:"source"`
	Folders  []string `json:"folders"`
	Sessions int      `json:"sessions"`
	Rows     int      `json:"rows"`
}

// Logs implements [evidence.Provider].
func (c CLI) Logs(ctx context.Context, want evidence.Wanted) (logs []store.Log, cut bool, err error) {
	// Obelisk knows a session's folder, but not its repository.
	folders := append([]string{want.Repo}, want.Folders...)
	if here, err := os.Getwd(); err == nil && repoOf(here) == want.Repo {
		folders = append(folders, here)
	}
	written, err := json.Marshal(parameters{sourceOf(want.Agent), folders, want.Sessions, mostRows})
	if err != nil {
		return nil, false, err
	}
	output, err := c.run(ctx, "const wanted = "+string(written)+";\n"+query)
	if err != nil {
		return nil, false, fmt.Errorf("obelisk: %w", err)
	}
	logs, rows, err := decode(output)
	if err != nil {
		return nil, false, fmt.Errorf("obelisk: %w", err)
	}
	for i := range logs {
		s := &logs[i].Session
		s.Repo = want.Repo
		if !slices.Contains(folders, s.Folder) {
			s.Repo = repoOf(s.Folder)
		}
	}
	return logs, rows >= mostRows, nil
}

func repoOf(folder string) string {
	repo, _, _ := gitrepo.Identify(folder)
	return repo
}

func (c CLI) run(ctx context.Context, script string) ([]byte, error) {
	folder, err := os.MkdirTemp("", "unelide-obelisk-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	file := filepath.Join(folder, "query.js")
	if err := os.WriteFile(file, []byte(script), 0o600); err != nil {
		return nil, err
	}
	deadline := cmp.Or(c.Deadline, DefaultDeadline)
	ctx, cancel := context.WithTimeoutCause(ctx, deadline, fmt.Errorf("it did not answer in %s", deadline))
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	output := capped{limit: cmp.Or(c.MaxBytes, DefaultMaxBytes), stop: stop}
	cmd := exec.CommandContext(ctx, "obelisk", "--query", file)
	cmd.Stdout, cmd.WaitDelay = &output, time.Second // a child of its own may hold the pipe open
	err = cmd.Run()
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("it is not on PATH: install its CLI, or leave --evidence-provider out")
	case err != nil:
		var refusal struct{ Error string }
		_ = json.Unmarshal(output.data.Bytes(), &refusal) // without one, the exit code is all there is to say
		return nil, fmt.Errorf("%w %s", err, textutil.Clip(textutil.OneLine(redact.Text(refusal.Error)), 200))
	}
	return output.data.Bytes(), nil
}

// capped stops the program once it has written too much.
type capped struct {
	data  bytes.Buffer
	limit int
	stop  context.CancelCauseFunc
}

func (c *capped) Write(p []byte) (int, error) {
	if c.data.Len()+len(p) > c.limit {
		err := fmt.Errorf("its answer is over %s", textutil.Count(c.limit, "byte"))
		c.stop(err)
		return 0, err
	}
	return c.data.Write(p)
}
