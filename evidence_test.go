package unelide

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/recall/evidence"
	"github.com/unelide/unelide/internal/testing/fakeprovider"
)

const askArguments = `{"query":"deploy","trigger":"handoff"}`

// storeWithAFailure holds one session of the agent "builder" in the repository "shop".
func storeWithAFailure(t *testing.T) (db *Store, ref string) {
	ctx, db := t.Context(), openStore(t, filepath.Join(t.TempDir(), "store.db"))
	s := must(db.Session(ctx, "monday", Chat, Options{Evidence: &Scope{Agent: "builder", Repo: "shop"}}))
	must(s.Append(ctx, []string{say("user", "ship it"), calls(Chat, "shell", "a", `{"command":"make deploy"}`)}))
	ref = must(s.Append(ctx, result(Chat, "a", "error: no <walrus> key"), WithResult("a", Failed, "")))[0]
	// Carrying on without the option must not take the session out of its scope.
	must(must(db.Session(ctx, "monday", Chat, Options{})).Append(ctx, say("assistant", "It failed.")))
	return db, ref
}

func TestEvidenceKeepsToTheHostsScope(t *testing.T) {
	db, ref := storeWithAFailure(t)
	own := &Scope{Agent: "builder", Repo: "shop"}
	for name, tc := range map[string]struct {
		options Options
		found   bool
		err     error
	}{
		"own":          {Options{Evidence: own}, true, nil},
		"other agents": {Options{Evidence: &Scope{"tester", "shop", true}}, true, nil},
		"other agent":  {Options{Evidence: &Scope{"tester", "shop", false}}, false, ErrNotFound},
		"other repo":   {Options{Evidence: &Scope{"builder", "bank", true}}, false, ErrNotFound},
		"denied":       {Options{Evidence: own, Authorize: func(context.Context, string, string) error { return io.EOF }}, false, nil},
		"off":          {Options{}, false, ErrInvalid},
	} {
		ctx, s := t.Context(), must(db.Session(t.Context(), name, Chat, tc.options))
		packet, _, err := s.Evidence(ctx, "deploy", "handoff", "make deploy")
		answer, _ := s.Call(ctx, "history_evidence", []byte(askArguments))
		page, _ := s.Call(ctx, "history_read", fmt.Appendf(nil, `{"ref":%q}`, ref))
		for _, text := range []string{string(packet), answer, page} {
			if strings.Contains(text, "no <walrus> key") != tc.found || !errors.Is(err, tc.err) {
				t.Errorf("%s: got %q and %v, want found to be %t and the error %v", name, text, err, tc.found, tc.err)
			}
		}
		if got, want := s.Handles("history_evidence"), tc.options.Evidence != nil; got != want {
			t.Errorf("%s: offers the tool: got %t, want %t", name, got, want)
		}
	}
}

func TestEvidenceIsTheCommandsJSON(t *testing.T) {
	db, _ := storeWithAFailure(t)
	ctx, s := t.Context(), must(db.Session(t.Context(), "tuesday", Chat, Options{Evidence: &Scope{Agent: "builder", Repo: "shop"}}))
	must(s.Append(ctx, say("user", "deploy again")))
	req := evidence.Request{Query: "deploy", Trigger: "operator", Command: "make deploy"}
	want := plainJSON(must(db.engine.Evidence(evidence.Scope{Asking: "tuesday"}).Ask(ctx, req)))
	packet, receipt, err := s.Evidence(ctx, req.Query, req.Trigger, req.Command)
	if got := fmt.Sprintf(`{"packet":%s,"receipt":%s}`, packet, receipt); err != nil || got != string(want) || !json.Valid(want) || !strings.Contains(got, "failed_before") {
		t.Errorf("got %s and %v, want %s with failed_before", got, err, want)
	}
	if _, _, err := s.Evidence(ctx, "deploy", "bored", ""); !errors.Is(err, ErrInvalid) {
		t.Errorf("an unknown trigger: got %v, want ErrInvalid", err)
	}
}

func TestTransportAnswersEvidenceInItsScope(t *testing.T) {
	db, _ := storeWithAFailure(t)
	for agent, want := range map[string]bool{"builder": true, "tester": false} {
		provider := fakeprovider.New(fakeprovider.Config{Reply: func(r *fakeprovider.Request) fakeprovider.Reply {
			if len(r.Messages[len(r.Messages)-1].Results) > 0 {
				return fakeprovider.Reply{Text: "done"}
			}
			return fakeprovider.Reply{Calls: []fakeprovider.Call{{Name: "history_evidence", Arguments: askArguments}}}
		}})
		transport := &Transport{Store: db, Base: inProcess{provider}, Session: agent, Options: Options{Evidence: &Scope{Agent: agent, Repo: "shop"}}}
		if err := post(transport, strings.NewReader(longChat())); err != nil {
			t.Fatal(err)
		}
		if log := provider.Log(); len(log) != 2 || strings.Contains(log[1].Request.Text(), "walrus") != want {
			t.Errorf("%s: got %d requests, want 2, with the failure shown: %t", agent, len(log), want)
		}
		db.engine.Flush()
		if got := must(db.engine.Store().Session(t.Context(), "", agent)); got.Agent != agent || got.Repo != "shop" {
			t.Errorf("filed under %q and %q, want %q and shop", got.Agent, got.Repo, agent)
		}
	}
}

// Whatever is exported is kept for good. Fields and methods count.
func TestTheSurfaceStaysSmall(t *testing.T) {
	names := 0
	for _, path := range must(filepath.Glob("*.go")) {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file := must(parser.ParseFile(token.NewFileSet(), path, nil, 0))
		ast.FileExports(file)
		ast.Inspect(file, func(node ast.Node) bool {
			switch n := node.(type) {
			case *ast.FuncDecl:
				if n.Recv == nil || ast.IsExported(strings.TrimPrefix(types.ExprString(n.Recv.List[0].Type), "*")) {
					names++
				}
				return false
			case *ast.FuncType:
				return false
			case *ast.TypeSpec:
				names++
			case *ast.ValueSpec:
				names += len(n.Names)
			case *ast.Field:
				names += len(n.Names)
			}
			return true
		})
	}
	if most := 84; names > most {
		t.Errorf("got %d exported names, want at most %d", names, most)
	}
}
